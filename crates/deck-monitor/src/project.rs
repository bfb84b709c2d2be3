use std::path::{Path, PathBuf};

use agents::Agents;
use liveness::LifeLock;
use repo_context::{Obstacle, Repo, StoreDir, StoreNames};
use state_file::{Env, Name, Writer};

use crate::Error;

const NAMES: StoreNames = StoreNames { known: ".booth/sidewire", in_state_dir: "decks" };

/// For the rest of `.booth`, which people and agents edit.
pub(crate) const SHARED: Writer = Writer::synced().create_parents(0o777);

/// A directory that has decks. Their reports are in its `.booth`. The list of them and their alerts
/// are in the project's state folder, to which `.booth/sidewire` is a link.
///
/// Each call that can fail does so if one of those files is damaged, was written by a later release,
/// or cannot be read or written.
#[derive(Clone, Debug)]
pub struct Project {
    dir: StoreDir,
    obstacle: Option<Obstacle>,
    pub(crate) repo: Repo,
    pub(crate) agents: Agents,
    pub(crate) env: Env,
}

impl Project {
    /// The nearest directory of the repository that has had decks, else the nearest with `.booth`
    /// or `.git`. A linked worktree that has no decks of its own uses those of the main one.
    ///
    /// # Errors
    ///
    /// If an outage hides where the decks may be.
    pub fn of_repo(env: &Env, repo: &Repo) -> Result<Self, Error> {
        let own = match repo.nearest_store(NAMES)? {
            Some(with_decks) => with_decks,
            None => repo.nearest(&[".booth", ".git"])?.unwrap_or(repo.working_dir()),
        };
        let mut dir = repo.store_dir(NAMES, own)?;
        let obstacle = dir.move_to_state_dir().err();
        // Only other programs need the link, so a caller that may not write does without it.
        let _ = dir.link();
        Ok(Self { dir, obstacle, repo: repo.clone(), agents: Agents::of(repo), env: env.clone() })
    }

    /// The project's directory.
    pub fn root(&self) -> &Path {
        self.dir.base()
    }

    /// The directory of our own files, which may not exist yet. Something in it changes whenever
    /// there is a new text to [take](Self::take_text).
    pub fn own_dir(&self) -> PathBuf {
        self.dir.path().to_owned()
    }

    /// Why our own files are still in the worktree, where git can remove them, if they are.
    pub fn obstacle(&self) -> Option<&Obstacle> {
        self.obstacle.as_ref()
    }

    /// Whether a daemon is running. Creates nothing, and never keeps one from starting.
    pub fn has_daemon(&self) -> Result<bool, Error> {
        Ok(LifeLock::at(self.daemon_lock()).is_held()?)
    }

    pub(crate) fn create_own_dir(&self) -> Result<(), Error> {
        self.dir.create()?;
        Ok(self.dir.link()?)
    }

    pub(crate) fn own_file(&self, name: &str) -> PathBuf {
        self.own_dir().join(name)
    }

    pub(crate) fn roster(&self) -> PathBuf {
        self.own_file("decks.json")
    }

    pub(crate) fn daemon_lock(&self) -> PathBuf {
        self.own_file("daemon.lock")
    }

    pub(crate) fn check_instructions(&self) -> PathBuf {
        self.root().join(".booth/check.md")
    }

    pub(crate) fn report(&self, deck: &Name) -> PathBuf {
        self.root().join(report_in_project(deck))
    }
}

pub(crate) fn report_in_project(deck: &Name) -> String {
    format!(".booth/reports/{deck}.md")
}
