//! A linked worktree of our own: making it, resetting it and removing it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, DirBuilder};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use liveness::{Guard, LifeLock, host_name};
use repo_context::Git;
use serde::{Deserialize, Serialize};
use state_file::{Writer, list_dir};

use crate::error::again_if_killed;
use crate::listing::{FileState, Status, paths_of};
use crate::repository::{Repository, VERSION, WRITER, remove};
use crate::{Error, included, submodules};

/// What git keeps in a git directory while a merge or one of its kin is under way.
pub(crate) const UNFINISHED: [&str; 6] =
    ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply", "sequencer"];

/// A place where one job after another runs, outside the repository.
///
/// Dropping it saves any work that is only there, and removes it. If that fails, it stays for
/// [`Leftovers`](crate::Leftovers).
#[derive(Debug)]
pub struct Worktree {
    pub(crate) repository: Repository,
    pub(crate) record: Record,
    /// The files of `.worktreeinclude`.
    pub(crate) included: Vec<PathBuf>,
    /// What the set-up changed and git does not ignore. Unless the job changes it too, it is not
    /// the job's work.
    pub(crate) left_by_setup: BTreeMap<PathBuf, Option<Stamp>>,
    /// The commit that the job's set-up was run on, until a check has used what it made.
    pub(crate) set_up_for: RefCell<Option<String>>,
    /// The saved work that the index has, until the index is next changed.
    pub(crate) staged: RefCell<Option<String>>,
    name: String,
    /// `None` once we have tried to remove it.
    life: Option<Guard>,
}

/// Lets another process remove the worktree if we are killed.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) path: PathBuf,
    pub(crate) host: String,
    /// The job whose work is there, and not saved yet.
    pub(crate) unsaved: Option<Unsaved>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Unsaved {
    pub(crate) job: String,
    pub(crate) base: String,
    /// The job's last saved work when this attempt began.
    pub(crate) follows: Option<String>,
}

/// Changes whenever a file is written.
pub(crate) type Stamp = (u64, u64, i64, i64);

impl Worktree {
    /// Its top directory.
    pub fn top(&self) -> &Path {
        &self.record.path
    }

    /// Its copy of the directory that the run was started in.
    pub fn working_dir(&self) -> PathBuf {
        self.top().join(&self.repository.subfolder).components().collect()
    }

    /// Its copy of a path in the user's checkout, which is absolute or from the directory of the
    /// run. `None` if the path is elsewhere, or in the git directory.
    pub fn copy_of(&self, path: &Path) -> Option<PathBuf> {
        let Repository { top, subfolder, common_dir, .. } = &self.repository;
        let path = top.join(subfolder).join(path);
        // A link in the repository is a file of the repository, so the last name is not followed.
        let real = path
            .ancestors()
            .skip(usize::from(!path.is_dir()))
            .find_map(|dir| Some(dir.canonicalize().ok()?.join(path.strip_prefix(dir).ok()?)))?;
        let inside = real.strip_prefix(top).ok().filter(|_| !real.starts_with(common_dir))?;
        Some(self.top().join(inside).components().collect())
    }

    /// Makes `command` run in [`working_dir`](Self::working_dir). If it deletes `.git`, its git
    /// finds no other repository to commit to.
    pub fn enter<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        Git::forget_location(command);
        let dir = self.working_dir();
        let ceiling = self.top().parent().unwrap_or(self.top());
        // Python trusts its cache of a file that has changed within the second, at the same size.
        command.env("PYTHONDONTWRITEBYTECODE", "1");
        command.env("GIT_CEILING_DIRECTORIES", ceiling).env("PWD", &dir).current_dir(dir)
    }

    /// Call this between a set-up and the job, so that what the set-up wrote is not taken for the
    /// job's work. A file of the work that the job goes on from stays its work.
    pub fn note_setup(&mut self) -> Result<(), Error> {
        let status = again_if_killed(|| {
            self.repair()?;
            Status::of(self.git("status").arg("--untracked-files=all"))
        })?;
        let written = status.entries.into_iter().filter(|it| it.state != FileState::Staged);
        self.left_by_setup = written.map(|it| (it.path.clone(), self.stamp(&it.path))).collect();
        let Some(Unsaved { base, .. }) = &self.record.unsaved else { return Ok(()) };
        self.set_up_for.replace(self.left_by_setup.is_empty().then(|| base.clone()));
        for earlier in again_if_killed(|| self.staged_changes(base))? {
            self.left_by_setup.remove(&earlier.path);
        }
        Ok(())
    }

    /// Makes an empty one. The record comes first, so that a kill leaves nothing unlisted.
    pub(crate) fn create(repository: &Repository, included: Vec<PathBuf>) -> Result<Self, Error> {
        let parent = place_for_worktrees(repository)?;
        WRITER.create_dir(&records_dir(repository))?;
        let (name, life) = loop {
            let name = format!("sidewire-{:012x}", fastrand::u64(..1 << 48));
            if let Some(life) = life_lock(repository, &name).hold()? {
                break (name, life);
            }
        };
        let record = Record { path: parent.join(&name), host: host_name(), unsaved: None };
        WRITER.replace_versioned(&record_file(repository, &name), VERSION, &record)?;
        let made = DirBuilder::new().mode(0o700).create(&record.path);
        made.map_err(Error::io("create directory", &record.path))?;
        Ok(Self::adopt(repository, name, record, included, life))
    }

    pub(crate) fn adopt(
        repository: &Repository,
        name: String,
        record: Record,
        included: Vec<PathBuf>,
        life: Guard,
    ) -> Self {
        Self {
            repository: repository.clone(),
            record,
            included,
            left_by_setup: BTreeMap::new(),
            set_up_for: RefCell::default(),
            staged: RefCell::default(),
            name,
            life: Some(life),
        }
    }

    /// git, on this worktree. Other slots run git beside it, so it neither starts maintenance nor
    /// waits for the lock on `packed-refs`, which it takes only to delete what we never make.
    pub(crate) fn git(&self, subcommand: &'static str) -> Git {
        let git = self.repository.git_in(self.top(), subcommand);
        git.config("maintenance.auto", "false").config("core.packedRefsTimeout", "0")
    }

    pub(crate) fn git_dir(&self) -> PathBuf {
        self.repository.common_dir.join("worktrees").join(&self.name)
    }

    pub(crate) fn stamp(&self, file: &Path) -> Option<Stamp> {
        let found = self.top().join(file).symlink_metadata().ok()?;
        Some((found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
    }

    pub(crate) fn set_unsaved(&mut self, unsaved: Option<Unsaved>) -> Result<(), Error> {
        self.record.unsaved = unsaved;
        let file = record_file(&self.repository, &self.name);
        Ok(WRITER.replace_versioned(&file, VERSION, &self.record)?)
    }

    /// Saves the work of an interrupted job, if there is one, before the worktree is used again.
    pub(crate) fn vacate(&mut self) -> Result<(), Error> {
        if self.record.unsaved.is_some() {
            self.rescue()?;
            self.set_unsaved(None)?;
        }
        Ok(())
    }

    /// Whether HEAD is detached at `commit`, as far as its file tells.
    pub(crate) fn is_detached_at(&self, commit: &str) -> bool {
        fs::read_to_string(self.git_dir().join("HEAD")).is_ok_and(|head| head.trim() == commit)
    }

    /// Puts HEAD, the index and the tracked files on `commit`.
    pub(crate) fn check_out(&self, commit: &str) -> Result<(), Error> {
        self.staged.take();
        self.repair()?;
        for name in UNFINISHED {
            remove(&self.git_dir().join(name))?;
        }
        let options = ["--quiet", "--force", "--detach", "--no-recurse-submodules"];
        let git = self.git("checkout").config("core.hooksPath", "/dev/null");
        git.args(options).args([commit, "--"]).run()?;
        Ok(())
    }

    /// Removes the untracked files that are not ignored, and brings in what git does not check out.
    pub(crate) fn tidy(&self) -> Result<(), Error> {
        let Repository { top, git_dir, common_dir, .. } = &self.repository;
        self.git("clean").arg("-ffdq").run()?;
        submodules::update(&self.repository, self.top(), &[git_dir.clone(), common_dir.clone()])?;
        included::copy(&self.included, top, self.top())?;
        let dir = self.working_dir();
        fs::create_dir_all(&dir).map_err(Error::io("create directory", &dir))
    }

    /// Applies the change from `base` to `commit` to the files and the index, which must be on
    /// HEAD. Returns the files that conflict. It uses no recorded resolution, and picks no side.
    pub(crate) fn apply(&self, base: &str, commit: &str) -> Result<Vec<PathBuf>, Error> {
        let git = self.git("merge-recursive").args([base, "--", "HEAD", commit]);
        if git.output_if(&[0, 1])?.status.success() {
            return Ok(Vec::new());
        }
        let mut conflicts =
            self.git("diff-files").args(["-z", "--name-only", "--diff-filter=U"]).paths()?;
        if conflicts.is_empty() {
            // Some conflicts, such as those over a renamed folder, are with no file in particular.
            conflicts = paths_of(&self.repository.changes(base, commit)?);
        }
        Ok(conflicts)
    }

    /// Makes it a worktree of the repository, if it is new or a job has damaged it, and removes the
    /// locks of any git that was killed in it.
    pub(crate) fn repair(&self) -> Result<(), Error> {
        let git_dir = self.git_dir();
        if !git_dir.join("gitdir").exists() || !git_dir.join("HEAD").exists() {
            self.register()?;
        }
        let link = self.top().join(".git");
        let wanted = [b"gitdir: ", git_dir.as_os_str().as_bytes(), b"\n"].concat();
        if !fs::read(&link).is_ok_and(|found| found == wanted) {
            remove(&link)?;
            Writer::unsynced().create_parents(0o700).replace(&link, &wanted)?;
        }
        for lock in ["index.lock", "HEAD.lock", "AUTO_MERGE.lock", "reftable/tables.list.lock"] {
            remove(&git_dir.join(lock))?;
        }
        Ok(())
    }

    /// Writes what `git worktree add` would, by gitrepository-layout(5). That command makes its
    /// files visible before they are whole, so it fails beside another, and a kill can leave an entry
    /// that breaks the user's git. Here `gitdir` comes last, and git ignores an entry without it.
    fn register(&self) -> Result<(), Error> {
        let git_dir = self.git_dir();
        let writer = Writer::unsynced().create_parents(0o777);
        let write = |name: &str, bytes: &[u8]| writer.replace(&git_dir.join(name), bytes);
        // Without this, git on another host would prune an entry whose worktree it cannot see.
        write("locked", b"in use by sidewire; `sidewire doctor --fix` removes it afterwards\n")?;
        write("commondir", b"../..\n")?;
        let base = self.record.unsaved.as_ref().map_or("HEAD", |unsaved| &unsaved.base);
        let head = self.repository.commit_of(base)?;
        if self.repository.common_dir.join("reftable").exists() {
            writer.create_dir(&git_dir.join("reftable"))?;
            write("HEAD", b"ref: refs/heads/.invalid\n")?;
        } else {
            write("HEAD", head.as_deref().unwrap_or("ref: refs/heads/unborn").as_bytes())?;
        }
        Ok(write("gitdir", &[self.top().join(".git").as_os_str().as_bytes(), b"\n"].concat())?)
    }

    /// Removes it with all that is in it. The record goes last, so that a kill leaves it listed.
    fn delete(&mut self) -> Result<(), Error> {
        self.set_unsaved(None)?;
        if remove(self.top()).is_err() {
            // Go's module cache, among others, is made of folders that cannot be written to.
            for entry in walkdir::WalkDir::new(self.top()).into_iter().flatten() {
                if entry.file_type().is_dir() {
                    let _ = fs::set_permissions(entry.path(), fs::Permissions::from_mode(0o700));
                }
            }
            remove(self.top())?;
        }
        remove(&self.git_dir().join("gitdir"))?;
        remove(&self.git_dir())?;
        remove(&record_file(&self.repository, &self.name))?;
        remove(&lock_file(&self.repository, &self.name))
    }

    /// Saves any work that is only here, and removes it. Returns the commit that has that work.
    pub(crate) fn close(&mut self) -> Result<Option<String>, Error> {
        let Some(_life) = self.life.take() else { return Ok(None) };
        let rescued = self.rescue()?;
        self.delete()?;
        Ok(rescued)
    }
}

impl Drop for Worktree {
    fn drop(&mut self) {
        let _ = self.close();
    }
}

/// The names of all worktrees on record, those in use too.
pub(crate) fn names(repository: &Repository) -> Result<Vec<String>, Error> {
    let entries = list_dir(&records_dir(repository))?;
    let name_of = |file: String| Some(file.strip_suffix(".lock")?.to_owned());
    Ok(entries.iter().filter_map(|entry| name_of(entry.file_name().into_string().ok()?)).collect())
}

pub(crate) fn life_lock(repository: &Repository, name: &str) -> LifeLock {
    LifeLock::at(lock_file(repository, name))
}

pub(crate) fn lock_file(repository: &Repository, name: &str) -> PathBuf {
    record_file(repository, name).with_extension("lock")
}

pub(crate) fn record_file(repository: &Repository, name: &str) -> PathBuf {
    records_dir(repository).join(format!("{name}.json"))
}

fn records_dir(repository: &Repository) -> PathBuf {
    repository.state_dir.join("worktrees")
}

/// The user's folder for state, else the one for temporary files. It must be outside the
/// repository, where tools would search it, and outside `.git`, where agents refuse to edit.
fn place_for_worktrees(repository: &Repository) -> Result<PathBuf, Error> {
    let Repository { env, top, common_dir, .. } = repository;
    let state = env.path("XDG_STATE_HOME").or_else(|| Some(env.path("HOME")?.join(".local/state")));
    let temporary = env.path("SIDEWIRE_TMP").unwrap_or_else(std::env::temp_dir);
    let is_outside = |place: &PathBuf| {
        let real = place.ancestors().find_map(|dir| dir.canonicalize().ok());
        real.is_some_and(|real| !real.starts_with(top) && !real.starts_with(common_dir))
    };
    let make = |place: PathBuf| {
        DirBuilder::new().recursive(true).mode(0o700).create(&place).ok()?;
        place.canonicalize().ok()
    };
    let places = state.map(|dir| dir.join("sidewire/worktrees")).into_iter().chain([temporary]);
    places.filter(is_outside).find_map(make).ok_or_else(|| Error::NoPlaceForWorktree(top.clone()))
}
