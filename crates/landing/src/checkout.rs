//! Updating the files of a checkout of the user's, and taking a half-done update back.
//!
//! `git merge --ff-only` would do the update. But if it is killed, nothing tells its `index.lock`
//! from one of the user's, or its half-written files from their edits. So we take that lock
//! ourselves, with our name in it, and let git work on a copy of the index.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use repo_context::Git;
use serde::{Deserialize, Serialize};
use state_file::{Creation, Writer};
use walkdir::WalkDir;

use crate::Error;
use crate::listing::{
    Change, ChangeKind, FileState, Status, fields, nul_separated, path_of, pathspec,
};
use crate::repository::{Repository, remove};
use crate::worktree::UNFINISHED;

const OUR_LOCK: &[u8] = b"sidewire is landing a commit. If it was killed: sidewire doctor --fix\n";
const INDEX_COPY: &str = "sidewire-index";

/// A worktree that has the branch checked out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Checkout {
    pub(crate) top: PathBuf,
    pub(crate) git_dir: PathBuf,
}

impl Checkout {
    pub(crate) fn index_lock(&self) -> PathBuf {
        self.git_dir.join("index.lock")
    }

    /// Locks the index and copies it. Returns false if some git of the user's has the lock.
    pub(crate) fn try_lock(&self) -> Result<bool, Error> {
        self.remove_copy()?;
        let created = Writer::unsynced().create_once(&self.index_lock(), OUR_LOCK)?;
        if !matches!(created, Creation::Created) && !self.is_locked_by_us() {
            return Ok(false);
        }
        // git replaces an index and never writes into one, so a link will do. It also keeps the time
        // of the file, by which git knows which entries it cannot trust.
        let index = self.git_dir.join("index");
        fs::hard_link(&index, self.git_dir.join(INDEX_COPY)).map_err(Error::io("copy", &index))?;
        Ok(true)
    }

    /// Removes the copy, and the lock if it is ours.
    pub(crate) fn unlock(&self) -> Result<(), Error> {
        self.remove_copy()?;
        if self.is_locked_by_us() {
            remove(&self.index_lock())?;
        }
        Ok(())
    }

    /// Makes the copy the index.
    pub(crate) fn publish_index(&self) -> Result<(), Error> {
        let index = self.git_dir.join("index");
        fs::rename(self.git_dir.join(INDEX_COPY), &index).map_err(Error::io("replace", &index))
    }

    /// git, on the copy of the index.
    pub(crate) fn git(&self, repository: &Repository, subcommand: &'static str) -> Git {
        let git = repository.git_in(&self.top, subcommand);
        git.env("GIT_INDEX_FILE", self.git_dir.join(INDEX_COPY)).env("GIT_LITERAL_PATHSPECS", "1")
    }

    /// The file that shows a merge or one of its kin to be under way.
    pub(crate) fn unfinished_operation(&self) -> Option<PathBuf> {
        UNFINISHED.iter().map(|name| self.git_dir.join(name)).find(|file| file.exists())
    }

    /// The user's files that making these changes would overwrite: edited, staged, untracked or
    /// ignored. A conflict that they have not resolved is in the way of any change.
    pub(crate) fn in_the_way(
        &self,
        repository: &Repository,
        status: &Status,
        changes: &[Change],
    ) -> Result<Vec<PathBuf>, Error> {
        let changed: BTreeSet<&Path> = changes.iter().map(|change| &*change.path).collect();
        let overlaps = |path: &Path| {
            let is_above_a_change =
                changed.range(path..).next().is_some_and(|it| it.starts_with(path));
            is_above_a_change || path.ancestors().any(|above| changed.contains(above))
        };
        let edited = (status.entries.iter())
            .filter(|entry| entry.state == FileState::Unmerged || overlaps(&entry.path));
        let mut found: BTreeSet<PathBuf> = edited.map(|entry| entry.path.clone()).collect();

        for path in self.overlooked(repository, changes)? {
            if changed.contains(&*path)
                && !found.contains(&path)
                && let Some(ours) = self.contents(&path)
                && ours != repository.contents(&status.commit, &path)?
            {
                found.insert(path);
            }
        }

        // What the change itself deletes is not in its way, under any spelling that macOS allows.
        let deleted = changes.iter().filter(|change| change.kind == ChangeKind::Deleted);
        let deleted: BTreeSet<_> = deleted.filter_map(|it| self.identity(&it.path)).collect();
        for added in changes.iter().filter(|change| change.kind == ChangeKind::Added) {
            let there = self.files_at(added).into_iter();
            found.extend(
                there.filter(|it| self.identity(it).is_some_and(|id| !deleted.contains(&id))),
            );
        }
        Ok(found.into_iter().collect())
    }

    /// Puts back, as HEAD has them, the files that an update to `commit` has written or was writing.
    /// None of them had an edit of the user's when it began. One that has by now is left alone.
    pub(crate) fn take_back(
        &self,
        repository: &Repository,
        commit: &str,
        changes: &[Change],
    ) -> Result<(), Error> {
        let mut ours = Vec::new();
        for change in changes {
            // git removes a file, creates it anew and then writes it, so a kill leaves a beginning.
            let is_ours = match self.contents(&change.path) {
                None => true,
                Some(_) if change.kind == ChangeKind::Deleted || change.is_submodule => false,
                Some(written) => repository.contents(commit, &change.path)?.starts_with(&written),
            };
            if is_ours {
                ours.push(&change.path);
            }
        }
        if ours.is_empty() {
            return Ok(());
        }
        for path in &ours {
            // It may be absent. Its folders go too if that empties them, as they would in git.
            let _ = fs::remove_file(self.top.join(path));
            for folder in path.ancestors().skip(1).filter(|folder| *folder != "") {
                let _ = fs::remove_dir(self.top.join(folder));
            }
        }
        let reset = ["--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", "HEAD"];
        self.git(repository, "reset").args(reset).input(nul_separated(&ours)).run()?;
        // It exits with 1 for a path that HEAD does not have, or that the user has filled meanwhile.
        let write = self.git(repository, "checkout-index").args(["-quz", "--stdin"]);
        write.input(nul_separated(&ours)).output_if(&[0, 1])?;
        self.publish_index()
    }

    /// Files whose edits `git status` does not show, as they are marked `assume-unchanged` or
    /// `skip-worktree`. Those among `changes` are all there.
    fn overlooked(
        &self,
        repository: &Repository,
        changes: &[Change],
    ) -> Result<Vec<PathBuf>, Error> {
        let git = repository.git_in(&self.top, "ls-files").env("GIT_LITERAL_PATHSPECS", "1");
        let listed = git.args(["-v", "-z", "--"]).args(pathspec(changes)).run()?;
        let marked = fields(&listed).filter_map(|entry| match entry {
            [b'h' | b'S' | b's', b' ', path @ ..] => Some(path_of(path)),
            _ => None,
        });
        Ok(marked.collect())
    }

    /// The bytes of the file at `path`, or the target of the link there.
    fn contents(&self, path: &Path) -> Option<Vec<u8>> {
        let file = self.top.join(path);
        match file.read_link() {
            Ok(target) => Some(target.into_os_string().into_vec()),
            Err(_) => fs::read(&file).ok(),
        }
    }

    fn is_locked_by_us(&self) -> bool {
        fs::read(self.index_lock()).is_ok_and(|contents| contents == OUR_LOCK)
    }

    fn remove_copy(&self) -> Result<(), Error> {
        remove(&self.git_dir.join(INDEX_COPY).with_extension("lock"))?;
        remove(&self.git_dir.join(INDEX_COPY))
    }

    /// The files that are where `added` or one of its folders is to be.
    fn files_at(&self, added: &Change) -> Vec<PathBuf> {
        let is_file =
            |path: &&Path| self.top.join(path).symlink_metadata().is_ok_and(|it| !it.is_dir());
        if let Some(file) = added.path.ancestors().filter(is_file).last() {
            return vec![file.to_owned()];
        }
        if added.is_submodule {
            return Vec::new();
        }
        let below = WalkDir::new(self.top.join(&added.path)).into_iter().flatten();
        let files = below.filter(|entry| !entry.file_type().is_dir());
        files.filter_map(|it| Some(it.path().strip_prefix(&self.top).ok()?.to_owned())).collect()
    }

    fn identity(&self, path: &Path) -> Option<u64> {
        Some(self.top.join(path).symlink_metadata().ok()?.ino())
    }
}
