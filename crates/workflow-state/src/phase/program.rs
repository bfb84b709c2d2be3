//! Running `bd`, which may be absent or hang.

use std::io::ErrorKind;
use std::process::Command;
use std::time::Duration;

use child_run::{Ending, Run};
use state_file::{MAX_RECORD_BYTES, shorten};

use crate::{Error, Workflow};

/// `bd` follows its error with many lines of advice, and the error must not be cut off.
const STDERR_BYTES: usize = 8 << 10;
const QUOTED_CHARS: usize = 200;

/// What a program printed before it ended by itself, trimmed.
pub(super) struct Output {
    command: String,
    ending: Ending,
    stdout: String,
    stderr: String,
}

/// `None` if it is not on `PATH`.
pub(super) fn run(
    workflow: &Workflow,
    args: &[&str],
    limit: Duration,
) -> Result<Option<Output>, Error> {
    let Some(path) = workflow.env.path("PATH") else { return Ok(None) };
    let mut command = Command::new("bd");
    command.args(args).env("PATH", path).current_dir(&workflow.working_dir);
    let run = Run::new(command).input(Vec::new()).time_limit(limit);
    let run = run.capture_stdout(MAX_RECORD_BYTES).capture_stderr(STDERR_BYTES);
    let finished = match run.finish() {
        // The search of `PATH` ends in "permission denied" if it finds nothing and one of the
        // directories is closed to this user, as root's are after `sudo -u`.
        Err(child_run::Error::Start { cause, .. })
            if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) =>
        {
            return Ok(None);
        }
        finished => finished?,
    };

    let command = format!("bd {}", args.first().unwrap_or(&""));
    if finished.ending == Ending::TimedOut {
        return Err(Error::NoAnswer { command, limit });
    }
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    let stdout = text(&finished.stdout);
    let stderr = text(&finished.stderr_tail);
    Ok(Some(Output { command, ending: finished.ending, stdout, stderr }))
}

impl Output {
    /// Whether the program failed, and printed these lower-case words in any letter case.
    pub(super) fn failed_saying(&self, words: &str) -> bool {
        let has_them = |text: &str| text.to_lowercase().contains(words);
        !self.ending.is_success() && (has_them(&self.stderr) || has_them(&self.stdout))
    }

    /// Its stdout, if it succeeded.
    pub(super) fn into_answer(self) -> Result<String, Error> {
        let Self { command, ending, stdout, stderr } = self;
        if ending.is_success() {
            return Ok(stdout);
        }
        // When it prints JSON, `bd` gives its errors on stdout.
        let said = if stderr.is_empty() { stdout } else { stderr };
        let why = match said.as_str() {
            "" => ending.to_string(),
            said => format!("{} ({ending})", shorten(said, QUOTED_CHARS)),
        };
        Err(Error::Program { command, why })
    }
}
