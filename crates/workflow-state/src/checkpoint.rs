use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use locks::Guard;
use repo_context::Git;
use serde::{Deserialize, Serialize};
use state_file::{Reader, UnknownFields, printable};
use tmp_state::MutexGuard;

use crate::files::{DURABLE, check_size, lock_beside, lock_in_tmp, or_default};
use crate::{Error, Workflow, time};

const FILE_VARIABLE: &str = "CLAVAIN_CHECKPOINT_FILE";
const DECISIONS_KEPT: usize = 5;
const UNKNOWN_COMMIT: &str = "unknown";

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
pub struct Drift {
    /// The commit of the checkpoint.
    pub was: String,
    /// `HEAD`.
    pub now: String,
}

impl Step {
    /// A step with no plan and no decision.
    pub fn new(bead: impl Into<String>, phase: impl Into<String>, name: impl Into<String>) -> Self {
        Self {
            bead: bead.into(),
            phase: phase.into(),
            name: name.into(),
            plan: None,
            decision: None,
        }
    }
}

impl Workflow {
    /// `$CLAVAIN_CHECKPOINT_FILE`, else `checkpoint.json` in [`dir`](Self::dir).
    ///
    /// # Errors
    ///
    /// Those of `dir`.
    pub fn checkpoint_path(&self) -> Result<PathBuf, Error> {
        match self.env.path(FILE_VARIABLE) {
            Some(named) => Ok(self.working_dir.join(named)),
            None => Ok(self.dir()?.join("checkpoint.json")),
        }
    }

    /// The checkpoint, if there is one. Changes nothing and takes no lock.
    ///
    /// # Errors
    ///
    /// If it is damaged, or cannot be read.
    pub fn checkpoint(&self) -> Result<Option<Checkpoint>, Error> {
        read(&self.checkpoint_path()?)
    }

    /// Merges `step` into the checkpoint, and returns that. A new bead starts with no steps.
    ///
    /// # Errors
    ///
    /// If a part of the step is empty, or the checkpoint cannot be locked, read or written. A
    /// damaged checkpoint stays as it is.
    pub fn record_step(&self, step: &Step, now: SystemTime) -> Result<Checkpoint, Error> {
        for (text, what) in [(&step.bead, "bead"), (&step.phase, "phase"), (&step.name, "step")] {
            if text.trim().is_empty() {
                return Err(Error::value(text, format!("a {what} (is a variable unset?)")));
            }
        }
        let commit = head(self).unwrap_or_else(|_| UNKNOWN_COMMIT.to_owned());
        let path = self.checkpoint_path()?;
        let path = path.canonicalize().unwrap_or(path);
        let (_mutex, lock) = lock(self, &path)?;

        let mut checkpoint = read(&path)?.unwrap_or_default();
        checkpoint.merge(step);
        checkpoint.git_sha = commit;
        checkpoint.updated_at = time::iso(now);

        let text = format!("{checkpoint}\n");
        check_size(&path, text.as_bytes())?;
        DURABLE.fenced(lock.fence()).replace(&path, text.as_bytes())?;
        Ok(checkpoint)
    }

    /// Removes the checkpoint, damaged or not. Returns whether there was one.
    pub fn clear_checkpoint(&self) -> Result<bool, Error> {
        let path = self.checkpoint_path()?;
        if path.symlink_metadata().is_err_and(|cause| cause.kind() == std::io::ErrorKind::NotFound)
        {
            return Ok(false);
        }
        let (_mutex, lock) = lock(self, path.canonicalize().as_ref().unwrap_or(&path))?;
        // A link may be on another file system than the fence, and removing it loses no step.
        let fence = lock.fence().filter(|_| !path.is_symlink());
        Ok(DURABLE.fenced(fence).remove(&path)?)
    }

    /// How `HEAD` differs from the commit of `checkpoint`, if that has one. Runs `git`.
    ///
    /// # Errors
    ///
    /// If the checkpoint names a commit, and git cannot tell what `HEAD` is.
    pub fn drift(&self, checkpoint: &Checkpoint) -> Result<Option<Drift>, Error> {
        let was = checkpoint.git_sha.trim().to_ascii_lowercase();
        if was.is_empty() || was == UNKNOWN_COMMIT {
            return Ok(None);
        }
        let now = head(self)?;
        Ok(if now.starts_with(&was) { None } else { Some(Drift { was, now }) })
    }
}

fn read(path: &Path) -> Result<Option<Checkpoint>, Error> {
    let Some(file) = Reader::record().read(path)? else { return Ok(None) };
    let mut checkpoint: Checkpoint = file.json(path)?;
    checkpoint.unknown.restore(&file.text());
    Ok(Some(checkpoint))
}

fn head(workflow: &Workflow) -> Result<String, Error> {
    Ok(Git::new(&workflow.working_dir, "rev-parse").args(["--verify", "HEAD"]).text()?)
}

/// Takes our own lock beside `real_path`, and then the shell hooks' mutex. They name that after
/// the path as it was spelled, so all projects share it, and it is held for as short as can be.
fn lock(workflow: &Workflow, real_path: &Path) -> Result<(Option<MutexGuard>, Guard), Error> {
    let ours = lock_beside(real_path, workflow)?;
    let spelled = workflow.env.text(FILE_VARIABLE);
    let spelled = spelled.as_deref().unwrap_or(".clavain/checkpoint.json");
    let theirs = lock_in_tmp(&format!("checkpoint-lock-{}", spelled.replace('/', "-")), workflow)?;
    Ok((theirs, ours))
}

impl Checkpoint {
    fn merge(&mut self, step: &Step) {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        if !self.bead.is_empty() && self.bead != step.bead {
            self.plan_path.clear();
            self.completed_steps.clear();
            self.key_decisions.clear();
        }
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
        let was = printable(&self.was);
        let now = printable(&self.now);
        write!(f, "Code changed since checkpoint (was {was:.8}, now {now:.8})")
    }
}
