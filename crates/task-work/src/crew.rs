//! The threads of one worker: several that each take a task and see it through, and the caller's,
//! which passes on their news and looks out for what they cannot see.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use job_runner::{Pace, in_parallel};
use liveness::Process;
use task_board::worker::{self as board, Claimant, Folder, Holder};
use task_board::{Error, Next, NextClaim, Task, TaskId};
use team_store::{AgentId, Team};
use until::{Cancel, Until};

use super::job::Job;
use super::{Progress, Worked, Worker};

/// How often a worker checks that its tasks are still its own, and that other workers are alive.
const LOOK_EVERY: Duration = Duration::from_millis(300);

pub(super) struct Crew<'a> {
    pub(super) worker: &'a Worker,
    pub(super) team: &'a Team,
    pub(super) pace: Pace,
    /// Stops the commands.
    pub(super) cancel: &'a Cancel,
    /// Stops the taking of tasks. An error in one thread uses it, so that the others finish and go.
    no_more_tasks: Cancel,
    claimant: Claimant<'a>,
    /// Held by the one thread that looks for a task. It keeps the answer that ended the search.
    search: Mutex<Option<NextClaim>>,
    /// When killed workers were last looked for.
    last_reclaim: Mutex<Option<Instant>>,
    /// The tasks in hand as they were claimed, each with what stops its command.
    running: Mutex<BTreeMap<TaskId, (Task, Cancel)>>,
}

pub(super) fn run(
    worker: &Worker,
    team: &Team,
    agent: &AgentId,
    cancel: &Cancel,
    mut tell: impl FnMut(Progress),
) -> Result<Worked, Error> {
    board::require_right_to_claim(&team.until(&Until::forever().or_cancelled(cancel)), agent)?;
    let holder =
        Holder { process: Process::current(), agent: None, max_attempts: Some(worker.attempts) };
    let crew = &Crew {
        worker,
        team,
        pace: Pace::new(worker.backoff),
        cancel,
        no_more_tasks: Cancel::new(),
        claimant: Claimant { agent, holder: Some(&holder) },
        search: Mutex::default(),
        last_reclaim: Mutex::default(),
        running: Mutex::default(),
    };
    let no_more_tasks = crew.no_more_tasks.clone();
    let _subscription = cancel.on_cancel(move || no_more_tasks.cancel());

    let mut worked = Worked::default();
    let (news, inbox) = mpsc::channel();
    std::thread::scope(|scope| {
        let work = move || {
            let take_tasks = || crew.take_tasks(&news).inspect_err(|_| crew.no_more_tasks.cancel());
            in_parallel(worker.jobs, take_tasks)
        };
        let threads = std::thread::Builder::new().spawn_scoped(scope, work);
        let threads = threads
            .map_err(|e| state_file::Error::io("start a thread for", team.tasks_dir(), e))?;
        let mut next_look = Instant::now();
        loop {
            if next_look <= Instant::now() {
                crew.look_around().into_iter().for_each(&mut tell);
                next_look = Instant::now() + LOOK_EVERY;
            }
            match inbox.recv_timeout(next_look.saturating_duration_since(Instant::now())) {
                Ok(progress) => {
                    match &progress {
                        Progress::Completed(done) => worked.completed.push(done.task.id.clone()),
                        Progress::Failed(card) => worked.failed.push(card.task.id.clone()),
                        _ => {}
                    }
                    tell(progress);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        threads.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;

    let Some(last) = locked(&crew.search).take() else { return Err(Error::Cancelled) };
    if let Some(error @ Error::Damaged(_)) = last.dead_end() {
        return Err(error);
    }
    Ok(Worked { stuck: last.stuck, ..worked })
}

impl Crew<'_> {
    fn take_tasks(&self, news: &Sender<Progress>) -> Result<(), Error> {
        while let Some((task, slot)) = self.next_task(news)? {
            let stop = Cancel::new();
            locked(&self.running).insert(task.id.clone(), (task.clone(), stop.clone()));
            Job { crew: self, task, slot, stop, news }.see_through()?;
        }
        Ok(())
    }

    /// Says that a task's command is over. This comes before its slot is freed, after which another
    /// of our threads may take the same task.
    pub(super) fn forget(&self, id: &TaskId) {
        locked(&self.running).remove(id);
    }

    /// Waits for a task, and claims it. `None` means that there will be no more.
    fn next_task(
        &self,
        news: &Sender<Progress>,
    ) -> Result<Option<(Task, job_runner::Hold)>, Error> {
        let until = Until::forever().or_cancelled(&self.no_more_tasks);
        let mut last_answer = locked(&self.search);
        if last_answer.is_some() || self.pace.wait(&until).is_err() {
            return Ok(None);
        }
        let mut slot = None;
        let try_next = |team: &Team, freshness| {
            self.reclaim_if_due(team)?.into_iter().for_each(|progress| drop(news.send(progress)));
            let mut take_slot = |task: &Task| {
                free(slot.take());
                slot = board::take_slot(Folder::of(team), &task.id)?;
                Ok(slot.is_some())
            };
            let claim = board::claim_next(team, self.claimant, &mut take_slot, freshness);
            if !claim.as_ref().is_ok_and(|claim| matches!(claim.next, Next::Claimed(_))) {
                free(slot.take());
            }
            claim
        };
        match board::wait_for_next(self.team, &until, try_next, NextClaim::is_at_rest) {
            Ok(NextClaim { next: Next::Claimed(task), .. }) => Ok(slot.map(|slot| (*task, slot))),
            Ok(answer) => {
                *last_answer = Some(answer);
                Ok(None)
            }
            Err(Error::Cancelled) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Stops the commands of tasks that are no longer ours, and frees the tasks of killed workers if
    /// we have room for one. Returns what there is to tell.
    fn look_around(&self) -> Vec<Progress> {
        let running = locked(&self.running).clone();
        for (id, (claimed, stop)) in &running {
            let stored = Folder::of(self.team).read(id);
            if stored.is_ok_and(|it| it.and_then(|it| it.claim_token()) != claimed.claim_token()) {
                stop.cancel();
            }
        }
        let until = Until::after(LOOK_EVERY).or_cancelled(&self.no_more_tasks);
        let mut news = Vec::new();
        if running.len() < self.worker.jobs {
            // The thread that waits for a task makes the same call, and reports what goes wrong.
            news = self.reclaim_if_due(&self.team.until(&until)).unwrap_or_default();
        }
        news.push(Progress::Running(running.into_keys().collect()));
        news
    }

    fn reclaim_if_due(&self, team: &Team) -> Result<Vec<Progress>, Error> {
        let mut last = locked(&self.last_reclaim);
        if last.is_some_and(|time| time.elapsed() < LOOK_EVERY) {
            return Ok(Vec::new());
        }
        *last = Some(Instant::now());
        drop(last);
        Ok(board::reclaim(team)?.into_iter().map(Box::new).map(Progress::Reclaimed).collect())
    }
}

/// Gives up a slot that was not used. If its files stay, the next worker takes it all the same.
fn free(slot: Option<job_runner::Hold>) {
    if let Some(slot) = slot {
        let _ = slot.release();
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
