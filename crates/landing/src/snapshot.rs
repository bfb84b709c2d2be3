//! Taking a worktree as it really is: whatever HEAD it is on, committed or not.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::error::again_if_killed;
use crate::listing::{Change, Diff, FileState, Status, nul_separated, paths_of};
use crate::repository::remove;
use crate::saved::{Saved, Stage};
use crate::worktree::{UNFINISHED, Unsaved};
use crate::{Error, Flaw, Work, Worktree, flaw, submodules};

/// Saved work is not published, and must be saved even where git has no identity.
const IDENTITY: [&str; 4] =
    ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];

impl Worktree {
    /// Saves the files as one commit under `refs/sidewire/`, and names any flaw but a protected
    /// path. `branch` is the reference that the job may have merged meanwhile.
    pub(crate) fn snapshot(&self, started: &Unsaved, branch: Option<&str>) -> Result<Work, Error> {
        let job = started.job.clone();
        let mut base = started.base.clone();
        if !self.top().is_dir() {
            // A job that removed its whole directory did not mean to delete every file.
            let flaw = Some(Flaw::Unchanged);
            return Ok(Work { job, commit: base.clone(), base, files: Vec::new(), flaw });
        }
        self.repair()?;
        if !self.git_dir().join("index").exists() {
            self.git("read-tree").arg(&base).run()?;
        }

        let mut flaw = None;
        if UNFINISHED.iter().any(|name| self.git_dir().join(name).exists()) {
            flaw = Some(Flaw::UnfinishedMerge);
        } else if let Some(branch) = branch {
            match self.real_base(&base, branch)? {
                Some(real) => base = real,
                None => flaw = Some(Flaw::Rewound),
            }
        }
        let inner = self.stage_everything(&base)?;
        let changes = self.unstage_what_is_not_work(&base)?;
        let commit = if changes.is_empty() { base.clone() } else { self.keep_index(&job, &base)? };

        let markers = flaw::with_new_markers(self, &base, &changes)?;
        let flaw = flaw
            .or((!inner.is_empty()).then_some(Flaw::InnerRepository(inner)))
            .or((!markers.is_empty()).then_some(Flaw::ConflictMarkers(markers)))
            .or(changes.is_empty().then_some(Flaw::Unchanged));
        Ok(Work { job, base, commit, files: paths_of(&changes), flaw })
    }

    /// Saves the work of a job that was interrupted, if there is any. Returns its commit. The next
    /// attempt goes on from it, unless the job has been worked on since.
    pub(crate) fn rescue(&self) -> Result<Option<String>, Error> {
        let Some(started) = &self.record.unsaved else { return Ok(None) };
        let work = again_if_killed(|| self.snapshot(started, None))?;
        if work.files.is_empty() {
            return Ok(None);
        }
        let saved = Saved::of(&self.repository, &work.job);
        if saved.last()?.map(|last| last.commit) == started.follows {
            saved.set_last(&work, Stage::Kept)?;
        }
        Ok(Some(work.commit))
    }

    /// The newest commit of the branch that HEAD has: `base`, unless the job merged the branch or
    /// rebased on it. `None` if HEAD has lost `base`.
    fn real_base(&self, base: &str, branch: &str) -> Result<Option<String>, Error> {
        if self.is_detached_at(base) {
            return Ok(Some(base.to_owned()));
        }
        let head = self.git("rev-parse").args(["--verify", "--quiet", "HEAD"]).text_if_found()?;
        let Some(head) = head else { return Ok(None) };
        if !self.repository.is_in(base, &head)? {
            return Ok(None);
        }
        Ok(Some(match self.git("merge-base").args([&head, branch]).text_if_found()? {
            Some(shared) if self.repository.is_in(base, &shared)? => shared,
            _ => base.to_owned(),
        }))
    }

    /// Makes the index match the files. Returns the repositories inside the worktree that had work
    /// of their own. git would record only the id of their HEAD, so they become plain folders.
    fn stage_everything(&self, base: &str) -> Result<Vec<PathBuf>, Error> {
        let add = || self.git("add").arg("--all");
        // git warns of a nested repository that it adds, and fails on one that has no commit.
        let added = add().output_if(&[0, 128])?;
        if added.stderr.is_empty() && !self.top().join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let inner = self.inner_repositories_with_work(base)?;
        for folder in &inner {
            remove(&self.top().join(folder).join(".git"))?;
            let folder: PathBuf = folder.components().collect();
            self.git("update-index").args(["--force-remove", "--"]).arg(folder).run()?;
        }
        add().run()?;
        Ok(inner)
    }

    fn inner_repositories_with_work(&self, base: &str) -> Result<Vec<PathBuf>, Error> {
        let options = ["--untracked-files=all", "--ignore-submodules=none"];
        let mut found = BTreeSet::new();
        for entry in Status::of(self.git("status").args(options))?.entries {
            if matches!(entry.state, FileState::EditedInside | FileState::Untracked) {
                found.insert(entry.path);
            }
        }
        let declared = submodules::declared(&self.repository, self.top())?;
        for Change { path, is_submodule, .. } in self.staged_changes(base)? {
            let inside = self.top().join(&path);
            if !is_submodule || !inside.join(".git").exists() {
                continue;
            }
            let unpublished = ["-1", "HEAD", "--not", "--remotes", "--tags"];
            let git = self.repository.git_in(&inside, "rev-list").args(unpublished);
            if !declared.iter().any(|(_, known)| *known == path) || !git.run()?.is_empty() {
                found.insert(path);
            }
        }
        found.retain(|path| self.top().join(path).join(".git").exists() && self.is_work(path));
        Ok(found.into_iter().collect())
    }

    /// Takes the files of `.worktreeinclude` and of the set-up out of the index. Returns the rest.
    fn unstage_what_is_not_work(&self, base: &str) -> Result<Vec<Change>, Error> {
        let (work, others): (Vec<_>, Vec<_>) =
            self.staged_changes(base)?.into_iter().partition(|change| self.is_work(&change.path));
        if !others.is_empty() {
            let options = ["--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", base];
            let git = self.git("reset").args(options).env("GIT_LITERAL_PATHSPECS", "1");
            git.input(nul_separated(paths_of(&others))).run()?;
        }
        Ok(work)
    }

    fn is_work(&self, path: &PathBuf) -> bool {
        let is_as_set_up = self.left_by_setup.get(path).is_some_and(|was| *was == self.stamp(path));
        !is_as_set_up && !self.included.contains(path)
    }

    pub(crate) fn staged_changes(&self, base: &str) -> Result<Vec<Change>, Error> {
        Ok(Diff::of(self.git("diff-index"), &["--cached", base, "--"])?.changes)
    }

    fn keep_index(&self, job: &str, base: &str) -> Result<String, Error> {
        let tree = self.git("write-tree").text()?;
        let mut git = self.git("commit-tree");
        for variable in IDENTITY {
            git = git.env(variable, "sidewire");
        }
        let commit = git.args([&tree, "-p", base, "-m", &format!("Saved work of {job}")]).text()?;
        Saved::of(&self.repository, job).keep(&commit)?;
        Ok(commit)
    }
}
