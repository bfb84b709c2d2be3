//! Handing an attempt's work to the merge queue, and doing for the queue what it asks.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use child_run::Ending;
use job_history::Phase;
use job_slot::Concern;
use landing::{Check, Landed, Landing, Outcome, Submitter, Verdict, Waiting, Work, Worktree};
use until::{Cancel, Until};

use crate::Setback;
use crate::attempt::{Attempt, require_success, set_variables};

/// A record names no more files than this.
const MAX_RECORDED_FILES: usize = 1000;

/// A `git commit` that is killed is tried again, this many times.
const MAX_KILLED_COMMITS: u32 = 5;

struct Submission<'s, 'a> {
    attempt: &'s mut Attempt<'a>,
    /// Whether it waits for a person or another agent, which may take hours.
    waits_for_others: bool,
    /// Whether a check has left a daemon in the worktree.
    has_daemon: bool,
    killed_commits: u32,
}

/// Commits `work`, checks that commit and fast-forwards the branch to it.
pub(crate) fn land(
    attempt: &mut Attempt<'_>,
    landing: &Landing,
    worktree: &mut Worktree,
    work: &Work,
) -> Result<(), Setback> {
    let subject = &attempt.facts.commit.subject;
    let cancel = attempt.run.cancel;
    attempt.record.enter(Phase::Waiting);
    let mut submission =
        Submission { attempt, waits_for_others: false, has_daemon: false, killed_commits: 0 };
    let outcome = landing.land(worktree, work, subject, &mut submission, cancel)?;
    if submission.has_daemon {
        *worktree = landing.worktree()?;
    }
    match outcome {
        Outcome::Landed(landed) => record_landed(attempt, &landed),
        Outcome::Unchanged => {}
        Outcome::Conflict(files) => {
            let reason =
                format!("it conflicts with what has landed since, in {}", landing::some_of(&files));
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

    fn commit(&mut self, mut git: Command, cancel: &Cancel) -> Result<Verdict, Setback> {
        let attempt = &mut *self.attempt;
        set_variables(&mut git, &attempt.invocation.env);
        // The commit guard must know whose reservations are no obstacle.
        git.envs(attempt.run.runner.reserves_as.iter().map(|name| ("SIDEWIRE_AGENT", name)));
        let output = attempt.run_step("commit", git, cancel)?;
        if matches!(output.ending, Ending::Signalled(_)) && self.killed_commits < MAX_KILLED_COMMITS
        {
            self.killed_commits += 1;
            return Ok(Verdict::Interrupted);
        }
        verdict_of(require_success(&output, "git refused its commit"), cancel)
    }

    fn has_check(&self) -> bool {
        self.attempt.run.runner.check.is_some()
    }

    fn check(&mut self, check: &Check<'_>) -> Result<Verdict, Setback> {
        let attempt = &mut *self.attempt;
        let Check { worktree, needs_setup, cancel, .. } = *check;
        attempt.record.enter(Phase::Checking);
        let set_up = if needs_setup { attempt.set_up(Some(worktree), cancel) } else { Ok(()) };
        let checked = set_up.and_then(|()| attempt.check(Some(worktree), cancel));
        self.has_daemon |= attempt.hold.end_leftovers_after(&Until::after(Duration::ZERO));
        attempt.record.enter(Phase::Waiting);
        // If the worker is killed once the branch has moved, this shows that the check was run.
        attempt.store_record();
        verdict_of(checked, cancel)
    }

    /// A run that is ending does not wait for others. The next finds the work, and lands it.
    fn has_claim(&mut self) -> Result<bool, Setback> {
        let attempt = &mut *self.attempt;
        Ok(attempt.is_still_ours() && (!self.waits_for_others || attempt.run.may_start()))
    }

    fn reserved(&mut self, files: &[PathBuf]) -> Result<Vec<PathBuf>, Setback> {
        Ok(self.attempt.run.reserved_by_others(files)?)
    }

    fn waiting(&mut self, reason: Option<&Waiting>) {
        let attempt = &mut *self.attempt;
        let reason = reason.filter(|reason| **reason != Waiting::Queue);
        self.waits_for_others = reason.is_some();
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
