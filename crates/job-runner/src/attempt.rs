use std::fs::File;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use child_run::{Ending, Event, Interrupt, Run, Running};

use crate::log::Section;
use crate::{Error, Log, cause};

/// How much of the end of each stream an [`Outcome`] keeps.
const TAIL_BYTES: usize = 64 << 10;

/// How long a background process, such as `tee`, may go on printing after the command has exited.
const LINGER: Duration = Duration::from_secs(1);

/// One run of a job's command, for [`Hold::run`](crate::Hold::run).
#[derive(Debug)]
#[must_use]
pub struct Attempt<'a> {
    pub(crate) run: Run<'a>,
    pub(crate) recorder: Recorder<'a>,
}

/// Where a command's output goes.
#[derive(Debug, Default)]
pub(crate) struct Recorder<'a> {
    log: Option<Section<'a>>,
    stdout_file: Option<(&'a File, &'a Path)>,
}

/// How an attempt went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// How the command ended.
    pub ending: Ending,
    /// The signal that was [forwarded](Run::forward) to it, if any.
    pub interrupt: Option<Interrupt>,
    /// The last 64 KiB of its stdout, from the start of a character.
    pub stdout_tail: String,
    /// The same of its stderr.
    pub stderr_tail: String,
    /// Why its log is incomplete, if it is. That does not fail an attempt.
    pub log_problem: Option<String>,
}

impl<'a> Attempt<'a> {
    /// Runs `command` with no input, and shows nothing of what it prints.
    pub fn new(mut command: Command) -> Self {
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Self::from(Run::new(command).stdin(Stdio::null()))
    }

    /// Sets what [`Run`] offers, such as its input: `attempt.with(|run| run.input(prompt))`.
    pub fn with(self, set: impl FnOnce(Run<'a>) -> Run<'a>) -> Self {
        Self { run: set(self.run), ..self }
    }

    /// Ends the command's whole process group after `limit`, if there is one.
    pub fn timeout(self, limit: Option<Duration>) -> Self {
        match limit {
            Some(limit) => self.with(|run| run.time_limit(limit)),
            None => self,
        }
    }

    /// Adds its stdout and stderr to `log`, under a heading that starts with `title`.
    pub fn log(mut self, log: &'a Log, title: impl Into<String>) -> Self {
        self.recorder.log = Some(log.section(title.into()));
        self
    }

    /// Writes all of its stdout to `file`, which errors call `path`. If the command exits 0, that
    /// includes what its background processes print, up to the time limit.
    pub fn stdout_into(mut self, file: &'a File, path: &'a Path) -> Self {
        self.recorder.stdout_file = Some((file, path));
        self.with(Run::wait_for_stdout_after_success)
    }
}

/// An attempt whose streams are as `run` has them. Only those that are piped are seen.
impl<'a> From<Run<'a>> for Attempt<'a> {
    fn from(run: Run<'a>) -> Self {
        Self { run: run.linger(LINGER), recorder: Recorder::default() }
    }
}

impl Recorder<'_> {
    /// Waits for the command's end. `should_stop` is asked a few times a second, and `on_stop` is
    /// called just before the command is stopped, for whatever reason.
    pub(crate) fn follow(
        mut self,
        running: Running<'_>,
        mut should_stop: impl FnMut() -> bool,
        mut on_stop: impl FnMut(),
    ) -> Result<Outcome, Error> {
        let (mut stdout, mut stderr, mut unstored) = (Tail::default(), Tail::default(), None);
        let finished = running.finish_with(|event| {
            let bytes = match event {
                Event::Stdout(bytes) => {
                    if let (Some((mut file, path)), None) = (self.stdout_file, &unstored) {
                        let written = file.write_all(bytes);
                        unstored = written.err().map(|e| state_file::Error::io("write", path, e));
                    }
                    stdout.push(bytes);
                    bytes
                }
                Event::Stderr(bytes) => {
                    stderr.push(bytes);
                    bytes
                }
                Event::Stopping => {
                    on_stop();
                    &[]
                }
                _ if should_stop() => return ControlFlow::Break(()),
                _ => &[],
            };
            if let Some(log) = &mut self.log {
                log.write(bytes);
            }
            if unstored.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let log_problem = self.log.and_then(|log| log.close(finished.ending).err());
        if let Some(error) = unstored {
            return Err(error.into());
        }
        Ok(Outcome {
            ending: finished.ending,
            interrupt: finished.interrupt,
            stdout_tail: stdout.text(),
            stderr_tail: stderr.text(),
            log_problem: log_problem.map(|error| error.to_string()),
        })
    }
}

impl Outcome {
    /// Whether it exited 0 without having been asked to stop.
    pub fn is_success(&self) -> bool {
        self.ending.is_success() && !self.is_cancelled()
    }

    /// Whether it was asked to stop, by a cancel or by a forwarded signal.
    pub fn is_cancelled(&self) -> bool {
        self.ending == Ending::Cancelled || self.interrupt.is_some()
    }

    /// How it ended and, from the next line on, why: the error that Claude Code or Codex printed
    /// on stdout, else the last 2 KiB of stderr, else the last line of stdout.
    pub fn cause(&self) -> String {
        let ending = match self.ending {
            Ending::Exited(_) if self.is_cancelled() => format!("cancelled, {}", self.ending),
            ending => ending.to_string(),
        };
        match self.last_words() {
            Some(words) => format!("{ending}:\n{words}"),
            None => ending,
        }
    }

    /// Whether its [`cause`](Self::cause) reads as a rate limit, a quota or an overloaded service.
    pub fn is_rate_limited(&self) -> bool {
        self.last_words().is_some_and(|words| cause::is_rate_limit(&words))
    }

    fn last_words(&self) -> Option<String> {
        // What a command that was cut off happened to print last is no reason for anything.
        let chose_to_exit = matches!(self.ending, Ending::Exited(_)) && !self.is_cancelled();
        cause::find(&self.stdout_tail, &self.stderr_tail, chose_to_exit)
    }
}

/// The end of a stream.
#[derive(Default)]
struct Tail(Vec<u8>);

impl Tail {
    fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        // Trimming only now and then keeps many small writes cheap.
        if self.0.len() > 4 * TAIL_BYTES {
            self.0.drain(..self.0.len() - 2 * TAIL_BYTES);
        }
    }

    fn text(&self) -> String {
        cause::end_of(&String::from_utf8_lossy(&self.0), TAIL_BYTES).to_owned()
    }
}
