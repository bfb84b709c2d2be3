//! Asking `git` and `bd`, either of which may be absent or hang.

use std::process::Command;
use std::time::Duration;

use child_run::{Ending, Run};
use state_file::{MAX_RECORD_BYTES, decode};

use crate::{Error, Workflow};

const STDERR_BYTES: usize = 200;

impl Workflow {
    /// What the program printed, trimmed. `None` if it is not on `PATH`.
    pub(crate) fn ask(
        &self,
        program: &str,
        args: &[&str],
        limit: Duration,
    ) -> Result<Option<String>, Error> {
        let Some(path) = self.env.path("PATH") else { return Ok(None) };
        let mut command = Command::new(program);
        command.args(args).env("PATH", path).current_dir(&self.working_dir);
        let run = Run::new(command).input(Vec::new()).time_limit(limit);
        let finished =
            match run.capture_stdout(MAX_RECORD_BYTES).capture_stderr(STDERR_BYTES).finish() {
                Err(error) if error.is_not_found() => return Ok(None),
                finished => finished?,
            };

        let command = format!("{program} {}", args.first().unwrap_or(&""));
        match (finished.ending, decode(&finished.stderr_tail).trim()) {
            (Ending::Exited(0), _) => Ok(Some(decode(&finished.stdout).trim().to_owned())),
            (Ending::TimedOut, _) => Err(Error::NoAnswer { command, limit }),
            (ending, "") => Err(Error::Program { command, why: ending.to_string() }),
            (ending, said) => Err(Error::Program { command, why: format!("{said} ({ending})") }),
        }
    }
}
