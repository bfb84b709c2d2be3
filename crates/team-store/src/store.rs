use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use agents::Agents;
use liveness::Life;
use repo_context::{Obstacle, Repo};
use state_file::Env;

use crate::locking::Limits;
use crate::place::Place;
use crate::warnings::Warnings;
use crate::{Error, Timestamp};

/// A directory of teams. It need not exist until the first is created.
#[derive(Clone, Debug)]
pub struct Store {
    pub(crate) place: Place,
    pub(crate) limits: Limits,
    pub(crate) warnings: Option<Warnings>,
    /// The agents of the project that the store was found from.
    names: Option<Arc<Agents>>,
    /// The variables of the caller that it was found for.
    pub(crate) env: Env,
    clock: fn() -> SystemTime,
}

impl Store {
    /// The store in `root`. It belongs to no project, and so cannot tell whether an agent has gone.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        let limits = Limits::default();
        Self {
            place: Place::Named(root.into()),
            limits,
            warnings: None,
            names: None,
            env: Env::empty(),
            clock: SystemTime::now,
        }
    }

    /// `$OPENCODE_TEAMS_DIR`, else the store of `$OPENCODE_PROJECT_ROOT` or of the project. That is
    /// in the project's state folder, and `.opencode/opencode-teams` is a link to it. The worktrees
    /// of a repository share one store, unless one has its own already.
    ///
    /// This moves a store that an earlier release made, and restores a link that has gone.
    ///
    /// # Errors
    /// If an outage hides where the store may be, or the worktree has lost its repository.
    pub fn of_repo(env: &Env, repo: &Repo) -> Result<Self, Error> {
        let place = Place::find(env, repo)?;
        Ok(Self { place, names: Some(Arc::new(Agents::of(repo))), ..Self::at("") })
    }

    /// Why the store is still in the worktree, where git can remove it, if it is.
    pub fn obstacle(&self) -> Option<&Obstacle> {
        match &self.place {
            Place::InProject(_, obstacle) => obstacle.as_ref(),
            Place::Named(_) => None,
        }
    }

    /// A second store, which another program has started at `.opencode/opencode-teams` while the
    /// link was missing. It is not used.
    pub fn rival(&self) -> Option<&Path> {
        match &self.place {
            Place::InProject(dir, _) => dir.left_in_worktree().filter(|left| *left != dir.path()),
            Place::Named(_) => None,
        }
    }

    /// Moves the store into the project's state folder even if opencode-teams made it. Any other
    /// [obstacle](Self::obstacle) leaves it where it is.
    #[must_use]
    pub fn adopted(mut self) -> Self {
        if let Place::InProject(dir, Some(Obstacle::MadeElsewhere)) = self.place {
            self.place = Place::moved(*dir);
        }
        self
    }

    /// Sets how long to wait for each lock. By default a wait with a deadline keeps to that, and any
    /// other call gives up after ten seconds in which those ahead of it have changed nothing.
    #[must_use]
    pub fn lock_timeout(mut self, limit: Duration) -> Self {
        self.limits.each_lock = Some(limit);
        self
    }

    /// Sets where the warnings of every call go. By default nobody hears of them.
    #[must_use]
    pub(crate) fn warn_to(self, warnings: &Warnings) -> Self {
        Self { warnings: Some(warnings.clone()), ..self }
    }

    /// Sets where stored times come from. The default is the system's clock.
    #[must_use]
    pub fn with_clock(self, clock: fn() -> SystemTime) -> Self {
        Self { clock, ..self }
    }

    /// The directory.
    pub fn root(&self) -> &Path {
        self.place.root()
    }

    /// The variables of the caller, if the store came from a [`Scope`](crate::Scope).
    pub fn env(&self) -> &Env {
        &self.env
    }

    /// Where its warnings go, if anyone hears of them.
    pub fn warnings(&self) -> Option<&Warnings> {
        self.warnings.as_ref()
    }

    /// The time to store.
    pub fn now(&self) -> Timestamp {
        (self.clock)().into()
    }

    /// Whether the session of the agent with this name goes on.
    pub fn life_of(&self, agent: &str) -> Life {
        self.names.as_ref().map_or(Life::Unknown, |names| names.life(agent))
    }

    /// Whether the agent with this name runs a job of `task work` or `swarm map`.
    pub fn is_job(&self, agent: &str) -> bool {
        self.names.as_ref().is_some_and(|names| names.is_job(agent))
    }

    /// Keeps a sentence for [`Scope::take_warnings`](crate::Scope::take_warnings).
    pub fn warn(&self, warning: impl Display) {
        self.warn_each([warning]);
    }

    /// As [`warn`](Self::warn), for several.
    pub fn warn_each(&self, each: impl IntoIterator<Item = impl Display>) {
        if let Some(warnings) = &self.warnings {
            each.into_iter().for_each(|warning| warnings.add(warning));
        }
    }
}
