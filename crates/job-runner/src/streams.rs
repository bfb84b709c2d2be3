//! What a job's command reads, and who sees what it prints.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::Stdio;

use child_run::{Replay, Run};
use state_file::{Error, Writer};

use crate::{Invocation, Runner, Stdin};

/// How much of our own piped stdin is kept for the next attempt.
pub(crate) const MAX_REPLAYED_BYTES: usize = 16 << 20;

/// Connects the command of each attempt at one job.
pub(crate) struct Streams {
    is_attached: bool,
    /// Our own stdin, if more than one attempt may want it.
    replay: Option<Replay>,
}

impl Streams {
    pub(crate) fn new(runner: &Runner) -> Self {
        let is_replayed = runner.is_attached && runner.attempts > 1;
        let stdin = is_replayed.then(|| io::stdin().as_fd().try_clone_to_owned().ok()).flatten();
        let replay = stdin.map(|stdin| Replay::new(stdin, MAX_REPLAYED_BYTES));
        Self { is_attached: runner.is_attached, replay }
    }

    /// Whether another attempt would get the same input.
    pub(crate) fn can_repeat(&self) -> bool {
        !self.is_attached || self.replay.as_ref().is_some_and(Replay::can_repeat)
    }

    /// `scratch_dir` is where a prompt may be kept.
    pub(crate) fn connect<'a>(
        &'a mut self,
        mut command: Run<'a>,
        invocation: &Invocation,
        scratch_dir: &Path,
    ) -> Result<Run<'a>, Error> {
        if self.is_attached {
            let stdout = io::stdout().as_fd().try_clone_to_owned().ok();
            if let Some(stdout) = stdout.filter(|_| invocation.stdout.is_none()) {
                command = command.relay_stdout(stdout);
            }
            if let Ok(stderr) = io::stderr().as_fd().try_clone_to_owned() {
                command = command.relay_stderr(stderr);
            }
        }
        Ok(match (&invocation.stdin, &mut self.replay) {
            (Stdin::Prompt(text), _) => command.stdin(nameless_file(scratch_dir, text)?),
            (Stdin::File(file), _) => {
                let copy = file.try_clone();
                command.stdin(copy.map_err(|cause| Error::io("read", Path::new("stdin"), cause))?)
            }
            (Stdin::Nothing, Some(replay)) => command.input_from(replay),
            (Stdin::Nothing, None) if self.is_attached => command,
            (Stdin::Nothing, None) => command.stdin(Stdio::null()),
        })
    }
}

/// A file in `dir` that holds `text`, ready to be read. A pipe would not do for a prompt: if we were
/// killed while filling it, the command would go to work on half a job.
fn nameless_file(dir: &Path, text: &str) -> Result<File, Error> {
    Writer::unsynced().private().create_parents(0o700).create_dir(dir)?;
    let file = tempfile::tempfile_in(dir).and_then(|file| {
        file.write_all_at(text.as_bytes(), 0)?;
        Ok(file)
    });
    file.map_err(|cause| Error::io("write a prompt in", dir, cause))
}
