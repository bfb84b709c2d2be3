use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use state_file::{Reader, UnknownFields, printable};
use tmp_state::MutexGuard;

use crate::workflow::{DURABLE, check_size, or_default};
use crate::{Error, Workflow, time};

const FILE_VARIABLE: &str = "CLAVAIN_CHECKPOINT_FILE";
const DECISIONS_KEPT: usize = 5;
const UNKNOWN_COMMIT: &str = "unknown";
const GIT_TIME_LIMIT: Duration = Duration::from_secs(5);

/// How far a piece of work has come. It displays as its file does: JSON, indented by two.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, expecting = "an object")]
pub struct Checkpoint {
    /// The piece of work.
    #[serde(deserialize_with = "or_default")]
    pub bead: String,
    /// Its phase, in the writer's words.
    #[serde(deserialize_with = "or_default")]
    pub phase: String,
    /// Its plan, or empty text.
    #[serde(deserialize_with = "or_default")]
    pub plan_path: String,
    /// `HEAD` at the last write, or `unknown`.
    #[serde(deserialize_with = "or_default")]
    pub git_sha: String,
    /// The time of the last write, in RFC 3339.
    #[serde(deserialize_with = "or_default")]
    pub updated_at: String,
    /// Each step once, in order of completion.
    #[serde(deserialize_with = "or_default")]
    pub completed_steps: Vec<String>,
    /// The newest five decisions, oldest first.
    #[serde(deserialize_with = "or_default")]
    pub key_decisions: Vec<String>,
    #[serde(flatten)]
    unknown: UnknownFields,
}

/// A completed step, to be merged into the [`Checkpoint`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The piece of work.
    pub bead: String,
    /// Its phase now.
    pub phase: String,
    /// What was completed.
    pub name: String,
    /// Its plan. Without one, the checkpoint keeps the plan that it has.
    pub plan: Option<String>,
    /// A decision to remember.
    pub decision: Option<String>,
}

/// The code has moved on since a checkpoint. It displays as the shell hooks' warning does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Drift {
    /// The commit of the checkpoint.
    pub was: String,
    /// `HEAD`.
    pub now: String,
}

impl Step {
    /// A step with no plan and no decision.
    pub fn new(bead: impl Into<String>, phase: impl Into<String>, name: impl Into<String>) -> Self {
        let (bead, phase, name) = (bead.into(), phase.into(), name.into());
        Self { bead, phase, name, plan: None, decision: None }
    }
}

impl Workflow {
    /// `$CLAVAIN_CHECKPOINT_FILE`, else `checkpoint.json` in [`dir`](Self::dir).
    pub fn checkpoint_path(&self) -> PathBuf {
        let named = self.env.path(FILE_VARIABLE).map(|path| self.working_dir.join(path));
        named.unwrap_or_else(|| self.dir().join("checkpoint.json"))
    }

    /// The checkpoint, if there is one. Changes nothing and takes no lock.
    pub fn checkpoint(&self) -> Result<Option<Checkpoint>, Error> {
        let path = self.checkpoint_path();
        let Some(file) = Reader::record().read(&path)? else { return Ok(None) };
        let mut checkpoint: Checkpoint = file.json(&path)?;
        checkpoint.unknown.restore(&file.text());
        Ok(Some(checkpoint))
    }

    /// Merges `step` into the checkpoint and returns the result. A damaged checkpoint is an error,
    /// and stays as it is.
    pub fn write_checkpoint(&self, step: &Step, now: SystemTime) -> Result<Checkpoint, Error> {
        for (text, what) in [(&step.bead, "bead"), (&step.phase, "phase"), (&step.name, "step")] {
            if text.trim().is_empty() {
                return Err(Error::value(text, format!("a {what} (is a variable unset?)")));
            }
        }
        let head = self.head();
        let _turn = self.lock_checkpoint()?;

        let mut checkpoint = self.checkpoint()?.unwrap_or_default();
        checkpoint.merge(step);
        checkpoint.git_sha = head.unwrap_or_else(|| UNKNOWN_COMMIT.to_owned());
        checkpoint.updated_at = time::iso(now);

        let (path, text) = (self.checkpoint_path(), format!("{checkpoint}\n"));
        check_size(&path, text.as_bytes())?;
        DURABLE.edit(&path, text.as_bytes())?;
        Ok(checkpoint)
    }

    /// Removes the checkpoint, damaged or not. Returns whether there was one.
    pub fn clear_checkpoint(&self) -> Result<bool, Error> {
        let _turn = self.lock_checkpoint()?;
        Ok(DURABLE.remove(&self.checkpoint_path())?)
    }

    /// How `HEAD` differs from the commit of `checkpoint`, if both are known. Runs `git`.
    pub fn drift(&self, checkpoint: &Checkpoint) -> Option<Drift> {
        let was = checkpoint.git_sha.trim().to_ascii_lowercase();
        if was.is_empty() || was == UNKNOWN_COMMIT {
            return None;
        }
        self.head().filter(|now| !now.starts_with(&was)).map(|now| Drift { was, now })
    }

    fn head(&self) -> Option<String> {
        self.ask("git", &["rev-parse", "--verify", "--quiet", "HEAD"], GIT_TIME_LIMIT).ok()?
    }

    /// The shell names its lock after the path as it was spelled, not as it resolves.
    fn lock_checkpoint(&self) -> Result<MutexGuard, Error> {
        let spelled = self.env.text(FILE_VARIABLE);
        let spelled = spelled.as_deref().unwrap_or(".clavain/checkpoint.json");
        self.lock(&format!("checkpoint-lock-{}", spelled.replace('/', "-")))
    }
}

impl Checkpoint {
    fn merge(&mut self, step: &Step) {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        self.bead.clone_from(&step.bead);
        self.phase.clone_from(&step.phase);
        if let Some(plan) = given(&step.plan) {
            self.plan_path = plan;
        }

        let mut seen = HashSet::new();
        self.completed_steps.push(step.name.clone());
        self.completed_steps.retain(|name| seen.insert(name.clone()));

        if let Some(decision) = given(&step.decision) {
            self.key_decisions.retain(|earlier| *earlier != decision);
            self.key_decisions.push(decision);
        }
        self.key_decisions.drain(..self.key_decisions.len().saturating_sub(DECISIONS_KEPT));
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string_pretty(self).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (was, now) = (printable(&self.was), printable(&self.now));
        write!(f, "Code changed since checkpoint (was {was:.8}, now {now:.8})")
    }
}
