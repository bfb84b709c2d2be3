use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use state_file::{Lines, MAX_BULK_BYTES, Writer};

use super::{Files, Progress, Summary};
use crate::{Error, Workflow, time};

/// As much as a pipe holds.
const CHUNK_BYTES: usize = 64 << 10;

/// Keeps the files of this process's dispatch current, and removes them when it is finished or
/// dropped.
///
/// One thread may [`finish`](Self::finish) it, on a signal say, while another is blocked in
/// [`relay`](Self::relay).
#[derive(Debug)]
#[must_use = "the dispatch ends when the tracker is dropped"]
pub struct Tracker {
    workflow: Workflow,
    clock: fn() -> SystemTime,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    summary: Summary,
    published: Progress,
    problem: Option<Error>,
    is_finished: bool,
}

/// Copies what is read through it, before anyone waits for the end of a line.
struct Tee<'a, R, W> {
    tracker: &'a Tracker,
    input: R,
    output: W,
}

impl Workflow {
    /// Starts a dispatch under this process's id, so a process has one at a time. `workdir` is
    /// where the agent works, by default the working directory.
    pub fn track(
        &self,
        name: &str,
        workdir: Option<&Path>,
        clock: fn() -> SystemTime,
    ) -> Result<Tracker, Error> {
        if name.trim().is_empty() {
            return Err(Error::value(name, "a name for a dispatch (is a variable unset?)"));
        }
        let mut state = State::default();
        state.summary.progress = Progress {
            name: name.to_owned(),
            workdir: workdir.unwrap_or(&self.working_dir).display().to_string(),
            started: time::epoch(clock()),
            activity: "starting".to_owned(),
            ..Progress::default()
        };
        let tracker = Tracker { workflow: self.clone(), clock, state: Mutex::new(state) };
        tracker.publish();
        Ok(tracker)
    }
}

impl Tracker {
    /// Copies `input` to `output` to its end, each byte as soon as it arrives, and counts the
    /// events in it. A progress file that cannot be written does not stop it.
    pub fn relay(&self, input: impl Read, output: impl Write) -> Result<(), Error> {
        let tee = BufReader::with_capacity(CHUNK_BYTES, Tee { tracker: self, input, output });
        let mut lines = Lines::new(tee, MAX_BULK_BYTES);
        while let Some(line) = lines.next_line().map_err(Error::Relay)? {
            self.state().summary.count(line.bytes.unwrap_or_default());
        }
        if let Some(last) = lines.unfinished() {
            self.state().summary.count(last.bytes.unwrap_or_default());
        }
        Ok(())
    }

    /// Removes the files for good. Gives the totals, and the first failure to keep a file current.
    pub fn finish(&self) -> (Summary, Option<Error>) {
        let mut state = self.state();
        if !std::mem::replace(&mut state.is_finished, true) {
            let problem = self.files().remove().into_iter().find_map(Result::err);
            state.problem = state.problem.take().or(problem);
            let now = time::epoch((self.clock)());
            state.summary.seconds = now.saturating_sub(state.summary.progress.started);
        }
        (state.summary.clone(), state.problem.take())
    }

    fn publish(&self) {
        let state = &mut *self.state();
        if !state.is_finished && state.published != state.summary.progress {
            state.published.clone_from(&state.summary.progress);
            let problem = self.files().write(&state.published, (self.clock)()).err();
            state.problem = state.problem.take().or(problem);
        }
    }

    fn files(&self) -> Files<'_> {
        Files { workflow: &self.workflow, pid: std::process::id() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Tracker {
    fn drop(&mut self) {
        self.finish();
    }
}

impl Summary {
    /// Replaces the file at `path` with the four lines.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        Ok(Writer::unsynced().create_parents(0o777).edit(path, self.to_string().as_bytes())?)
    }
}

impl<R: Read, W: Write> Read for Tee<'_, R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Every line so far is counted and we may be about to wait: one write for a whole burst.
        self.tracker.publish();
        let length = self.input.read(buffer)?;
        self.output.write_all(&buffer[..length])?;
        self.output.flush().map(|()| length)
    }
}
