use std::ffi::OsString;

use job_runner::Runner;
use swarm_verify::Session;
use swarm_verify::witness::{ExpectedOutput, Launch, Terms, Witness};

/// A command to be run once for each of many inputs.
///
/// In the command and in the output's path, `{}` stands for the input and `{name}` for its worker.
/// No shell is involved.
#[derive(Clone, Debug)]
pub struct Map {
    /// The command, and how its attempts are limited and checked. It runs in the session's working
    /// directory.
    pub runner: Runner,
    /// Files, or any other text. Each gets a worker that is named after it.
    pub inputs: Vec<OsString>,
    /// What each worker is to make, with placeholders in its path.
    pub output: Option<ExpectedOutput>,
    /// Whether an empty output will do.
    pub allow_empty: bool,
    /// Whether each command gets its input, which must then be a file, on stdin.
    pub feeds_stdin: bool,
    /// Whether the first worker that has used up its attempts cancels the rest.
    pub fail_fast: bool,
}

impl Map {
    /// Asks for no output.
    pub fn new(runner: Runner, inputs: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            runner,
            inputs: inputs.into_iter().map(Into::into).collect(),
            output: None,
            allow_empty: false,
            feeds_stdin: false,
            fail_fast: false,
        }
    }

    pub(crate) fn witness(&self, session: &Session) -> Witness {
        let terms = Terms {
            launch: Launch::InMap,
            check: self.runner.check.clone(),
            allow_empty: self.allow_empty,
            launcher: self.runner.launcher.clone(),
        };
        Witness::new(session, terms)
    }
}
