//! What a job's command reads, and who sees what it prints.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::Stdio;

use child_run::{Replay, Run};
use state_file::{Error, Writer};

use crate::attempt::Attempt;
use crate::workplace::Workplace;
use crate::{Runner, Setback, Stdin};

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

    /// `stdin` is the job's own input, if it has one.
    pub(crate) fn connect<'a>(
        &'a mut self,
        mut command: Run<'a>,
        stdin: Option<File>,
        is_stdout_taken: bool,
    ) -> Run<'a> {
        if self.is_attached {
            if !is_stdout_taken && let Ok(stdout) = io::stdout().as_fd().try_clone_to_owned() {
                command = command.relay_stdout(stdout);
            }
            if let Ok(stderr) = io::stderr().as_fd().try_clone_to_owned() {
                command = command.relay_stderr(stderr);
            }
        }
        match (stdin, &mut self.replay) {
            (Some(file), _) => command.stdin(file),
            (None, Some(replay)) => command.input_from(replay),
            (None, None) if self.is_attached => command,
            (None, None) => command.stdin(Stdio::null()),
        }
    }
}

/// The job's own input, if it has one.
pub(crate) fn open_stdin(
    attempt: &Attempt<'_>,
    place: &Workplace<'_>,
) -> Result<Option<File>, Setback> {
    match &attempt.invocation.stdin {
        Stdin::Nothing => Ok(None),
        Stdin::Prompt(text) => Ok(Some(nameless_file(attempt, text.as_bytes())?)),
        Stdin::File(path) => {
            let copy = place.worktree().and_then(|it| it.copy_of(path)).filter(|it| it.exists());
            let path = copy.unwrap_or_else(|| attempt.run.runner.dir.join(path));
            let unreadable = |cause| Setback::GaveUp(Error::io("read", &path, cause).to_string());
            File::open(&path).map(Some).map_err(unreadable)
        }
    }
}

/// A file that holds `text`, ready to be read. A pipe would not do for a prompt: if we were killed
/// while filling it, the command would go to work on half a job.
pub(crate) fn nameless_file(attempt: &Attempt<'_>, text: &[u8]) -> Result<File, Error> {
    let dir = attempt.facts.history.path().parent().unwrap_or(Path::new("."));
    Writer::unsynced().private().create_parents(0o700).create_dir(dir)?;
    let file =
        tempfile::tempfile_in(dir).and_then(|file| file.write_all_at(text, 0).map(|()| file));
    file.map_err(|cause| Error::io("write a prompt in", dir, cause))
}
