//! The swarms of a project.

mod clean;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use repo_context::Repo;
use serde::Serialize;
use state_file::{Env, list_dir, probe};

pub use self::clean::Cleaned;
use crate::{Counts, Criteria, Session, Warning};

/// Where orchestrators keep their swarms, within a project.
const PARENTS: [&str; 2] = ["tmp/swarm", "tmp/mux"];

/// The swarms in `tmp/swarm` and `tmp/mux`, of the working directory and of the top of every
/// worktree of its repository.
#[derive(Clone, Debug)]
pub struct Sessions {
    env: Env,
    working_dir: PathBuf,
    /// The folders that are ours to clean: our worktree's, or where it has none the main one's.
    parents: Vec<PathBuf>,
    worktrees: Vec<PathBuf>,
}

/// What [`Sessions::list`] found.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SessionList {
    /// The one that changed last comes first.
    pub sessions: Vec<Listed>,
    /// What could not be read.
    pub warnings: Vec<Warning>,
}

/// One swarm in a list.
#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    /// Its directory, as it would be typed in the working directory.
    pub dir: String,
    /// Whether every worker is done.
    pub complete: bool,
    /// Its workers by state.
    pub counts: Counts,
    /// How long ago a worker last started or signalled, if any has.
    pub age_secs: Option<u64>,
}

impl Sessions {
    /// Those that are seen from the repository's working directory.
    pub fn of(env: &Env, repo: &Repo) -> Self {
        let (top, here) = (repo.worktree(), repo.working_dir());
        let mut parents = Vec::new();
        for parent in PARENTS {
            // No swarm is made from here, so in an outage the nearer folder will do.
            let base = |own: &Path| repo.store_base(parent, own).unwrap_or_else(|_| own.to_owned());
            let shared = base(top);
            // The folder of the main worktree that corresponds to ours, if we use that worktree's.
            let counterpart = (shared != top).then(|| base(here));
            let bases = [shared, here.to_owned()].into_iter().chain(counterpart);
            parents.extend(bases.map(|base| base.join(parent)));
        }
        parents.sort();
        parents.dedup();
        Self {
            env: env.clone(),
            working_dir: here.to_owned(),
            parents,
            worktrees: repo.worktrees(),
        }
    }

    /// Each swarm once, and an error for each folder that cannot be searched.
    pub fn find(&self) -> Vec<Result<Session, state_file::Error>> {
        self.find_with(&self.worktrees)
    }

    /// Our own swarms, and those at the top of `worktrees`.
    fn find_with(&self, worktrees: &[PathBuf]) -> Vec<Result<Session, state_file::Error>> {
        let ours = self.parents.iter().map(|parent| (parent.clone(), &self.working_dir));
        // Another worktree's swarm is judged as it would be there, and not by our files.
        let theirs = worktrees.iter().flat_map(|top| PARENTS.map(|parent| (top.join(parent), top)));
        let mut sessions = Vec::new();
        let mut errors = Vec::new();
        for (parent, asked_in) in ours.chain(theirs.filter(|(dir, _)| !self.parents.contains(dir)))
        {
            let entries = list_dir(&parent).map_err(|error| errors.push(Err(error)));
            let dirs = entries.into_iter().flatten().map(|entry| entry.path());
            let dirs = dirs.filter(|dir| !clean::is_being_removed(dir));
            for session in dirs.map(|dir| Session::from_env(&self.env, asked_in, dir)) {
                match probe(session.signals_dir()) {
                    Ok(Some(found)) if found.is_dir() => sessions.push(session),
                    Ok(_) => {}
                    Err(outage) => errors.push(Err(outage)),
                }
            }
        }
        let identity = |it: &Session| it.dir().canonicalize().unwrap_or(it.dir().into());
        sessions.sort_by_cached_key(|session| (identity(session), session.dir().is_symlink()));
        sessions.dedup_by_key(|session| identity(session));
        sessions.into_iter().map(Ok).chain(errors).collect()
    }

    /// The counts of each swarm. One that cannot be read is a warning.
    pub fn list(&self, now: SystemTime) -> SessionList {
        let mut list = SessionList::default();
        for session in self.find() {
            let status = |session: Session| Ok((session.status(&Criteria::default())?, session));
            match session.map_err(crate::Error::from).and_then(status) {
                Ok((status, session)) => {
                    let latest = status.workers.iter().filter_map(|worker| worker.since).max();
                    list.sessions.push(Listed {
                        dir: self.shown(session.dir()),
                        complete: status.complete,
                        counts: status.counts,
                        age_secs: latest
                            .map(|at| now.duration_since(at).unwrap_or_default().as_secs()),
                    });
                }
                Err(error) => list.warnings.push(Warning(error.to_string())),
            }
        }
        list.sessions.sort_by_key(|session| session.age_secs);
        list
    }

    fn shown(&self, dir: &Path) -> String {
        dir.strip_prefix(&self.working_dir).unwrap_or(dir).display().to_string()
    }
}
