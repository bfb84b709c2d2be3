//! What the slots of one run share.

use std::sync::{Mutex, OnceLock, PoisonError};

use until::{Cancel, Subscription, Until};

use crate::pace::Pace;
use crate::{Halt, Runner};

pub(crate) struct RunState<'a> {
    pub(crate) runner: &'a Runner,
    /// Names the run in its records.
    pub(crate) id: String,
    pub(crate) pace: Pace,
    /// Stops every command.
    pub(crate) cancel: &'a Cancel,
    /// Lets the attempts under way finish, and starts no more. A cancel implies this.
    closed: Cancel,
    _closes_on_cancel: Subscription,
    halt: OnceLock<Halt>,
    warnings: Mutex<Vec<String>>,
}

impl<'a> RunState<'a> {
    pub(crate) fn new(runner: &'a Runner, cancel: &'a Cancel) -> Self {
        let closed = Cancel::new();
        let to_close = closed.clone();
        Self {
            runner,
            id: random_id(),
            pace: Pace::new(runner.backoff),
            cancel,
            closed,
            _closes_on_cancel: cancel.on_cancel(move || to_close.cancel()),
            halt: OnceLock::new(),
            warnings: Mutex::default(),
        }
    }

    /// For a wait that has no point once no more attempts are started.
    pub(crate) fn until_closed(&self) -> Until {
        Until::forever().or_cancelled(&self.closed)
    }

    pub(crate) fn may_start(&self) -> bool {
        self.close_if_orphaned();
        !self.closed.is_cancelled()
    }

    pub(crate) fn close_if_orphaned(&self) {
        let launcher = self.runner.launcher.as_ref();
        if launcher.is_some_and(|launcher| launcher.pid() != std::os::unix::process::parent_id()) {
            self.closed.cancel();
        }
    }

    /// Closes the run. The first reason is the one that it ends with.
    pub(crate) fn halt(&self, halt: Halt) {
        let _ = self.halt.set(halt);
        self.closed.cancel();
    }

    pub(crate) fn result(&self) -> Result<(), Halt> {
        self.halt.get().cloned().map_or(Ok(()), Err)
    }

    pub(crate) fn warn(&self, warning: impl ToString) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning.to_string());
    }

    pub(crate) fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

pub(crate) fn random_id() -> String {
    format!("{:012x}", fastrand::u64(..1 << 48))
}
