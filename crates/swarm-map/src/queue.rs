//! The workers of a `map`, as a source of jobs.
//!
//! Each `map` on a swarm has its own queue of the same workers. They share the work by taking
//! each worker's slot: whoever finds it held comes back later, and whoever finds a signal that was
//! not there when it began takes that for the worker's result.

use std::collections::{BTreeSet, VecDeque};
use std::num::NonZero;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use job_runner::{
    Cancel, Halt, Hold, Invocation, Job, JobEnd, JobFacts, Output, Progress, Runner, Setback,
    Source, Stdin, Take, Until,
};
use job_slot::SlotState;
use liveness::Life;
use state_file::Writer;
use swarm_verify::witness::{InputSeen, Testimony, Watch, Witness, launcher_of};
use swarm_verify::{Counts, Criteria, MapPresence, Session, State, Status};

use crate::input_file::Backup;
use crate::{Error, Map, Plan, Planned, Step, register, worker};

/// The first and the longest pause between two looks at a worker that another process runs.
const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

struct Queue<'a> {
    map: &'a Map,
    witness: &'a Witness,
    presence: MapPresence,
    /// Ends every attempt and every wait.
    stop: Cancel,
    entries: Mutex<VecDeque<Entry<'a>>>,
    counts: Mutex<Counts>,
    warnings: Mutex<Vec<String>>,
}

/// A worker that has no result yet.
struct Entry<'a> {
    worker: &'a Planned,
    /// The state that it is counted in.
    counted: State,
    next_look: Instant,
    pause: Duration,
    has_survivor: bool,
}

/// What a look at an entry has found.
enum Turn {
    Ours(Box<Hold>),
    Ended(State),
    Later,
}

struct MapJob<'a, 'q> {
    queue: &'q Queue<'a>,
    entry: Entry<'a>,
    watch: Watch<'a>,
    /// The digest of its input before the present attempt, if it has a separate output.
    input_before: Option<String>,
    backup: Backup,
}

impl Map {
    /// Runs a worker for each input that is not done yet, and returns the status of them all.
    ///
    /// A worker that another process is running is waited for. `cancel` ends every attempt that
    /// this call started, and leaves a swarm that the same call resumes. `progress` is called on
    /// this thread about ten times a second, and counts the workers yet to start as missing.
    ///
    /// # Errors
    ///
    /// As [`plan`](Self::plan), or if the swarm cannot be written. A failed worker is no error.
    pub fn run(
        &self,
        session: &Session,
        cancel: &Cancel,
        mut progress: impl FnMut(Counts, Progress),
    ) -> Result<Status, Error> {
        let old_request = session.last_request_to_cancel();
        let witness = self.witness(session);
        let Plan { workers, warnings } = Plan::settle(&witness, self)?;
        let presence = session.announce_map(old_request)?;
        let names: Vec<_> = workers.iter().map(|worker| worker.name.clone()).collect();
        session.expect(&names)?;

        let queue = Queue::new(self, &witness, presence, &workers, warnings);
        let stop = queue.stop.clone();
        let _subscription = cancel.on_cancel(move || stop.cancel());
        queue.prepare(&workers)?;
        let open = NonZero::new(locked(&queue.entries).len()).unwrap_or(NonZero::<usize>::MIN);
        let runner = Runner {
            dir: session.working_dir().to_owned(),
            slots: self.runner.slots.min(open),
            ..self.runner.clone()
        };
        let report = |mut report: Progress| {
            queue.obey_request_to_cancel();
            report.warnings.append(&mut locked(&queue.warnings));
            let counts = *locked(&queue.counts);
            progress(counts, report);
        };
        runner.run(&queue, &queue.stop, report).map_err(Error::Halted)?;
        Ok(session.status(&Criteria { names, ..witness.criteria() })?)
    }
}

impl Source for Queue<'_> {
    fn next(&self, until: &Until) -> Result<Option<(impl Job, Hold)>, Halt> {
        loop {
            let Some(mut entry) = locked(&self.entries).pop_front() else { return Ok(None) };
            self.obey_request_to_cancel();
            if until.sleep(entry.next_look.saturating_duration_since(Instant::now())).is_err() {
                return Ok(None);
            }
            match self.look_at(&mut entry)? {
                Turn::Ours(hold) => return Ok(Some((self.job(entry), *hold))),
                Turn::Ended(state) => self.end(entry, state),
                Turn::Later => self.put_back(entry)?,
            }
        }
    }
}

impl<'a> Queue<'a> {
    fn new(
        map: &'a Map,
        witness: &'a Witness,
        presence: MapPresence,
        workers: &'a [Planned],
        warnings: Vec<String>,
    ) -> Self {
        let entry = |worker| Entry {
            worker,
            counted: State::Missing,
            next_look: Instant::now(),
            pause: FIRST_PAUSE,
            has_survivor: false,
        };
        let is_open = |worker: &&Planned| worker.step != Step::Skip || worker.was_taken;
        let mut entries: Vec<_> = workers.iter().filter(is_open).map(entry).collect();
        // What a killed `map` left running comes first, so that it counts towards our limit.
        entries.sort_by_key(|entry| !entry.worker.was_taken);
        let done = workers.len() - entries.len();
        let counts = Counts { done, missing: entries.len(), ..Counts::default() };
        Self {
            map,
            witness,
            presence,
            stop: Cancel::new(),
            entries: Mutex::new(entries.into()),
            counts: Mutex::new(counts),
            warnings: Mutex::new(warnings),
        }
    }

    /// Makes the outputs' folders, and forgets the signals of workers that are to be redone. Were
    /// we stopped before their turn, those would otherwise pass for done.
    fn prepare(&self, workers: &[Planned]) -> Result<(), Error> {
        let outputs = workers.iter().filter_map(|worker| worker.output.as_deref());
        for folder in outputs.filter_map(|output| output.parent()).collect::<BTreeSet<_>>() {
            let folder = self.witness.session().working_dir().join(folder);
            Writer::unsynced().create_parents(0o777).create_dir(&folder)?;
        }
        for worker in workers.iter().filter(|worker| worker.step == Step::Redo) {
            if let Take::Taken(hold) = self.witness.slot(&worker.name).try_take()? {
                if self.result_of(worker, false).is_none() {
                    self.discard_backup(worker)?;
                    self.witness.forget(&worker.name, &hold)?;
                }
                hold.release()?;
            }
        }
        Ok(())
    }

    fn look_at(&self, entry: &mut Entry<'_>) -> Result<Turn, Error> {
        let worker = entry.worker;
        let slot = self.witness.slot(&worker.name);
        // Taking a slot makes its worker show as running, so it is avoided where a look will do.
        let is_awaited = entry.counted == State::Running;
        if is_awaited && (slot.is_held()? || entry.has_survivor && slot.is_in_use()?) {
            return Ok(Turn::Later);
        }
        if let Some(state) = self.result_of(worker, false)
            && slot.state()? == SlotState::Free
        {
            return Ok(Turn::Ended(state));
        }
        let hold = match slot.try_take()? {
            Take::Taken(hold) => hold,
            Take::Busy => return Ok(Turn::Later),
            Take::Survivor(why) => {
                if !std::mem::replace(&mut entry.has_survivor, true) {
                    locked(&self.warnings)
                        .push(format!("waiting for worker {}: {why}", worker.name));
                }
                return Ok(Turn::Later);
            }
        };
        let Some(state) = self.result_of(worker, hold.predecessor().is_some()) else {
            return Ok(Turn::Ours(hold));
        };
        self.discard_backup(worker)?;
        hold.release()?;
        Ok(Turn::Ended(state))
    }

    /// For a worker that has ended. If its `map` was killed just after the signal file was written,
    /// the copy of its input is still there, and the next attempt would undo finished work with it.
    fn discard_backup(&self, worker: &Planned) -> Result<(), Error> {
        Ok(Backup::of(self.witness.session(), &worker.name, worker.input.as_ref()).discard()?)
    }

    /// The worker's state, if it is done, or has failed for good since we began.
    fn result_of(&self, worker: &Planned, was_killed: bool) -> Option<State> {
        let signal = self.witness.last_signal(&worker.name)?;
        if !worker.is_subject_of(&signal, self.witness.session(), self.map) {
            return None;
        }
        if signal.is_done(was_killed) {
            return Some(State::Done);
        }
        let is_news = worker.signalled != Some(signal.time());
        signal.final_failure().filter(|_| is_news && !was_killed)
    }

    fn job(&self, mut entry: Entry<'a>) -> MapJob<'a, '_> {
        self.count(&mut entry, State::Running);
        let worker = entry.worker;
        let session = self.witness.session();
        MapJob {
            queue: self,
            entry,
            watch: self.witness.watch(&worker.name, worker.expected_output(self.map)),
            input_before: None,
            backup: Backup::of(session, &worker.name, worker.input.as_ref()),
        }
    }

    /// `before` is the input's digest from before the attempt, if there is a separate output.
    /// Without one the work is an edit of the input, and that is no new input.
    fn input_seen(&self, worker: &Planned, before: Option<String>) -> InputSeen {
        let session = self.witness.session();
        let now = if worker.only_reads(session, self.map) {
            None
        } else {
            worker.content_digest(session)
        };
        let was_edited = before.is_some() && now.is_some() && before != now;
        let digest = now.or(before).unwrap_or_else(|| register::key(&worker.input));
        InputSeen { digest, was_edited }
    }

    fn end(&self, mut entry: Entry<'_>, state: State) {
        self.count(&mut entry, state);
        if state != State::Done && self.map.fail_fast {
            self.stop.cancel();
        }
    }

    /// Queues a worker that another process has. One that is being finished for a `map` that was
    /// killed on this host goes to the front, and so takes up one of our slots.
    fn put_back(&self, mut entry: Entry<'a>) -> Result<(), Error> {
        self.count(&mut entry, State::Running);
        entry.next_look = Instant::now() + entry.pause;
        entry.pause = LONGEST_PAUSE.min(entry.pause * 2);
        if entry.worker.was_taken
            && let SlotState::Held(Some(holder)) = self.witness.slot(&entry.worker.name).state()?
            && launcher_of(&holder).is_some_and(|launcher| launcher.life() == Life::Dead)
        {
            locked(&self.entries).push_front(entry);
        } else {
            locked(&self.entries).push_back(entry);
        }
        Ok(())
    }

    fn obey_request_to_cancel(&self) {
        if self.presence.is_asked_to_cancel() {
            self.stop.cancel();
        }
    }

    fn count(&self, entry: &mut Entry<'_>, state: State) {
        let mut counts = locked(&self.counts);
        *counts.in_state(std::mem::replace(&mut entry.counted, state)) -= 1;
        *counts.in_state(state) += 1;
    }
}

impl Job for MapJob<'_, '_> {
    fn facts(&self) -> JobFacts {
        let worker = self.entry.worker;
        worker::facts(self.queue.witness.session(), &worker.name, worker.placeholders())
    }

    /// What goes wrong here is about this worker's own input or output, so the others go on.
    fn prepare(&mut self, hold: &mut Hold) -> Result<Invocation, Setback> {
        let Planned { name, input, .. } = self.entry.worker;
        let mut prepare = || {
            self.protect_input()?;
            let mut invocation = worker::prepare(&mut self.watch, name, hold)?;
            invocation.input = Some(input.clone());
            if self.queue.map.feeds_stdin {
                invocation.stdin = Stdin::File(input.into());
            }
            Ok(invocation)
        };
        prepare().map_err(|error: Error| Setback::GaveUp(error.to_string()))
    }

    fn own_failure(&mut self, _: &Output) -> Result<(), Setback> {
        worker::own_failure(&mut self.watch)
    }

    fn verify(&mut self) -> Result<(), Setback> {
        worker::verify(&mut self.watch)
    }

    fn finish(self, hold: Hold, end: JobEnd) -> Result<(), Halt> {
        let is_done = matches!(end, JobEnd::Done { .. });
        // If the slot was lost, the input is in the hands of whoever took over.
        if !is_done && hold.confirm().is_ok() {
            self.restore_input()?;
        }
        let Self { queue, mut entry, watch, input_before, backup } = self;
        let testimony = match &end {
            JobEnd::Done { .. } => Testimony::Succeeded,
            // A worker that was cancelled by name is not for another `map` to run again.
            JobEnd::Stopped(reason) if !hold.is_cancelled() => Testimony::Interrupted(reason),
            JobEnd::Stopped(reason) | JobEnd::Failed(reason) => Testimony::Failed(reason),
            JobEnd::Halted(_) => {
                queue.witness.forget(&entry.worker.name, &hold)?;
                queue.count(&mut entry, State::Missing);
                return Ok(hold.release()?);
            }
        };
        let input = || Some(queue.input_seen(entry.worker, input_before));
        let signalled = watch.signal(&hold, testimony, input);
        if is_done && signalled.is_ok() {
            backup.discard()?;
        }
        match signalled.and_then(|state| Ok(hold.release().map(|()| state)?)) {
            Ok(state) => queue.end(entry, state),
            // This host was cut off for a while. The result is that of whoever took over.
            Err(swarm_verify::Error::Slot(job_slot::Error::Lost(_))) => queue.put_back(entry)?,
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}

impl MapJob<'_, '_> {
    /// Undoes the edits of an attempt that failed or was killed, and gets ready to undo the next's.
    fn protect_input(&mut self) -> Result<(), Error> {
        let Queue { map, witness, .. } = self.queue;
        let worker = self.entry.worker;
        self.restore_input()?;

        // A job that lands edits the copy in its worktree.
        if map.runner.land.is_none() && !worker.only_reads(witness.session(), map) {
            self.backup.take()?;
        }
        if worker.has_separate_output(witness.session()) {
            self.input_before = worker.content_digest(witness.session());
        }
        Ok(())
    }

    fn restore_input(&self) -> Result<(), Error> {
        let message = self.backup.restore()?;
        locked(&self.queue.warnings).extend(message);
        Ok(())
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
