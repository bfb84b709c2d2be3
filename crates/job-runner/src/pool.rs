//! The threads of a run: one for each slot, and the caller's, which reports on them.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use landing::Landing;
use until::Cancel;

use crate::job_loop::JobLoop;
use crate::run_state::RunState;
use crate::{Halt, Job, JobEnd, Progress, Runner, Source};

const REPORT_EVERY: Duration = Duration::from_millis(100);

impl Runner {
    /// Runs the jobs of `source` until it has no more. A job that fails is no error.
    ///
    /// `cancel` stops every command, and gives the jobs back. `progress` is called on this thread,
    /// about ten times a second and once more at the end.
    ///
    /// # Errors
    ///
    /// The first thing that went wrong and was no job's fault, such as a branch that cannot be
    /// landed on. The attempts that were under way have been seen to their end.
    pub fn run(
        &self,
        source: &impl Source,
        cancel: &Cancel,
        mut progress: impl FnMut(Progress),
    ) -> Result<(), Halt> {
        self.validate()?;
        let run = &RunState::open(self, cancel)?;
        let mut report = || progress(run.take_progress());
        thread::scope(|scope| {
            // Nothing is sent. The channel closes when the last slot has ended.
            let (is_working, slots) = mpsc::channel::<()>();
            for slot in 1..=self.slots.get() {
                let is_working = is_working.clone();
                let work = move || {
                    let _is_working = is_working;
                    serve(run, source, slot).unwrap_or_else(|halt| run.halt(halt));
                };
                match thread::Builder::new().spawn_scoped(scope, work) {
                    Ok(_) => {}
                    Err(cause) if slot == 1 => run.halt(Halt(format!("cannot start: {cause}"))),
                    // The slots that we have do the share of those that the system refuses.
                    Err(_) => break,
                }
            }
            drop(is_working);
            report();
            while slots.recv_timeout(REPORT_EVERY) == Err(RecvTimeoutError::Timeout) {
                run.close_if_orphaned();
                report();
            }
        });
        run.landing.iter().for_each(Landing::remove_leftovers);
        report();
        run.result()
    }
}

/// What each slot does.
fn serve(run: &RunState<'_>, source: &impl Source, slot: usize) -> Result<(), Halt> {
    let until = run.until_closed();
    let mut worktree = None;
    while run.pace.wait(&until).is_ok() && run.may_start() {
        let Some((mut job, mut hold)) = source.next(&until)? else { break };
        let facts = job.facts();
        if worktree.is_none() {
            match run.landing.as_ref().map(Landing::worktree).transpose() {
                Ok(made) => worktree = made,
                Err(error) => {
                    job.finish(hold, JobEnd::Halted(error.to_string()))?;
                    return Err(error.into());
                }
            }
        }
        let worktree = worktree.as_mut();
        let end = JobLoop { run, slot, worktree, job: &mut job, hold: &mut hold, facts: &facts }
            .run_to_end();
        let is_done = matches!(end, JobEnd::Done { .. });
        // The saved work shows a job's next holder that it has landed. So it is kept until the source
        // has stored that, which it will not do for a job that was taken from us.
        let will_be_stored = || is_done && job.is_still_ours() && hold.confirm().is_ok();
        let landed_on = run.landing.as_ref().filter(|_| will_be_stored());
        run.allowance.count(&end);
        job.finish(hold, end)?;
        if is_done {
            run.pace.forget_limits();
        }
        if let Some(landing) = landed_on {
            landing.forget(&facts.commit.job).unwrap_or_else(|error| run.warn(error));
        }
    }
    Ok(())
}
