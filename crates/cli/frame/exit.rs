use std::fmt::Display;

pub(crate) type Outcome = Result<Exit, Failure>;

/// How a command ends. There is no 2, which Claude Code takes from a hook as "block".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Yes,
    /// An ordinary no: taken, throttled, not found.
    No,
    /// Bad usage, bad input or an I/O error.
    Failed,
    TimedOut,
    /// That of a wrapped command.
    Status(u8),
}

/// Why a command stopped early.
#[derive(Debug)]
pub(crate) enum Failure {
    Told { exit: Exit, message: String },
    Usage(clap::Error),
    ClosedPipe,
}

/// A library's error, which `?` turns into a [`Failure`].
pub(crate) trait Cause: Display {
    fn exit(&self) -> Exit {
        Exit::Failed
    }
}

impl Exit {
    pub(crate) fn yes_if(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }

    pub(super) fn code(self) -> u8 {
        match self {
            Self::Yes => 0,
            Self::No => 1,
            Self::Failed => 3,
            Self::TimedOut => 124,
            Self::Status(code) => code,
        }
    }
}

impl Failure {
    /// Ends with `exit`, and `message` on stderr.
    pub(crate) fn with(exit: Exit, message: impl Display) -> Self {
        Self::Told { exit, message: message.to_string() }
    }

    /// The command could not be done.
    pub(crate) fn new(message: impl Display) -> Self {
        Self::with(Exit::Failed, message)
    }

    pub(super) fn exit(&self) -> Exit {
        match self {
            Self::Told { exit, .. } => *exit,
            Self::Usage(_) => Exit::Failed,
            Self::ClosedPipe => Exit::Yes,
        }
    }
}

impl<E: Cause> From<E> for Failure {
    fn from(cause: E) -> Self {
        Self::with(cause.exit(), cause)
    }
}

impl Cause for state_file::Error {}

impl Cause for child_run::Error {}

impl Cause for locks::Error {
    fn exit(&self) -> Exit {
        if matches!(self, Self::Timeout { .. }) { Exit::TimedOut } else { Exit::Failed }
    }
}
