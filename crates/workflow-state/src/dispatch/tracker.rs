use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use liveness::{Guard, Process};
use state_file::{Lines, MAX_BULK_BYTES};

use super::file::{DispatchFile, Id, Record};
use super::{Progress, Summary};
use crate::{Error, Workflow, time};

/// As much as a pipe holds.
const CHUNK_BYTES: usize = 64 << 10;

/// Keeps the files of this process's dispatch current, and removes them when it is finished or
/// dropped.
///
/// One thread may [`finish`](Self::finish) it, on SIGTERM say, while another is blocked in
/// [`relay`](Self::relay).
#[derive(Debug)]
#[must_use = "the dispatch ends when the tracker is dropped"]
pub struct Tracker {
    session: String,
    process: Process,
    clock: fn() -> SystemTime,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    files: Vec<(DispatchFile, Guard)>,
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
    /// Starts a dispatch under this process's id. `workdir` is where the agent works, by default
    /// the working directory.
    ///
    /// # Errors
    ///
    /// If the name is empty. A file that cannot be written is reported by [`Tracker::finish`].
    pub fn track(
        &self,
        name: &str,
        workdir: Option<&Path>,
        clock: fn() -> SystemTime,
    ) -> Result<Tracker, Error> {
        if name.trim().is_empty() {
            return Err(Error::value(name, "a name for a dispatch (is a variable unset?)"));
        }
        let process = Process::current();
        let mut ids = (1..).map(|serial| Id { pid: process.pid(), serial });
        let mut state = ids.find_map(|id| State::holding(id, self)).unwrap_or_default();
        state.summary.progress = Progress {
            name: name.to_owned(),
            workdir: workdir.unwrap_or(&self.working_dir).display().to_string(),
            started: time::epoch(clock()),
            activity: "starting".to_owned(),
            ..Progress::default()
        };
        let session = self.session_id().unwrap_or_default().to_owned();
        let tracker = Tracker { session, process, clock, state: Mutex::new(state) };
        tracker.publish();
        Ok(tracker)
    }
}

impl Tracker {
    /// Copies `input` to `output` to its end, each byte as soon as it arrives, and counts the
    /// events in it. A progress file that cannot be written does not stop it.
    ///
    /// # Errors
    ///
    /// [`Error::Relay`], if `input` or `output` fails.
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
        if !state.is_finished {
            state.is_finished = true;
            for (file, lock) in std::mem::take(&mut state.files) {
                if let Err(problem) = file.remove(&lock) {
                    state.problem.get_or_insert(problem);
                }
            }
            let now = time::epoch((self.clock)());
            state.summary.seconds = now.saturating_sub(state.summary.progress.started);
        }
        (state.summary.clone(), state.problem.take())
    }

    fn publish(&self) {
        let state = &mut *self.state();
        if state.published == state.summary.progress {
            return;
        }
        state.published.clone_from(&state.summary.progress);
        let record = Record::new(state.published.clone(), self.process.clone());
        let now = (self.clock)();
        for (file, _) in &state.files {
            if let Err(problem) = file.write(&record, &self.session, now) {
                state.problem.get_or_insert(problem);
            }
        }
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

impl State {
    /// Takes those files of `id` that can be had at all; `None` if a live process has either.
    fn holding(id: Id, workflow: &Workflow) -> Option<Self> {
        let mut state = Self::default();
        for file in id.files(workflow) {
            match file.and_then(|file| Ok((file.hold()?, file))) {
                Ok((Some(lock), file)) => state.files.push((file, lock)),
                Ok((None, _)) => {
                    for (file, lock) in &state.files {
                        // An empty lock file that stays behind does no harm.
                        let _ = file.remove(lock);
                    }
                    return None;
                }
                Err(problem) => {
                    state.problem.get_or_insert(problem);
                }
            }
        }
        Some(state)
    }
}

impl<R: Read, W: Write> Read for Tee<'_, R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Every line so far has been counted, and this read may block. Publishing here, and not
        // after each line, makes one write of a whole burst of events.
        self.tracker.publish();
        let length = self.input.read(buffer)?;
        self.output.write_all(&buffer[..length])?;
        self.output.flush().map(|()| length)
    }
}
