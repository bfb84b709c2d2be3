use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

use serde::Serialize;
use state_file::Name;

use super::wrapper::{Life, Remains};
use crate::claims::{EITHER, Places, Verdict};
use crate::{Claim, Criteria, Error, Session, Warning};

/// What is true of a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum State {
    /// It claims success, and the disk agrees.
    Done,
    /// It says that it failed.
    Failed,
    /// It claims success and the disk disagrees, or its signal cannot be read.
    Invalid,
    /// Its [`run`](Session::run) vanished without a signal.
    Dead,
    /// Its [`run`](Session::run) is alive, whatever any signal says.
    Running,
    /// It is expected, and there is no sign of it.
    Missing,
}

/// One worker, checked.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Worker {
    /// Its name.
    pub name: Name,
    /// What is true of it.
    pub state: State,
    /// The output that it claims.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The real size of that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// Why it is not done, in one line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What to do about that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<&'static str>,
    /// The whole error of a worker that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// When it signalled, or when its attempt started if it has not.
    #[serde(skip)]
    pub since: Option<SystemTime>,
    /// The device and inode of its output.
    #[serde(skip)]
    pub(super) output_id: Option<(u64, u64)>,
    #[serde(skip)]
    pub(super) looks_unfinished: bool,
    #[serde(skip)]
    pub(super) warnings: Vec<Warning>,
}

impl State {
    /// Whether the worker has ended, well or badly.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Running | Self::Missing)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Invalid => "invalid",
            Self::Dead => "dead",
            Self::Running => "running",
            Self::Missing => "missing",
        })
    }
}

impl Worker {
    fn new(name: Name) -> Self {
        Self {
            name,
            state: State::Done,
            path: None,
            size: None,
            reason: None,
            remedy: None,
            error: None,
            output_id: None,
            since: None,
            looks_unfinished: false,
            warnings: Vec::new(),
        }
    }

    fn is(self, state: State, reason: impl Into<String>, remedy: &'static str) -> Self {
        Self { state, reason: Some(reason.into()), remedy: Some(remedy), ..self }
    }

    fn died(mut self, remains: Remains) -> Self {
        let reason = "its run was killed before it could signal";
        self.since = Some(remains.written);
        match remains.group() {
            Some(id) => {
                let reason = format!("{reason}; process group {id} may survive");
                self.is(State::Dead, reason, "end that group, then run it again")
            }
            None => self.is(State::Dead, reason, "run it again"),
        }
    }
}

impl Session {
    /// Looks at one expected worker afresh.
    pub(crate) fn observe(
        &self,
        name: &Name,
        places: &Places,
        criteria: &Criteria,
    ) -> Result<Worker, Error> {
        let (wrapper, mut worker) = (self.wrapper(name), Worker::new(name.clone()));
        // The wrapper is looked at before and after, so that a signal which it wrote or set aside
        // meanwhile is not mistaken for none.
        let (life, claim) = loop {
            let life = wrapper.life()?;
            if let Life::Alive(since) = life {
                worker.since = since;
                return Ok(worker.is(State::Running, "its run is alive", "wait for it"));
            }
            let claim = self.claim(name, EITHER, places, true);
            // A whole run may fit between the two, and then it leaves nothing but its signal.
            let is_overtaken =
                || claim.is_none() && self.claim(name, EITHER, places, true).is_some();
            if wrapper.life()? == life && !is_overtaken() {
                break (life, claim);
            }
        };
        Ok(match (life, claim) {
            (Life::Dead(remains), None) => worker.died(remains),
            (Life::Dead(remains), Some(old)) if remains.supersedes(old.modified) => {
                worker.died(remains)
            }
            (_, Some(claim)) => self.verify(claim, criteria),
            (_, None) => worker.is(State::Missing, "no signal", "start it, or wait for it"),
        })
    }

    pub(super) fn verify(&self, mut claim: Claim, criteria: &Criteria) -> Worker {
        let mut worker = Worker::new(claim.name.clone());
        worker.path = claim.output.clone();
        worker.since = Some(claim.modified);
        worker.looks_unfinished = claim.looks_unfinished;
        worker.warnings = std::mem::take(&mut claim.warnings);
        match claim.verdict {
            Verdict::Completed => self.verify_output(worker, &claim, criteria),
            Verdict::Failed => {
                let reason = claim.error_line();
                worker.error = claim.error;
                worker.is(State::Failed, reason, "mend the cause, then run it again")
            }
            Verdict::Unreadable => {
                worker.warnings.clear();
                worker.is(State::Invalid, claim.error_line(), "remove that, then run it again")
            }
        }
    }

    fn verify_output(&self, mut worker: Worker, claim: &Claim, criteria: &Criteria) -> Worker {
        const RERUN: &str = "run it again";
        const RESIGNAL: &str = "check the output, then signal again";
        let Some(path) = worker.path.clone() else {
            let unverified = "claims success, and names no output";
            return if criteria.strict {
                worker.is(State::Invalid, unverified, RESIGNAL)
            } else {
                worker
            };
        };
        let Some(found) = self.stat_claimed(claim) else {
            return worker.is(
                State::Invalid,
                format!("claims {path}, which does not exist"),
                RERUN,
            );
        };
        let size = found.len();
        worker.size = Some(size);
        worker.output_id = Some((found.dev(), found.ino()));
        let (reason, remedy) = match claim.stated_size {
            _ if criteria.strict && claim.has_unclear_status => {
                ("its status is not a success".to_owned(), RESIGNAL)
            }
            _ if found.is_dir() => return worker,
            _ if size == 0 && !criteria.allow_empty => {
                (format!("claims {path}, which is empty"), RERUN)
            }
            Some(claimed) if claimed != size => {
                (format!("claims {claimed} bytes, {path} has {size}"), RESIGNAL)
            }
            None if criteria.strict => (format!("claims {path}, with no exact size"), RESIGNAL),
            _ => return worker,
        };
        worker.is(State::Invalid, reason, remedy)
    }
}
