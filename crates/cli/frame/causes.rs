//! The exit status of each library's errors, so that `?` turns them into a [`Failure`].

use std::fmt::Display;

use state_file::ErrorKind;

use super::{Exit, Failure};

/// A library's error. The library says what kind it is, so that every front end agrees.
pub(crate) trait Cause: Display {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Failure
    }
}

impl<E: Cause> From<E> for Failure {
    fn from(cause: E) -> Self {
        let exit = match cause.kind() {
            ErrorKind::Refusal => Exit::No,
            ErrorKind::Timeout => Exit::TimedOut,
            _ => Exit::Failed,
        };
        Self::with(exit, cause)
    }
}

impl Cause for child_run::Error {}
impl Cause for state_file::Error {}

impl Cause for locks::Error {
    fn kind(&self) -> ErrorKind {
        if self.is_timeout() { ErrorKind::Timeout } else { ErrorKind::Failure }
    }
}

macro_rules! causes_with_a_kind {
    ($($library:ident),+) => {$(
        impl Cause for $library::Error {
            fn kind(&self) -> ErrorKind {
                $library::Error::kind(self)
            }
        }
    )+};
}

causes_with_a_kind!(
    agent_formats,
    agent_setup,
    agents,
    deck_monitor,
    hook_handler,
    interband,
    reservations,
    signal_writer,
    swarm_map,
    swarm_verify,
    task_board,
    team_mail,
    task_work,
    team_store,
    tmp_state,
    workflow_state
);
