use std::path::PathBuf;
use std::time::Duration;

use state_file::Name;

use super::bd::Bd;
use crate::{Error, Workflow};

/// One piece of work, and the places that keep its [`Phase`](super::Phase).
///
/// ```
/// use std::time::SystemTime;
/// use workflow_state::{Env, Gate, Outcome, Phase, Workflow};
///
/// let dir = tempfile::tempdir()?;
/// let env = Env::from_iter([("HOME", dir.path()), ("SIDEWIRE_TMP", dir.path())]);
/// let workflow = Workflow::from_env(&env, dir.path()).with_session("s1".parse()?);
/// let (bead, now) = (workflow.bead("iv-1")?, SystemTime::now());
///
/// assert_eq!(bead.set_phase(Phase::Done, "", Gate::Enforce, now)?.outcome, Outcome::Blocked);
/// assert_ne!(bead.set_phase(Phase::Planned, "", Gate::Enforce, now)?.outcome, Outcome::Blocked);
/// assert_eq!(bead.phase(now)?.phase(), Some(Phase::Planned));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Bead<'a> {
    pub(super) workflow: &'a Workflow,
    pub(super) id: Name,
    artifact: Option<PathBuf>,
    bd_timeout: Duration,
}

impl Workflow {
    /// The bead of this id. Touches nothing.
    ///
    /// # Errors
    ///
    /// If the id is empty, starts with `-`, or could not be a file's name.
    pub fn bead(&self, id: &str) -> Result<Bead<'_>, Error> {
        if id.starts_with('-') {
            return Err(Error::value(id, "a bead id: bd would take it for an option"));
        }
        let bd_timeout = Duration::from_secs(5);
        Ok(Bead { workflow: self, id: Name::parse(id)?, artifact: None, bd_timeout })
    }
}

impl Bead<'_> {
    /// Keeps the phase in this Markdown file too, if it is under `docs/brainstorms` or `docs/plans`.
    pub fn artifact(mut self, path: impl Into<PathBuf>) -> Self {
        self.artifact = Some(path.into());
        self
    }

    /// The time that each call of `bd` gets. The default is five seconds.
    pub fn bd_timeout(mut self, limit: Duration) -> Self {
        self.bd_timeout = limit;
        self
    }

    pub(super) fn bd(&self) -> Bd<'_> {
        Bd { workflow: self.workflow, bead: &self.id, time_limit: self.bd_timeout }
    }

    pub(super) fn artifact_path(&self) -> Option<PathBuf> {
        Some(self.workflow.working_dir.join(self.artifact.as_ref()?))
    }

    /// The artifact as the caller named it, or empty text.
    pub(super) fn artifact_name(&self) -> String {
        self.artifact.as_ref().map(|path| path.display().to_string()).unwrap_or_default()
    }
}
