//! From saved work to the branch: commit, check, fast-forward.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use state_file::{printable, shorten};
use until::{Cancel, Until};

use crate::branch::{Candidate, Landed, Move};
use crate::error::again_if_killed;
use crate::listing::{Diff, paths_of};
use crate::queue::{Parent, Place, Queue};
use crate::repository::TRAILER;
use crate::saved::{Saved, Stage};
use crate::{Check, Error, Landing, Submitter, Verdict, Waiting, Work, Worktree};

const SUBJECT_CHARS: usize = 200;

/// The pauses between looks at what only a person or another agent can change.
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// What became of work that was handed in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It is on the branch.
    Landed(Landed),
    /// It changed nothing, so there is no commit, and the branch passes the check.
    Unchanged,
    /// In these files it conflicts with what has landed since the job started.
    Conflict(Vec<PathBuf>),
    /// The check failed, and said this.
    CheckFailed(String),
    /// `git commit` failed, as it does when a hook refuses, and said this.
    CommitRefused(String),
    /// The job is no longer the caller's.
    ClaimLost,
    /// The caller stopped it. [`Landing::recover`] finds the work.
    Stopped,
}

impl Landing {
    /// Makes `work` one commit with this subject, behind those in the queue, has it checked, and
    /// fast-forwards the branch to it. The work's [flaw](Work::flaw) is the caller's to judge.
    pub fn land<S: Submitter>(
        &self,
        worktree: &mut Worktree,
        work: &Work,
        subject: &str,
        submitter: &mut S,
        stop: &Cancel,
    ) -> Result<Outcome, S::Error> {
        let saved = Saved::of(&self.branch.repository, &work.job);
        saved.set_last(work, Stage::Finished)?;
        worktree.vacate()?;

        let until = Until::forever().or_cancelled(stop);
        let queue = &Queue::of(&self.branch);
        let mut entry =
            Entry { landing: self, queue, worktree, work, subject, submitter, stop, until };
        let outcome = loop {
            let passed =
                if work.files.is_empty() { entry.check_tip() } else { entry.pass_through() };
            match passed {
                Ok(Some(outcome)) => break outcome,
                _ if stop.is_cancelled() => break Outcome::Stopped,
                Ok(None) => {}
                Err(error) => return Err(error),
            }
        };
        if let Outcome::Conflict(_) | Outcome::CheckFailed(_) | Outcome::CommitRefused(_) = outcome
        {
            saved.set_last(work, Stage::Kept)?;
        }
        Ok(outcome)
    }
}

/// Work on its way to the branch.
struct Entry<'a, S> {
    landing: &'a Landing,
    queue: &'a Queue<'a>,
    worktree: &'a Worktree,
    work: &'a Work,
    subject: &'a str,
    submitter: &'a mut S,
    stop: &'a Cancel,
    until: Until,
}

enum Built {
    Commit(Candidate),
    /// There is nothing to land, for this reason.
    Nothing(Outcome),
    Interrupted,
}

/// What one pass through the queue gives. `None` means that it proved nothing, as when a commit
/// ahead dropped out, so the work must be built and checked again.
type Pass<S> = Result<Option<Outcome>, <S as Submitter>::Error>;

impl<S: Submitter> Entry<'_, S> {
    fn pass_through(&mut self) -> Pass<S> {
        if !self.wait_while(Self::reservations_in_the_way)? {
            return Ok(Some(Outcome::ClaimLost));
        }

        let end = self.queue.end(&self.until)?;
        let parent = end.parent.clone();
        let candidate = match self.build(&parent.commit)? {
            Built::Commit(candidate) => candidate,
            Built::Nothing(outcome) => {
                drop(end);
                return self.once_landed(&parent, outcome);
            }
            Built::Interrupted => return Ok(None),
        };
        let place = end.join(&candidate.commit, &self.until)?;

        match self.check_behind(&parent, &candidate.commit)? {
            Verdict::Passed => {}
            Verdict::Failed(said) => {
                // Those behind can go on without us at once.
                drop(place);
                return self.once_landed(&parent, Outcome::CheckFailed(said));
            }
            Verdict::Interrupted => return Ok(None),
        }

        if !self.wait_for(&parent)? {
            return Ok(None);
        }
        self.advance(&candidate, place)
    }

    /// Commits the work on `parent`.
    fn build(&mut self, parent: &str) -> Result<Built, S::Error> {
        let Work { job, base, commit, .. } = self.work;
        // If nothing has landed since the job started, its worktree is ready for the commit.
        let is_staged = self.worktree.staged.take().as_ref() == Some(commit);
        let is_ready = is_staged && parent == base && self.worktree.is_detached_at(base);
        let worktree = self.worktree;
        let apply = || worktree.check_out(parent).and_then(|()| worktree.apply(base, commit));
        // An untracked file that is in the way, as a killed git leaves, is too rare to look for first.
        let conflicts = if is_ready {
            Vec::new()
        } else {
            again_if_killed(|| apply().or_else(|_| worktree.tidy().and_then(|()| apply())))?
        };
        if !conflicts.is_empty() {
            return Ok(Built::Nothing(Outcome::Conflict(conflicts)));
        }

        // If someone else has made the same change, the commit is empty. It still marks the job.
        let options = ["--quiet", "--allow-empty", "--cleanup=whitespace", "--message"];
        let git = self.worktree.git("commit").args(options).arg(message(self.subject, job));
        match self.submitter.commit(git.into_command(), self.stop)? {
            Verdict::Passed => {}
            _ if self.stop.is_cancelled() => return Ok(Built::Interrupted),
            // A hook may have refused for a reservation that was made a moment ago.
            Verdict::Failed(said) if self.reservations_in_the_way()?.is_none() => {
                return Ok(Built::Nothing(Outcome::CommitRefused(said)));
            }
            _ => return Ok(Built::Interrupted),
        }
        let read = || Diff::of(self.worktree.git("diff-tree"), &["--always", "HEAD", "--"]);
        let Diff { commit, changes } = again_if_killed(read)?;

        // An earlier holder of this job, whose frozen host has just come back, may have landed it.
        if changes.is_empty()
            && let Some(landed) = self.landing.branch.find(job, base)?
        {
            return Ok(Built::Nothing(Outcome::Landed(landed)));
        }
        let built_in = self.worktree.git_dir();
        Ok(Built::Commit(Candidate { parent: parent.to_owned(), commit, changes, built_in }))
    }

    /// Runs the check beside those of the commits ahead, and gives up if one of them drops out.
    fn check_behind(&mut self, parent: &Parent, commit: &str) -> Result<Verdict, S::Error> {
        if !self.submitter.has_check() {
            return Ok(Verdict::Passed);
        }
        let cancel = Cancel::new();
        let on_stop = cancel.clone();
        let _subscription = self.stop.on_cancel(move || on_stop.cancel());
        let queue = self.queue;
        thread::scope(|scope| {
            scope.spawn(|| {
                let while_checking = Until::forever().or_cancelled(&cancel);
                if let Ok(false) = queue.has_landed(parent, &while_checking) {
                    cancel.cancel();
                }
            });
            let verdict = self.check(&parent.commit, commit, &cancel);
            cancel.cancel();
            verdict
        })
    }

    /// Runs the check on exactly `commit`, without whatever a hook or an earlier check left.
    fn check(&mut self, parent: &str, commit: &str, cancel: &Cancel) -> Result<Verdict, S::Error> {
        again_if_killed(|| self.worktree.check_out(commit).and_then(|()| self.worktree.tidy()))?;
        let needs_setup = self.worktree.set_up_for.take().as_deref() != Some(parent);
        let check = Check { worktree: self.worktree, commit, needs_setup, cancel };
        let verdict = self.submitter.check(&check)?;
        Ok(if cancel.is_cancelled() { Verdict::Interrupted } else { verdict })
    }

    /// Fast-forwards the branch to a commit that has passed, and whose parent has landed.
    fn advance(&mut self, candidate: &Candidate, place: Place) -> Pass<S> {
        let branch = &self.landing.branch;
        let mut place = Some(place);
        let mut outcome = None;
        let has_claim = self.wait_while(|entry| {
            let mut reason = entry.reservations_in_the_way()?;
            if reason.is_none() && place.is_none() {
                let edits = branch.edits_in_the_way(&candidate.changes)?;
                reason = (!edits.is_empty()).then_some(Waiting::Edits(edits));
            }
            if reason.is_none() {
                match branch.fast_forward(candidate, &entry.until)? {
                    Move::Done => {
                        let files = paths_of(&candidate.changes);
                        outcome = Some(Landed { commit: candidate.commit.clone(), files });
                    }
                    Move::TipMoved => {}
                    Move::Blocked(blocked) => reason = Some(blocked),
                }
            }
            if let Some(Waiting::Reserved(_) | Waiting::Edits(_)) = reason {
                // This may take hours, and need not hold up changes to other files.
                place = None;
            }
            Ok(reason)
        })?;
        Ok(if has_claim { outcome.map(Outcome::Landed) } else { Some(Outcome::ClaimLost) })
    }

    /// Work that changed nothing makes no commit, but the branch must pass its check.
    fn check_tip(&mut self) -> Pass<S> {
        if !self.submitter.has_claim()? {
            return Ok(Some(Outcome::ClaimLost));
        }
        if !self.submitter.has_check() {
            return Ok(Some(Outcome::Unchanged));
        }
        let tip = self.landing.branch.tip()?;
        Ok(match self.check(&tip, &tip, self.stop)? {
            Verdict::Passed => Some(Outcome::Unchanged),
            Verdict::Failed(said) => Some(Outcome::CheckFailed(said)),
            Verdict::Interrupted => None,
        })
    }

    /// A failure may be the fault of a commit ahead, so it counts only once that has landed.
    fn once_landed(&mut self, parent: &Parent, outcome: Outcome) -> Pass<S> {
        Ok(self.wait_for(parent)?.then_some(outcome))
    }

    /// Waits until `parent` has left the queue. Returns whether it landed.
    fn wait_for(&mut self, parent: &Parent) -> Result<bool, Error> {
        if parent.was_tip() {
            return Ok(true);
        }
        self.submitter.waiting(Some(&Waiting::Queue));
        let landed = self.queue.has_landed(parent, &self.until);
        self.submitter.waiting(None);
        landed
    }

    fn reservations_in_the_way(&mut self) -> Result<Option<Waiting>, S::Error> {
        let reserved = self.submitter.reserved(&self.work.files)?;
        Ok((!reserved.is_empty()).then_some(Waiting::Reserved(reserved)))
    }

    /// Repeats `step` for as long as it gives a reason to wait, looking at the claim before each.
    /// Returns false if the claim is lost.
    fn wait_while(
        &mut self,
        mut step: impl FnMut(&mut Self) -> Result<Option<Waiting>, S::Error>,
    ) -> Result<bool, S::Error> {
        let mut told = None;
        let mut pause = FIRST_PAUSE;
        while self.submitter.has_claim()? {
            let reason = step(self)?;
            // git holds its locks for an instant all the time, which is not worth telling.
            let is_brief = matches!(reason, Some(Waiting::Git(_))) && pause < LONGEST_PAUSE;
            if reason != told && !is_brief {
                self.submitter.waiting(reason.as_ref());
                told.clone_from(&reason);
            }
            if reason.is_none() {
                return Ok(true);
            }
            self.until.sleep(pause).map_err(|_| Error::Stopped)?;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        Ok(false)
    }
}

fn message(subject: &str, job: &str) -> String {
    let subject = subject.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or(job);
    format!("{}\n\n{TRAILER}{job}", shorten(&printable(subject), SUBJECT_CHARS))
}
