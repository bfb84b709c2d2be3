//! Handing an attempt's work to the merge queue, and doing for the queue what it asks.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::process::Command;

use child_run::Ending;
use job_history::Phase;
use job_slot::Concern;
use landing::{Check, Landed, Landing, Outcome, Submitter, Verdict, Waiting, Work, Worktree};
use state_file::shorten;
use until::Cancel;

use crate::Setback;
use crate::attempt::{Attempt, require_success, set_variables};

/// A record names no more files than this.
const MAX_RECORDED_FILES: usize = 1000;

struct Submission<'s, 'a> {
    attempt: RefCell<&'s mut Attempt<'a>>,
    /// Whether it waits for a person or another agent, which may take hours.
    waits_for_others: Cell<bool>,
}

/// Commits `work`, checks that commit and fast-forwards the branch to it.
pub(crate) fn land(
    attempt: &mut Attempt<'_>,
    landing: &Landing,
    worktree: &mut Worktree,
    work: &Work,
) -> Result<(), Setback> {
    let (subject, cancel) = (&attempt.facts.commit.subject, attempt.run.cancel);
    attempt.record.enter(Phase::Waiting);
    let submission =
        Submission { attempt: RefCell::new(attempt), waits_for_others: Cell::new(false) };
    match landing.land(worktree, work, subject, &submission, cancel)? {
        Outcome::Landed(landed) => record_landed(attempt, &landed),
        Outcome::Unchanged => {}
        Outcome::Conflict(files) => {
            let files = names_of(&files).join(", ");
            let reason =
                format!("it conflicts with what has landed since, in {}", shorten(&files, 2000));
            return Err(Setback::Conflict(reason));
        }
        Outcome::CheckFailed(reason) | Outcome::CommitRefused(reason) => {
            return Err(Setback::Failed(reason));
        }
        Outcome::ClaimLost => return Err(Setback::claim_lost()),
        Outcome::Stopped => return Err(Setback::Stopped("cancelled".to_owned())),
    }
    Ok(())
}

pub(crate) fn record_landed(attempt: &mut Attempt<'_>, landed: &Landed) {
    attempt.record.commit = Some(landed.commit.clone());
    attempt.record.files = names_of(&landed.files);
    attempt.record.saved = None;
}

pub(crate) fn names_of(files: &[PathBuf]) -> Vec<String> {
    files.iter().take(MAX_RECORDED_FILES).map(|file| file.display().to_string()).collect()
}

impl Submitter for Submission<'_, '_> {
    type Error = Setback;

    fn commit(&self, mut git: Command, cancel: &Cancel) -> Result<Verdict, Setback> {
        let attempt = &mut *self.attempt.borrow_mut();
        set_variables(&mut git, &attempt.invocation.env);
        let output = attempt.run_quietly("commit", git, cancel)?;
        if matches!(output.ending, Ending::Signalled(_)) {
            return Ok(Verdict::Interrupted);
        }
        verdict_of(require_success(&output, "git refused its commit"), cancel)
    }

    fn has_check(&self) -> bool {
        self.attempt.borrow().run.runner.check.is_some()
    }

    fn check(&self, check: &Check<'_>) -> Result<Verdict, Setback> {
        let attempt = &mut *self.attempt.borrow_mut();
        let Check { worktree, needs_setup, cancel, .. } = *check;
        attempt.record.enter(Phase::Checking);
        let set_up = if needs_setup { attempt.set_up(Some(worktree), cancel) } else { Ok(()) };
        let checked = set_up.and_then(|()| attempt.check(Some(worktree), cancel));
        attempt.record.enter(Phase::Waiting);
        verdict_of(checked, cancel)
    }

    /// A run that is ending does not wait for others. The next finds the work, and lands it.
    fn has_claim(&self) -> Result<bool, Setback> {
        let attempt = &mut *self.attempt.borrow_mut();
        Ok(attempt.is_still_ours() && (!self.waits_for_others.get() || attempt.run.may_start()))
    }

    fn reserved(&self, files: &[PathBuf]) -> Result<Vec<PathBuf>, Setback> {
        Ok(self.attempt.borrow().run.reserved_by_others(files)?)
    }

    fn waiting(&self, reason: Option<&Waiting>) {
        let attempt = &mut *self.attempt.borrow_mut();
        let reason = reason.filter(|reason| **reason != Waiting::Queue);
        self.waits_for_others.set(reason.is_some());
        let sentence = reason.map(|reason| format!("waits for {reason}"));
        if let Some(sentence) = &sentence {
            attempt.run.tell(format_args!("{} {sentence}", attempt.facts.name));
        }
        // If this cannot be stored, `status` only says less.
        let _ = attempt.hold.set_concern(sentence.map(Concern::Landing));
    }
}

/// A step that the queue itself has cancelled says nothing about the work.
fn verdict_of(step: Result<(), Setback>, cancel: &Cancel) -> Result<Verdict, Setback> {
    match step {
        Ok(()) => Ok(Verdict::Passed),
        Err(Setback::Failed(reason)) => Ok(Verdict::Failed(reason)),
        Err(Setback::Stopped(_)) if cancel.is_cancelled() => Ok(Verdict::Interrupted),
        Err(setback) => Err(setback),
    }
}
