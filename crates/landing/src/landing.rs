//! A run's hold on one branch, and the steps before a job is handed in.

use std::path::{Path, PathBuf};
use std::time::Duration;

use state_file::Env;
use until::Until;

use crate::branch::{self, Branch};
use crate::error::again_if_killed;
use crate::listing::{Status, paths_of};
use crate::repository::Repository;
use crate::saved::{LastWork, Saved, Stage};
use crate::worktree::Unsaved;
use crate::{Error, Flaw, Landed, Leftovers, Work, Worktree, flaw, included};

/// Where jobs land. Threads share one, and each has a [`Worktree`] of its own.
///
/// A job is known by a name of one line, which no other job of the repository has.
#[derive(Debug)]
pub struct Landing {
    pub(crate) branch: Branch,
    protected: Vec<String>,
    included: Vec<PathBuf>,
}

/// What a run may choose.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The branch to land on, which is made from HEAD if it is new. By default, the current one.
    pub branch: Option<String>,
    /// What no job may change, as git's pathspecs from the directory of the run.
    pub protected: Vec<String>,
}

/// What a job finds in its worktree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartFrom {
    /// The branch's tip.
    Tip,
    /// The tip, with the work of the job's last attempt on it as uncommitted edits.
    SavedWork,
}

/// A worktree that is ready for its job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Started {
    /// The tip that it is on.
    pub base: String,
    /// The commit with the saved work that it has been given, if any.
    pub restored: Option<String>,
    /// The files in which that work conflicts with the tip. Those that are text on both sides have
    /// conflict markers.
    pub conflicts: Vec<PathBuf>,
}

/// How far an earlier process got with a job that it had finished.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recovered {
    /// It is on the branch.
    Landed(Landed),
    /// It is saved, and should be [handed in](Landing::land) again.
    Finished(Work),
}

impl Landing {
    /// Opens the repository that `dir` is in, and removes what killed runs left there. Every worker
    /// of a repository must give the same `state_dir`.
    ///
    /// # Errors
    ///
    /// If there is no branch, no commit or no identity, or a pattern is outside the repository.
    pub fn open(env: &Env, dir: &Path, state_dir: &Path, options: Options) -> Result<Self, Error> {
        let repository = Repository::find(env, dir, state_dir)?;
        let name = again_if_killed(|| branch_name(&repository, options.branch.as_deref()))?;
        let branch = Branch { repository: repository.clone(), name };
        let tip = repository.commit_of(&branch.reference())?;
        let start = match &tip {
            Some(tip) => tip.clone(),
            None => repository.commit_of("HEAD")?.ok_or(Error::Unborn)?,
        };
        again_if_killed(|| require_identity(&repository))?;
        again_if_killed(|| flaw::protected(&repository, &options.protected, [&start, &start]))?;
        let included = again_if_killed(|| included::list(&repository))?;
        if tip.is_none() {
            branch.create(&start)?;
        }
        let landing = Self { branch, protected: options.protected, included };
        landing.remove_leftovers();
        Ok(landing)
    }

    /// The name of the branch.
    pub fn branch(&self) -> &str {
        &self.branch.name
    }

    /// The files of the user's checkout that are edited or untracked, and so are not in a worktree.
    pub fn uncommitted_files(&self) -> Result<Vec<PathBuf>, Error> {
        let git = || self.branch.repository.git("status").env("GIT_OPTIONAL_LOCKS", "0");
        let status = again_if_killed(|| Status::of(git().arg("--untracked-files=normal")))?;
        Ok(status.entries.into_iter().map(|entry| entry.path).collect())
    }

    /// Makes a worktree. It is empty until its first job, and so costs nothing.
    pub fn worktree(&self) -> Result<Worktree, Error> {
        Worktree::create(&self.branch.repository, self.included.clone())
    }

    /// What became of `job`, if it was handed in and neither turned down nor
    /// [forgotten](Self::forget). For any other job this runs no git.
    pub fn recover(&self, job: &str, until: &Until) -> Result<Option<Recovered>, Error> {
        let repository = &self.branch.repository;
        let last = Saved::of(repository, job).last()?;
        let Some(LastWork { base, commit, stage: Stage::Finished }) = last else { return Ok(None) };
        // The git of a killed process may be about to move the branch. It holds this lock.
        again_if_killed(|| branch::lock(repository, until).map(drop))?;
        if let Some(landed) = self.branch.find(job, &base)? {
            return Ok(Some(Recovered::Landed(landed)));
        }
        let files = paths_of(&repository.changes(&base, &commit)?);
        let work = Work { job: job.to_owned(), base, commit, files, flaw: None };
        Ok(Some(Recovered::Finished(self.with_protected(work)?)))
    }

    /// Readies the worktree for `job`. Of earlier jobs, only ignored files stay.
    ///
    /// # Errors
    ///
    /// [`Error::MissingCommit`], unless the tip holds each of the commits that the job `needs`.
    pub fn start(
        &self,
        worktree: &mut Worktree,
        job: &str,
        from: StartFrom,
        needs: &[String],
    ) -> Result<Started, Error> {
        let base = self.branch.tip()?;
        for commit in needs {
            if !self.branch.holds(commit, &base)? {
                let branch = self.branch.name.clone();
                return Err(Error::MissingCommit { branch, commit: commit.clone() });
            }
        }
        worktree.vacate()?;
        if from == StartFrom::SavedWork {
            // The last attempt's work may be only in the worktree of a run that was killed.
            self.remove_leftovers();
        }
        let last = Saved::of(&self.branch.repository, job).last()?;
        let follows = last.as_ref().map(|last| last.commit.clone());
        let saved = last.filter(|last| from == StartFrom::SavedWork && last.commit != last.base);
        let conflicts = again_if_killed(|| {
            worktree.check_out(&base)?;
            worktree.tidy()?;
            let Some(saved) = &saved else { return Ok(Vec::new()) };
            let conflicts = worktree.apply(&saved.base, &saved.commit)?;
            // A sandboxed agent cannot write the index, so it could not mark a conflict as resolved.
            worktree.git("add").arg("--update").run()?;
            Ok(conflicts)
        })?;
        worktree.set_up_for.take();
        worktree.left_by_setup.clear();
        worktree.set_unsaved(Some(Unsaved { job: job.to_owned(), base: base.clone(), follows }))?;
        Ok(Started { base, restored: saved.map(|saved| saved.commit), conflicts })
    }

    /// Those of `commits` that are not on the branch, even as the copies that a rebase has made.
    pub fn lacks<'c>(&self, commits: &[&'c str]) -> Result<Vec<&'c str>, Error> {
        let repository = &self.branch.repository;
        let tip = self.branch.tip()?;
        // One git is enough while all are there. It fails on a commit that no longer exists.
        let question = format!("^{tip}\n{}\n", commits.join("\n"));
        let elsewhere = repository.git("rev-list").args(["-1", "--stdin"]).input(question).run();
        if elsewhere.is_ok_and(|found| found.is_empty()) {
            return Ok(Vec::new());
        }
        let mut lacking = Vec::new();
        for &commit in commits {
            if !self.branch.holds(commit, &tip)? {
                lacking.push(commit);
            }
        }
        Ok(lacking)
    }

    /// Saves what the job left, and judges it. Nothing may still be writing in the worktree.
    pub fn save(&self, worktree: &mut Worktree) -> Result<Work, Error> {
        let started = worktree.record.unsaved.clone();
        let started = started.ok_or_else(|| Error::NotStarted(worktree.top().to_owned()))?;
        let work = again_if_killed(|| worktree.snapshot(&started, Some(&self.branch.reference())))?;
        Saved::of(&self.branch.repository, &work.job).set_last(&work, Stage::Kept)?;
        worktree.set_unsaved(None)?;
        worktree.staged.replace(work.flaw.is_none().then(|| work.commit.clone()));
        self.with_protected(work)
    }

    /// Deletes the saved work of every attempt at `job`. Call it once the job is on record as done.
    pub fn forget(&self, job: &str) -> Result<(), Error> {
        again_if_killed(|| Saved::of(&self.branch.repository, job).forget())
    }

    /// Removes the worktrees of killed runs, and takes back a move that one left half done. What
    /// cannot be removed now stays for [`Leftovers`], which says why.
    pub fn remove_leftovers(&self) {
        let leftovers = Leftovers(self.branch.repository.clone());
        if leftovers.has_half_landed().unwrap_or(false) {
            let _ = leftovers.undo_half_landed(&Until::after(Duration::ZERO));
        }
        for leftover in leftovers.list().unwrap_or_default() {
            let _ = leftovers.remove(&leftover);
        }
    }

    fn with_protected(&self, mut work: Work) -> Result<Work, Error> {
        let commits = [work.base.as_str(), &work.commit];
        let files =
            again_if_killed(|| flaw::protected(&self.branch.repository, &self.protected, commits))?;
        work.flaw = work.flaw.or((!files.is_empty()).then_some(Flaw::Protected(files)));
        Ok(work)
    }
}

fn branch_name(repository: &Repository, wanted: Option<&str>) -> Result<String, Error> {
    let Some(name) = wanted else {
        let head = repository.git("symbolic-ref").args(["--quiet", "HEAD"]).text_if_found()?;
        let name = head.and_then(|head| Some(head.strip_prefix("refs/heads/")?.to_owned()));
        return name.ok_or(Error::DetachedHead);
    };
    let git = repository.git("check-ref-format").arg(format!("refs/heads/{name}"));
    if name == "HEAD" || name.starts_with('-') || git.text_if_found()?.is_none() {
        return Err(Error::BadBranchName(name.to_owned()));
    }
    Ok(name.to_owned())
}

/// A name and an address that git would make up from the machine's do not count.
fn require_identity(repository: &Repository) -> Result<(), Error> {
    for variable in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
        let git = repository.git("var").config("user.useConfigOnly", "true").arg(variable);
        if !git.output_if(&[0, 128])?.status.success() {
            return Err(Error::NoIdentity);
        }
    }
    Ok(())
}
