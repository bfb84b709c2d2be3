//! Stopping a run of agents that has spent its budget, or whose first jobs have all failed.

use std::sync::{Mutex, MutexGuard, PoisonError};

use job_history::Usage;

use crate::{JobEnd, Runner};

/// If this many jobs have failed and none has succeeded, something is wrong with them all.
const FAILURES_IN_A_ROW: usize = 3;

#[derive(Default)]
pub(crate) struct Allowance(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    spent: Usage,
    done: usize,
    failed: usize,
}

impl Allowance {
    pub(crate) fn spend(&self, usage: Usage) {
        let mut tally = self.tally();
        tally.spent = tally.spent + usage;
    }

    pub(crate) fn count(&self, end: &JobEnd) {
        match end {
            JobEnd::Done { .. } => self.tally().done += 1,
            JobEnd::Failed(_) => self.tally().failed += 1,
            JobEnd::Stopped(_) | JobEnd::Halted(_) => {}
        }
    }

    /// Why no further attempt may start, if that is so.
    pub(crate) fn refusal(&self, runner: &Runner) -> Option<String> {
        // Only agents cost anything.
        runner.client?;
        let Tally { spent, done, failed } = *self.tally();
        let out_of_budget =
            |amount| format!("this run has spent {amount}; the same line again goes on");
        if let (Some(spent), Some(budget)) = (spent.cost_usd, runner.budget.cost_usd)
            && spent >= budget
        {
            return Some(out_of_budget(format!("${spent:.2} of its budget of ${budget:.2}")));
        }
        if let (Some(spent), Some(budget)) = (spent.tokens, runner.budget.tokens)
            && spent >= budget
        {
            return Some(out_of_budget(format!("{spent} tokens of its budget of {budget}")));
        }
        (done == 0 && failed >= FAILURES_IN_A_ROW && !runner.keeps_going).then(|| {
            format!(
                "the first {failed} jobs have all failed, so no more are started; \
                 fix what they have in common, or use --keep-going"
            )
        })
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
