use std::fmt;
use std::time::SystemTime;

use serde::Serialize;
use state_file::Name;

use crate::Warning;

/// What is true of a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It says that it succeeded, and the disk agrees.
    Done,
    /// It says that it failed.
    Failed,
    /// It says that it succeeded and the disk disagrees, or its signal is unclear.
    Invalid,
    /// Its `run` vanished without a signal.
    Dead,
    /// Its `run` is alive, whatever any signal says.
    Running,
    /// It is expected, and there is no sign of it.
    Missing,
}

/// One worker, checked.
#[derive(Clone, Debug, Serialize)]
pub struct Worker {
    /// Its name.
    pub name: Name,
    /// What is true of it.
    pub state: State,
    /// The output that it names.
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
    /// The host that it runs on, or died on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// When it signalled, or when its attempt started if it has not.
    #[serde(skip)]
    pub since: Option<SystemTime>,
    /// The device and inode of its output.
    #[serde(skip)]
    pub(super) output_id: Option<(u64, u64)>,
    #[serde(skip)]
    pub(super) has_fail_file: bool,
    #[serde(skip)]
    pub(crate) looks_unfinished: bool,
    #[serde(skip)]
    pub(crate) warnings: Vec<Warning>,
}

impl State {
    /// Whether the worker has ended, well or badly.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Running | Self::Missing)
    }

    /// Whether the worker has ended badly.
    pub fn is_bad(self) -> bool {
        self.is_final() && self != Self::Done
    }

    /// Whether the worker has no signal and no live process.
    pub(crate) fn is_absent(self) -> bool {
        matches!(self, Self::Missing | Self::Dead)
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
    /// What is amiss with its signal. In a [`Status`](crate::Status) these are among its own.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    pub(super) fn new(name: Name) -> Self {
        Self {
            name,
            state: State::Done,
            path: None,
            size: None,
            reason: None,
            remedy: None,
            error: None,
            host: None,
            output_id: None,
            since: None,
            has_fail_file: false,
            looks_unfinished: false,
            warnings: Vec::new(),
        }
    }

    pub(super) fn signal_ending(&self) -> &'static str {
        if self.has_fail_file { ".fail" } else { ".done" }
    }

    pub(super) fn with_state(
        self,
        state: State,
        reason: impl Into<String>,
        remedy: &'static str,
    ) -> Self {
        Self { state, reason: Some(reason.into()), remedy: Some(remedy), ..self }
    }
}
