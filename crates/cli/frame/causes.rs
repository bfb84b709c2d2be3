//! The exit status of each library's errors, so that `?` turns them into a [`Failure`].

use std::fmt::Display;

use state_file::ErrorKind;

use super::{Exit, Failure};

/// A library's error.
pub(crate) trait Cause: Display {
    fn exit(&self) -> Exit {
        Exit::Failed
    }
}

impl<E: Cause> From<E> for Failure {
    fn from(cause: E) -> Self {
        Self::with(cause.exit(), cause)
    }
}

impl Cause for agent_hooks::Error {}
impl Cause for child_run::Error {}
impl Cause for interband::Error {}
impl Cause for state_file::Error {}

impl Cause for deck_monitor::Error {
    fn exit(&self) -> Exit {
        timed_out_if(self.is_timeout())
    }
}

impl Cause for locks::Error {
    fn exit(&self) -> Exit {
        timed_out_if(self.is_timeout())
    }
}

impl Cause for repo_context::Error {
    fn exit(&self) -> Exit {
        self.kind().into()
    }
}

impl Cause for signal_writer::Error {
    fn exit(&self) -> Exit {
        timed_out_if(self.is_timeout())
    }
}

impl Cause for swarm_verify::Error {
    fn exit(&self) -> Exit {
        self.kind().into()
    }
}

impl Cause for team_store::Error {
    fn exit(&self) -> Exit {
        match self {
            Self::Refused(_) => Exit::No,
            _ => timed_out_if(self.is_timeout()),
        }
    }
}

impl Cause for tmp_state::Error {
    fn exit(&self) -> Exit {
        timed_out_if(self.is_timeout())
    }
}

impl Cause for workflow_state::Error {
    fn exit(&self) -> Exit {
        timed_out_if(self.is_timeout())
    }
}

impl From<ErrorKind> for Exit {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Refusal => Self::No,
            ErrorKind::Timeout => Self::TimedOut,
            _ => Self::Failed,
        }
    }
}

fn timed_out_if(is_timeout: bool) -> Exit {
    if is_timeout { Exit::TimedOut } else { Exit::Failed }
}
