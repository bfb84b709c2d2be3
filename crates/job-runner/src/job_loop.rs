//! The one loop: a job's attempts, from the first to the last.

use std::ops::ControlFlow::{self, Break, Continue};
use std::time::{Duration, Instant};

use job_history::Past;
use job_slot::{Concern, Hold};
use landing::Worktree;

use crate::attempt::Attempt;
use crate::run_state::RunState;
use crate::streams::{MAX_REPLAYED_BYTES, Streams};
use crate::workplace::Workplace;
use crate::{Halt, Job, JobEnd, JobFacts, Retry, Setback, agent, command, judge};

/// How often a pause looks whether the job is still to be run.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// One job in the hands of one slot.
pub(crate) struct JobLoop<'a> {
    pub(crate) run: &'a RunState<'a>,
    pub(crate) slot: usize,
    /// The slot's worktree, if jobs land.
    pub(crate) worktree: Option<&'a mut Worktree>,
    pub(crate) job: &'a mut dyn Job,
    pub(crate) hold: &'a mut Hold,
    pub(crate) facts: &'a JobFacts,
}

/// One attempt, from top to bottom. Returns the job's result.
fn run_attempt(
    attempt: &mut Attempt<'_>,
    place: &mut Workplace<'_>,
    streams: &mut Streams,
) -> Result<String, Setback> {
    attempt.prepare()?;
    if let Some(result) = place.land_what_a_killed_worker_finished(attempt)? {
        return Ok(result);
    }
    let started = place.prepare(attempt)?;

    let ran = match attempt.run.runner.client {
        Some(client) => agent::run(attempt, place, client, started.as_ref()),
        None => command::run(attempt, place, streams),
    };
    // However the command ended, its work is kept before anything is decided about it.
    let work = place.save_work(attempt);
    let (ran, work) = (ran?, work?);

    judge::judge(attempt, &ran, work.as_ref())?;

    let result = attempt.job.own_result().unwrap_or_else(|| ran.result());
    place.check_and_land(attempt, work.as_ref(), &result)?;
    Ok(result)
}

impl JobLoop<'_> {
    /// Makes attempts until one is done, or there is to be no other.
    pub(crate) fn run_to_end(mut self) -> JobEnd {
        let Self { run, facts, .. } = self;
        let mut past = facts.history.read().map_err(|error| run.warn(error)).unwrap_or_default();
        let mut streams = Streams::new(run.runner);
        let mut failed_attempts = facts.failed_attempts;
        let mut waiting_since = None;
        loop {
            if let Some(reason) = run.allowance.refusal(run.runner) {
                return self.halt(Halt(reason));
            }
            if !run.pace.held_for().is_zero() && !self.pause(Duration::ZERO) {
                return JobEnd::Stopped("cancelled".to_owned());
            }
            let number = failed_attempts.saturating_add(1);
            let setback = match self.record_attempt(number, waiting_since, &mut past, &mut streams)
            {
                Ok(result) => return JobEnd::Done { result },
                Err(setback) => setback,
            };
            self.hold.end_leftovers();
            waiting_since = past.attempts.last().and_then(|last| Some(last.spans.last()?.end_ms));

            let next = match setback {
                Setback::Failed(reason) => {
                    failed_attempts = number;
                    self.back_off(failed_attempts, reason, &streams)
                }
                Setback::Conflict(reason) if run.may_start() => {
                    run.tell(format_args!("{} goes again: {reason}", facts.name));
                    Continue(())
                }
                Setback::Limited { reason, resets_at } => {
                    run.hold_back_for_limit(&reason, resets_at);
                    if self.pause(Duration::ZERO) { Continue(()) } else { stopped(&reason) }
                }
                Setback::GaveUp(reason) | Setback::Blocked(reason) => Break(JobEnd::Failed(reason)),
                Setback::Halted(reason) => Break(self.halt(Halt(reason))),
                Setback::Conflict(reason) => stopped(&reason),
                Setback::Stopped(reason) => Break(JobEnd::Stopped(reason)),
            };
            if let Break(end) = next {
                return end;
            }
        }
    }

    /// Makes one attempt, and stores its record.
    fn record_attempt(
        &mut self,
        number: u32,
        waiting_since: Option<u64>,
        past: &mut Past,
        streams: &mut Streams,
    ) -> Result<String, Setback> {
        let record = self.run.new_record(self.slot, number, waiting_since);
        let mut attempt = Attempt::new(self.run, self.job, self.hold, self.facts, past, record);
        let mut place = Workplace::new(self.run, self.worktree.as_deref_mut());
        let outcome = run_attempt(&mut attempt, &mut place, streams);
        let record = attempt.end(outcome.as_ref().err());
        past.add(record);
        outcome
    }

    /// Continues if another attempt is to be made now.
    fn back_off(
        &mut self,
        failed_attempts: u32,
        reason: String,
        streams: &Streams,
    ) -> ControlFlow<JobEnd> {
        if failed_attempts >= self.run.runner.attempts {
            return Break(JobEnd::Failed(reason));
        }
        if !streams.can_repeat() {
            let limit = MAX_REPLAYED_BYTES >> 20;
            let why = format!("its input is over {limit} MiB; give it as a file");
            return Break(self.fail_without_retry(reason, &why));
        }
        let delay = self.run.pace.delay_after(failed_attempts);
        if let Err(halt) = self.job.will_retry(&Retry { failed_attempts, reason: &reason, delay }) {
            return Break(self.halt(halt));
        }
        if !self.pause(delay) {
            return stopped(&reason);
        }
        if let Some(group) = self.hold.wait_for_leftover_daemon(&self.run.until_closed()) {
            let why = format!("its last attempt left process group {group} running as a daemon");
            return Break(self.fail_without_retry(reason, &why));
        }
        Continue(())
    }

    /// Sleeps for `delay`, and for as long as a limit holds back all starts. Returns whether the
    /// job is still to be run.
    fn pause(&mut self, delay: Duration) -> bool {
        let started = Instant::now();
        while self.run.may_start() && !self.hold.should_stop() && self.job.is_still_ours() {
            // If this cannot be stored, `status` only says less.
            let _ = self.hold.set_concern(self.run.pace.limit().map(Concern::Limited));
            let left = delay.saturating_sub(started.elapsed()).max(self.run.pace.held_for());
            if left.is_zero() {
                return true;
            }
            let _ = self.run.until_closed().sleep(left.min(LOOK_EVERY));
        }
        false
    }

    fn fail_without_retry(&self, reason: String, why: &str) -> JobEnd {
        self.run.warn(format_args!("{} was not retried: {why}", self.facts.name));
        JobEnd::Failed(reason)
    }

    fn halt(&self, halt: Halt) -> JobEnd {
        self.run.halt(halt.clone());
        JobEnd::Halted(halt.0)
    }
}

fn stopped(last_reason: &str) -> ControlFlow<JobEnd> {
    Break(JobEnd::Stopped(format!("cancelled before its retry, after {last_reason}")))
}
