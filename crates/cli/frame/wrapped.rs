use std::ffi::OsString;
use std::process::Command;

use clap::Args;

// The `-- CMD...` of a command that runs another.
#[derive(Args, Debug)]
pub(crate) struct Wrapped {
    /// The program to run, and its arguments
    #[arg(last = true, required = true, value_name = "CMD")]
    words: Vec<OsString>,
}

impl Wrapped {
    pub(crate) fn words(&self) -> &[OsString] {
        &self.words
    }

    pub(crate) fn command(&self) -> Command {
        let mut words = self.words.iter();
        let mut command = Command::new(words.next().cloned().unwrap_or_default());
        command.args(words);
        command
    }
}
