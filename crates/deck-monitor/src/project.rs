use std::path::{Path, PathBuf};

use agents::Agents;
use liveness::LifeLock;
use repo_context::Repo;
use state_file::{Env, Name, Writer, create_private_dir};

use crate::Error;

const OWN_DIR: &str = ".booth/sidewire";

/// For the rest of `.booth`, which people and agents edit.
pub(crate) const SHARED: Writer = Writer::synced().create_parents(0o777);

/// The directory whose `.booth` holds the decks, their reports and the alerts.
///
/// Each call that can fail does so if one of those files is damaged, was written by a later release,
/// or cannot be read or written.
#[derive(Clone, Debug)]
pub struct Project {
    root: PathBuf,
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
        let own = match repo.nearest(&[OWN_DIR])? {
            Some(with_decks) => with_decks,
            None => repo.nearest(&[".booth", ".git"])?.unwrap_or(repo.working_dir()),
        };
        let root = repo.store_base(OWN_DIR, own)?;
        Ok(Self { root, repo: repo.clone(), agents: Agents::of(repo), env: env.clone() })
    }

    /// The project's directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The directory of our own files, which may not exist yet. Something in it changes whenever
    /// there is a new text to [take](Self::take_text).
    pub fn own_dir(&self) -> PathBuf {
        self.root.join(OWN_DIR)
    }

    /// Whether a daemon is running. Creates nothing, and never keeps one from starting.
    pub fn has_daemon(&self) -> Result<bool, Error> {
        Ok(LifeLock::at(self.daemon_lock()).is_held()?)
    }

    /// Makes `.booth`, which is the user's, and in it our own folder, which git and other users
    /// are kept out of.
    pub(crate) fn create_own_dir(&self) -> Result<(), Error> {
        SHARED.create_dir(&self.root.join(".booth"))?;
        Ok(create_private_dir(&self.own_dir())?)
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
        self.root.join(".booth/check.md")
    }

    pub(crate) fn report(&self, deck: &Name) -> PathBuf {
        self.root.join(report_in_project(deck))
    }
}

pub(crate) fn report_in_project(deck: &Name) -> String {
    format!(".booth/reports/{deck}.md")
}
