//! Moving the branch, and with it the checkout that has it.
//!
//! The files move first and the reference last. The other way round, a kill between the two would
//! let the user's next `commit -a` undo the work that had landed.
//!
//! One move at a time is made in a repository, under a lock, and each step is noted in a journal
//! first. Whoever gets the lock and finds a journal takes that move back.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use locks::{Guard, Lock};
use repo_context::Git;
use serde::{Deserialize, Serialize};
use state_file::{Reader, list_dir};
use until::Until;

use crate::checkout::Checkout;
use crate::error::again_if_killed;
use crate::listing::{Change, Status, path_of, paths_of, pathspec};
use crate::repository::{Repository, VERSION, WRITER, remove};
use crate::{Error, Waiting};

/// How long after we note it a git of ours may first lock the branch.
const GIT_START: Duration = Duration::from_secs(5);

/// Far longer than a live git leaves a reference's lock empty.
const LOCK_WRITE: Duration = Duration::from_secs(1);

const STATUS_OPTIONS: [&str; 2] = ["--untracked-files=no", "--ignore-submodules=all"];

/// A job's commit on the branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Landed {
    /// Its id.
    pub commit: String,
    /// The paths that it adds, changes or deletes, from the top of the repository.
    pub files: Vec<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct Branch {
    pub(crate) repository: Repository,
    pub(crate) name: String,
}

/// A commit that is to land.
#[derive(Debug)]
pub(crate) struct Candidate {
    pub(crate) parent: String,
    pub(crate) commit: String,
    pub(crate) changes: Vec<Change>,
    /// The git directory of the worktree that made it.
    pub(crate) built_in: PathBuf,
}

#[derive(Debug)]
pub(crate) enum Move {
    Done,
    /// The tip is not the candidate's parent.
    TipMoved,
    Blocked(Waiting),
}

#[derive(Debug, Serialize, Deserialize)]
struct Journal {
    reference: String,
    from: String,
    to: String,
    checkout: Option<Checkout>,
    step: Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    LockIndex,
    MoveFiles,
    MoveReference,
}

impl Branch {
    pub(crate) fn reference(&self) -> String {
        format!("refs/heads/{}", self.name)
    }

    pub(crate) fn tip(&self) -> Result<String, Error> {
        // Each job asks three times. A branch that has just moved is a file with the commit's id.
        let loose = fs::read_to_string(self.repository.common_dir.join(self.reference()));
        if let Some(id) = loose.as_deref().ok().and_then(|text| text.strip_suffix('\n'))
            && id.len() >= 40
            && id.bytes().all(|byte| byte.is_ascii_hexdigit())
        {
            return Ok(id.to_owned());
        }
        let tip = self.repository.commit_of(&self.reference())?;
        tip.ok_or_else(|| Error::BranchGone(self.name.clone()))
    }

    /// Makes the branch at `commit`, unless someone else has just made it.
    pub(crate) fn create(&self, commit: &str) -> Result<(), Error> {
        again_if_killed(|| {
            let held = lock(&self.repository, &Until::forever())?;
            if self.repository.commit_of(&self.reference())?.is_some() {
                return Ok(());
            }
            let mut journal = self.journal("", commit, None);
            self.move_reference(&mut journal, &self.repository.git_dir, &held)?;
            remove(&journal_file(&self.repository))
        })
    }

    /// The commit since `base` whose trailer names `job`.
    pub(crate) fn find(&self, job: &str, base: &str) -> Result<Option<Landed>, Error> {
        let landed = self.repository.jobs_in(&[&format!("{base}..{}", self.reference())])?;
        let Some((commit, _)) = landed.into_iter().find(|(_, named)| named == job) else {
            return Ok(None);
        };
        let files = paths_of(&self.repository.changes(&format!("{commit}^"), &commit)?);
        Ok(Some(Landed { commit, files }))
    }

    /// Whether the branch has `commit`, or the copy that a rebase made of it.
    pub(crate) fn holds(&self, commit: &str, tip: &str) -> Result<bool, Error> {
        if self.repository.is_in(commit, tip).unwrap_or(false) {
            return Ok(true);
        }
        let Some(commit) = self.repository.commit_of(commit)? else { return Ok(false) };
        match self.repository.jobs_in(&["--no-walk", &commit])?.first() {
            Some((_, job)) => Ok(self.find(job, &commit)?.is_some()),
            None => self.repository.is_in(&commit, tip),
        }
    }

    /// The user's files that are in the way of these changes. It locks nothing of theirs.
    pub(crate) fn edits_in_the_way(&self, changes: &[Change]) -> Result<Vec<PathBuf>, Error> {
        again_if_killed(|| {
            let Some(checkout) = self.checkout()? else { return Ok(Vec::new()) };
            let git =
                self.repository.git_in(&checkout.top, "status").env("GIT_OPTIONAL_LOCKS", "0");
            checkout.in_the_way(&self.repository, &Status::of(git.args(STATUS_OPTIONS))?, changes)
        })
    }

    pub(crate) fn fast_forward(&self, candidate: &Candidate, until: &Until) -> Result<Move, Error> {
        again_if_killed(|| {
            let held = lock(&self.repository, until)?;
            let mut journal = self.journal(&candidate.parent, &candidate.commit, self.checkout()?);
            let moved = self.try_move(candidate, &mut journal, &held);
            if moved.is_ok() {
                journal.checkout.as_ref().map_or(Ok(()), Checkout::unlock)?;
                remove(&journal_file(&self.repository))?;
            } else {
                take_back(&self.repository, &Until::forever())?;
            }
            match moved {
                Ok(Move::TipMoved) | Err(_) => self.explain(candidate, moved),
                moved => moved,
            }
        })
    }

    fn try_move(
        &self,
        candidate: &Candidate,
        journal: &mut Journal,
        held: &Guard,
    ) -> Result<Move, Error> {
        let Candidate { parent, commit, changes, built_in } = candidate;
        if let Some(file) = self.sign_of_other_git(journal.checkout.as_ref())? {
            return Ok(Move::Blocked(Waiting::Git(file)));
        }
        if let Some(checkout) = journal.checkout.clone() {
            let git = |subcommand| holding(held, checkout.git(&self.repository, subcommand));
            journal.note(&self.repository, Step::LockIndex)?;
            if !checkout.try_lock()? {
                return Ok(Move::Blocked(Waiting::Git(checkout.index_lock())));
            }
            // This also refreshes the index, without which git takes a touched file for an edit.
            let status = git("status")?.env("GIT_OPTIONAL_LOCKS", "1").args(STATUS_OPTIONS);
            let status = Status::of_paths(status, pathspec(changes))?;
            if status.commit != *parent || status.branch != self.name {
                return Ok(Move::TipMoved);
            }
            let edits = checkout.in_the_way(&self.repository, &status, changes)?;
            if !edits.is_empty() {
                return Ok(Move::Blocked(Waiting::Edits(edits)));
            }
            journal.note(&self.repository, Step::MoveFiles)?;
            git("read-tree")?
                .args(["-m", "-u", "--no-recurse-submodules", parent, commit])
                .run()?;
            checkout.publish_index()?;
        }
        self.move_reference(journal, built_in, held)?;
        Ok(Move::Done)
    }

    /// git works from `git_dir`, whose HEAD should not name the branch. Otherwise it locks HEAD too,
    /// and after a kill nothing would show that lock to be ours.
    fn move_reference(
        &self,
        journal: &mut Journal,
        git_dir: &Path,
        held: &Guard,
    ) -> Result<(), Error> {
        journal.note(&self.repository, Step::MoveReference)?;
        let git = holding(held, self.repository.git("update-ref").env("GIT_DIR", git_dir))?;
        git.args(["-m", "sidewire: land", &journal.reference, &journal.to, &journal.from]).run()?;
        Ok(())
    }

    /// A move that failed has lost a race with the user, unless there is no sign of one.
    fn explain(&self, candidate: &Candidate, moved: Result<Move, Error>) -> Result<Move, Error> {
        let tip = self.tip()?;
        if self.repository.is_in(&candidate.commit, &tip)? {
            return Ok(Move::Done);
        }
        if tip != candidate.parent || moved.is_ok() {
            return Ok(Move::TipMoved);
        }
        if let Some(file) = self.sign_of_other_git(None)? {
            return Ok(Move::Blocked(Waiting::Git(file)));
        }
        let edits = self.edits_in_the_way(&candidate.changes)?;
        if edits.is_empty() { moved } else { Ok(Move::Blocked(Waiting::Edits(edits))) }
    }

    /// A lock on the branch, a merge in its checkout, or a rebase of it. A rebase detaches HEAD, and
    /// if it is aborted it resets the branch, which would undo what we had landed.
    fn sign_of_other_git(&self, checkout: Option<&Checkout>) -> Result<Option<PathBuf>, Error> {
        let lock = reference_lock(&self.repository, &self.reference());
        if lock.exists() {
            return Ok(Some(lock));
        }
        if let Some(checkout) = checkout {
            return Ok(checkout.unfinished_operation());
        }
        let common_dir = &self.repository.common_dir;
        let linked = list_dir(&common_dir.join("worktrees"))?.into_iter().map(|it| it.path());
        let git_dirs = linked.chain([common_dir.clone()]);
        let mut rebases =
            git_dirs.flat_map(|it| [it.join("rebase-merge"), it.join("rebase-apply")]);
        Ok(rebases.find(|rebase| {
            fs::read_to_string(rebase.join("head-name"))
                .is_ok_and(|it| it.trim() == self.reference())
        }))
    }

    fn checkout(&self) -> Result<Option<Checkout>, Error> {
        let Repository { top, git_dir, .. } = &self.repository;
        let ours = Checkout { top: top.clone(), git_dir: git_dir.clone() };
        let head = fs::read_to_string(git_dir.join("HEAD")).unwrap_or_default();
        if head == format!("ref: {}\n", self.reference()) {
            return Ok(Some(ours));
        }
        let listed = self.repository.git("worktree").args(["list", "--porcelain"]).run()?;
        let on_branch = format!("branch {}", self.reference());
        let mut lines = listed.split(|byte| *byte == b'\n').rev();
        let mut above = lines.by_ref().skip_while(|line| *line != on_branch.as_bytes());
        let Some(path) = above.find_map(|line| line.strip_prefix(b"worktree ")).map(path_of) else {
            return Ok(None);
        };
        // git lists a submodule's checkout by its git directory.
        if path == *top || path == *git_dir {
            return Ok(Some(ours));
        }
        let git_dir =
            self.repository.git_in(&path, "rev-parse").arg("--absolute-git-dir").text()?;
        Ok(Some(Checkout { top: path, git_dir: git_dir.into() }))
    }

    fn journal(&self, from: &str, to: &str, checkout: Option<Checkout>) -> Journal {
        let (from, to) = (from.to_owned(), to.to_owned());
        Journal { reference: self.reference(), from, to, checkout, step: Step::LockIndex }
    }
}

impl Journal {
    fn note(&mut self, repository: &Repository, step: Step) -> Result<(), Error> {
        self.step = step;
        Ok(WRITER.replace_versioned(&journal_file(repository), VERSION, self)?)
    }
}

/// Takes the lock under which branches move. No move is then half done.
pub(crate) fn lock(repository: &Repository, until: &Until) -> Result<Guard, Error> {
    WRITER.create_dir(&repository.state_dir)?;
    let held = move_lock(repository).queued().acquire(until)?;
    take_back(repository, until)?;
    Ok(held)
}

pub(crate) fn is_half_moved(repository: &Repository) -> Result<bool, Error> {
    Ok(journal_file(repository).exists() && !move_lock(repository).is_held()?)
}

/// Ends the move that the journal tells of, if any. Unless the reference has moved, the checkout
/// becomes as it was. This can be killed and repeated.
fn take_back(repository: &Repository, until: &Until) -> Result<(), Error> {
    let file = journal_file(repository);
    let Some(journal) = Reader::record().versioned::<Journal>(&file, VERSION)? else {
        return Ok(());
    };
    let lock = reference_lock(repository, &journal.reference);
    if journal.step == Step::MoveReference && is_our_reference_lock(&lock, &journal.to, &file) {
        remove(&lock)?;
    }
    if let Some(checkout) = journal.checkout.filter(|checkout| checkout.top.exists()) {
        let tip = repository.commit_of(&journal.reference)?;
        let has_landed = tip.map_or(Ok(false), |tip| repository.is_in(&journal.to, &tip))?;
        if journal.step != Step::LockIndex && !has_landed {
            let until = until.at_most(Duration::from_secs(10));
            let locked =
                until.retry(|| checkout.try_lock().map(|is_ours| is_ours.then_some(())))?;
            locked.map_err(|_| Error::IndexLocked(checkout.index_lock()))?;
            let changes = repository.changes(&journal.from, &journal.to)?;
            checkout.take_back(repository, &journal.to, &changes)?;
        }
        checkout.unlock()?;
    }
    remove(&file)
}

/// git creates a reference's lock and at once writes the new commit in it, so one with our commit
/// is ours. So is an empty one, if it appeared just as our git started, and nobody writes to it.
fn is_our_reference_lock(lock: &Path, commit: &str, journal: &Path) -> bool {
    let time_of = |file: &Path| file.metadata().and_then(|found| found.modified()).ok();
    let Ok(contents) = fs::read_to_string(lock) else { return false };
    if !contents.is_empty() {
        return contents.trim() == commit;
    }
    let created = time_of(lock);
    let delay =
        created.zip(time_of(journal)).and_then(|(lock, noted)| lock.duration_since(noted).ok());
    delay.is_some_and(|delay| delay < GIT_START) && {
        std::thread::sleep(LOCK_WRITE);
        time_of(lock) == created
    }
}

/// Lets git hold the lock too. If we are killed and it is not, the next holder waits for its end.
fn holding(held: &Guard, git: Git) -> Result<Git, Error> {
    Ok(git.stdin(held.file().try_clone().map_err(Error::io("share", Path::new("a lock")))?))
}

fn reference_lock(repository: &Repository, reference: &str) -> PathBuf {
    repository.common_dir.join(format!("{reference}.lock"))
}

fn move_lock(repository: &Repository) -> Lock {
    Lock::fcntl(repository.state_dir.join("move.lock"))
}

fn journal_file(repository: &Repository) -> PathBuf {
    repository.state_dir.join("move.json")
}
