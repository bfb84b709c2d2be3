use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use job_runner::Runner;
use swarm_verify::Session;
use swarm_verify::witness::{Digest, ExpectedOutput, Launch, Terms, Witness};

/// A command to be run once for each of many inputs.
///
/// In the command and in the output's path, `{}` stands for the input and `{name}` for its worker.
/// No shell is involved.
#[derive(Clone, Debug)]
pub struct Map {
    /// The command, and how its attempts are limited and checked. It runs in the swarm's working
    /// directory.
    pub runner: Runner,
    /// Files, or any other text. Each gets a worker that is named after it.
    pub inputs: Vec<OsString>,
    /// What each worker is to make, with placeholders in its path.
    pub output: Option<ExpectedOutput>,
    /// Whether an empty output will do.
    pub allow_empty: bool,
    /// What becomes of workers that are done, and whose work may be out of date.
    pub doubtful_work: DoubtfulWork,
    /// Whether each command gets its input, which must then be a file, on stdin.
    pub feeds_stdin: bool,
    /// Whether the first worker that has used up its attempts cancels the rest.
    pub fail_fast: bool,
}

/// What a [`Map`] does about a worker that is done, but by another command than it has now, or
/// from an input that changed meanwhile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DoubtfulWork {
    /// It runs nothing, and says why.
    Refuse,
    /// It runs them again.
    Redo,
    /// It takes them for done.
    Keep,
}

impl Map {
    /// Asks for no output.
    pub fn new(runner: Runner, inputs: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            runner,
            inputs: inputs.into_iter().map(Into::into).collect(),
            output: None,
            allow_empty: false,
            doubtful_work: DoubtfulWork::Refuse,
            feeds_stdin: false,
            fail_fast: false,
        }
    }

    pub(crate) fn witness(&self, session: &Session) -> Witness {
        let words = self.runner.command.words().iter();
        let command = words.fold(Digest::of(b""), |sum, word| sum.and(word.as_bytes()).and(b"\0"));
        let terms = Terms {
            launch: Launch::InMap,
            check: self.runner.check.clone(),
            allow_empty: self.allow_empty,
            allow_unchanged: self.runner.allow_unchanged,
            command: Some(command.hex()),
            launcher: self.runner.launcher.clone(),
        };
        Witness::new(session, terms)
    }
}
