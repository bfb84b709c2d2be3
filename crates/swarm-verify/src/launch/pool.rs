//! Running the workers of a `map`, several at a time.
//!
//! Each `map` on a session has its own queue of the same workers. They share the work by taking
//! each worker's slot: whoever finds it held comes back later, and whoever finds a signal that was
//! not there when it began takes that for the worker's result.

use std::collections::{BTreeSet, VecDeque};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use job_runner::{Hold, Pace, SlotState, Take};
use liveness::Life;
use until::{Cancel, Until};

use super::cancel::{maps_lock, read_request};
use super::plan::is_done;
use super::register;
use super::supervision::Stdin;
use super::work::{Judged, Note, Work};
use crate::claims::{Places, Verdict, current_claim};
use crate::outputs::relative_to_session;
use crate::session::WRITER;
use crate::signal::RunFacts;
use crate::{
    Criteria, Error, Map, Plan, Planned, Progress, Session, State, Status, Step, Supervision,
    Warning, fresh,
};

const REPORT_EVERY: Duration = Duration::from_millis(100);

/// The first and the longest pause between two looks at a worker that another process runs.
const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

struct Pool<'a> {
    session: &'a Session,
    map: &'a Map,
    places: Places,
    /// What every signal of ours says.
    facts: RunFacts,
    trace_id: Option<String>,
    pace: Pace,
    /// Ends every attempt and every wait.
    stop: Cancel,
    /// The session's request to cancel as it was when we began. Only a later one is meant for us.
    old_request: Option<String>,
    queue: Mutex<VecDeque<Entry<'a>>>,
    progress: Mutex<Progress>,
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

pub(crate) fn map(
    session: &Session,
    map: &Map,
    cancel: &Cancel,
    mut progress: impl FnMut(&Progress),
) -> Result<Status, Error> {
    let old_request = read_request(session);
    let Plan { workers, warnings } = Plan::settle(session, map)?;
    let _present = maps_lock(session).shared().acquire(&Until::after(Duration::from_mins(1)))?;
    let names: Vec<_> = workers.iter().map(|worker| worker.name.clone()).collect();
    session.expect(&names)?;

    let pool = Pool::new(session, map, &workers, old_request, warnings);
    let stop = pool.stop.clone();
    let _subscription = cancel.on_cancel(move || stop.cancel());
    pool.prepare(&workers)?;
    std::thread::scope(|scope| {
        let (finished, has_finished) = mpsc::channel::<()>();
        let pool = &pool;
        let work = move || {
            let _finished = finished;
            let threads = map.at_once.min(pool.queue().len());
            job_runner::in_parallel(threads, || pool.serve().inspect_err(|_| pool.stop.cancel()))
        };
        let spawned = std::thread::Builder::new().spawn_scoped(scope, work);
        let threads = spawned.map_err(|e| state_file::Error::io("run", session.dir(), e))?;
        progress(&pool.report());
        while has_finished.recv_timeout(REPORT_EVERY) == Err(mpsc::RecvTimeoutError::Timeout) {
            pool.obey_request();
            progress(&pool.report());
        }
        progress(&pool.report());
        threads.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    session.status(&Criteria::default().names(names).allow_empty(map.policy.allow_empty))
}

impl<'a> Pool<'a> {
    fn new(
        session: &'a Session,
        map: &'a Map,
        workers: &'a [Planned],
        old_request: Option<String>,
        warnings: Vec<Warning>,
    ) -> Self {
        let entry = |worker| Entry {
            worker,
            counted: State::Missing,
            next_look: Instant::now(),
            pause: FIRST_PAUSE,
            has_survivor: false,
        };
        let is_open = |worker: &&Planned| worker.step != Step::Skip || worker.was_taken;
        let mut queue: Vec<_> = workers.iter().filter(is_open).map(entry).collect();
        // What a killed `map` left running comes first, so that it counts towards our limit.
        queue.sort_by_key(|entry| !entry.worker.was_taken);
        let mut progress = Progress { warnings, ..Progress::default() };
        progress.counts.missing = queue.len();
        progress.counts.done = workers.len() - queue.len();

        let places = Places::proper(session);
        let dir = relative_to_session(session, &session.working_dir);
        Self {
            session,
            map,
            facts: RunFacts { dir: Some(dir), ..RunFacts::default() },
            trace_id: places.trace().map(|trace| trace.id.clone()),
            places,
            pace: Pace::new(map.policy.backoff),
            stop: Cancel::new(),
            old_request,
            queue: Mutex::new(queue.into()),
            progress: Mutex::new(progress),
        }
    }

    /// Makes the outputs' folders, and forgets the signals of workers that are to be redone. Were
    /// we stopped before their turn, those would otherwise pass for done.
    fn prepare(&self, workers: &[Planned]) -> Result<(), Error> {
        let outputs = workers.iter().filter_map(|worker| worker.output.as_deref());
        for folder in outputs.filter_map(|output| output.parent()).collect::<BTreeSet<_>>() {
            WRITER.create_dir(&self.session.working_dir.join(folder))?;
        }
        for worker in workers.iter().filter(|worker| worker.step == Step::Redo) {
            if let Take::Taken(hold) = self.session.slot(&worker.name).try_take()? {
                if self.result_of(worker, false).is_none() {
                    fresh::set_aside(self.session, &worker.name)?;
                }
                hold.release()?;
            }
        }
        Ok(())
    }

    /// What each thread does, until the queue is empty or the pool is stopped.
    fn serve(&self) -> Result<(), Error> {
        let until = Until::forever().or_cancelled(&self.stop);
        loop {
            let Some(mut entry) = self.queue().pop_front() else { break };
            let pause = entry.next_look.saturating_duration_since(Instant::now());
            if until.sleep(pause).is_err() || !self.may_start(&until) {
                break;
            }
            if let Some(state) = self.advance(&mut entry)? {
                self.count(&mut entry, state);
                if state != State::Done && self.map.fail_fast {
                    self.stop.cancel();
                }
                continue;
            }
            self.count(&mut entry, State::Running);
            entry.next_look = Instant::now() + entry.pause;
            entry.pause = LONGEST_PAUSE.min(entry.pause * 2);
            if self.is_left_running(entry.worker)? {
                self.queue().push_front(entry);
            } else {
                self.queue().push_back(entry);
            }
        }
        Ok(())
    }

    /// Waits out a rate limit. Returns `false` if nothing more is to be started.
    fn may_start(&self, until: &Until) -> bool {
        loop {
            self.obey_request();
            let is_orphaned = self.map.launcher.as_ref().is_some_and(|it| it.life() == Life::Dead);
            if is_orphaned || until.is_cancelled() {
                return false;
            }
            if self.pace.wait(&until.at_most(LONGEST_PAUSE)).is_ok()
                && self.pace.held_for().is_zero()
            {
                return true;
            }
        }
    }

    /// Runs the worker if that falls to us. Returns its final state, or `None` if it has to be
    /// looked at again.
    fn advance(&self, entry: &mut Entry<'_>) -> Result<Option<State>, Error> {
        let (worker, slot) = (entry.worker, self.session.slot(&entry.worker.name));
        // Taking a slot makes its worker show as running, so it is avoided where a look will do.
        let is_awaited = entry.counted == State::Running;
        if is_awaited && (slot.is_held()? || entry.has_survivor && slot.is_in_use()?) {
            return Ok(None);
        }
        if let Some(state) = self.result_of(worker, false)
            && slot.state()? == SlotState::Free
        {
            return Ok(Some(state));
        }
        let mut hold = match slot.try_take()? {
            Take::Taken(hold) => hold,
            Take::Busy => return Ok(None),
            Take::Survivor(why) => {
                if !std::mem::replace(&mut entry.has_survivor, true) {
                    self.warn(Warning(format!("waiting for worker {}: {why}", worker.name)));
                }
                return Ok(None);
            }
        };
        let state = match self.result_of(worker, hold.predecessor().is_some()) {
            Some(state) => Ok(state),
            None => {
                self.count(entry, State::Running);
                self.run(worker, &mut hold)
            }
        };
        match state.and_then(|state| Ok(hold.release().map(|()| state)?)) {
            // This host was cut off for a while. The result is that of whoever took over.
            Err(Error::Job(job_runner::Error::Lost(_))) => Ok(None),
            state => state.map(Some),
        }
    }

    /// The worker's state, if it is done, or has failed for good since we began.
    fn result_of(&self, worker: &Planned, was_killed: bool) -> Option<State> {
        let claim = current_claim(&self.places, &worker.name)?;
        if !worker.is_subject_of(&claim, &self.places, self.map) {
            return None;
        }
        if is_done(&self.places, &claim, self.map, was_killed) {
            return Some(State::Done);
        }
        let is_news = worker.signalled != Some((claim.modified, claim.created_at));
        let is_final =
            claim.run.as_ref().map_or(claim.verdict == Verdict::Failed, |run| !run.is_interrupted);
        let state = if claim.verdict == Verdict::Failed { State::Failed } else { State::Invalid };
        (is_news && is_final && !was_killed).then_some(state)
    }

    fn run(&self, worker: &Planned, hold: &mut Hold) -> Result<State, Error> {
        let (session, wanted) = (self.session, worker.wanted(self.map));
        let work = Work {
            session,
            name: &worker.name,
            dir: &session.working_dir,
            wanted: wanted.as_ref(),
            policy: &self.map.policy,
            pace: &self.pace,
            insists_on_output: true,
            searches_session: false,
            launcher: self.map.launcher.as_ref(),
        };
        let mut supervision = Supervision::default().cancel_on(&self.stop);
        supervision.stdin = match self.map.feeds_stdin {
            true => Stdin::File(session.working_dir.join(&worker.input)),
            false => Stdin::Empty,
        };
        let mut command = || {
            let mut words = worker.command(self.map).into_iter();
            let mut command = Command::new(words.next().unwrap_or_default());
            command.args(words);
            command
        };
        let before = worker.is_file.then(|| worker.content_digest(session)).flatten();
        let mut tried = work.attempts(hold, &mut command, &mut supervision)?;
        // A command's own edits are no new input. One that only gets the content makes none, so
        // there a change is somebody else's, and the next `map` must see it.
        let has_own_output = worker.output.as_ref().is_some_and(|output| *output != worker.input);
        let only_reads = has_own_output && self.map.feeds_stdin && !self.map.mentions("{}");
        let after = if only_reads { None } else { worker.content_digest(session) };
        if has_own_output && before.is_some() && after.is_some() && before != after {
            let cause =
                "it changed while its worker ran, which is taken for that worker's own edit";
            tried.warnings.push(Warning::about(worker.input.as_ref(), cause));
        }
        let digest = after.or(before).unwrap_or_else(|| register::key(&worker.input));
        let facts = RunFacts { input: Some(digest), ..self.facts.clone() };
        work.signal(hold, &tried, facts, self.trace_id.clone())?;
        tried.warnings.into_iter().for_each(|warning| self.warn(warning));
        Ok(match tried.result {
            Judged::Succeeded => State::Done,
            Judged::NoOutput => State::Invalid,
            _ => State::Failed,
        })
    }

    /// Whether the worker is being finished for a `map` that was killed on this host.
    fn is_left_running(&self, worker: &Planned) -> Result<bool, Error> {
        if !worker.was_taken {
            return Ok(false);
        }
        let SlotState::Held(Some(holder)) = self.session.slot(&worker.name).state()? else {
            return Ok(false);
        };
        let launcher = holder.note::<Note>().and_then(|note| note.launcher);
        Ok(launcher.is_some_and(|launcher| launcher.life() == Life::Dead))
    }

    fn obey_request(&self) {
        let request = read_request(self.session);
        if request.is_some() && request != self.old_request {
            self.stop.cancel();
        }
    }

    fn count(&self, entry: &mut Entry<'_>, state: State) {
        let counts = &mut self.progress().counts;
        *counts.of(std::mem::replace(&mut entry.counted, state)) -= 1;
        *counts.of(state) += 1;
    }

    fn warn(&self, warning: Warning) {
        self.progress().warnings.push(warning);
    }

    fn report(&self) -> Progress {
        let mut progress = self.progress();
        let warnings = std::mem::take(&mut progress.warnings);
        Progress { counts: progress.counts, held_for: self.pace.held_for(), warnings }
    }

    fn queue(&self) -> MutexGuard<'_, VecDeque<Entry<'a>>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
