use std::fmt::Display;
use std::time::Duration;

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
    Message { exit: Exit, message: String },
    Usage(clap::Error),
    ClosedPipe,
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
        Self::Message { exit, message: message.to_string() }
    }

    /// The command could not be done.
    pub(crate) fn new(message: impl Display) -> Self {
        Self::with(Exit::Failed, message)
    }

    /// A wait for `awaited` ran out.
    pub(crate) fn timed_out(limit: Duration, awaited: impl Display) -> Self {
        let limit = humantime::format_duration(limit);
        Self::with(Exit::TimedOut, format_args!("timed out after {limit}, waiting for {awaited}"))
    }

    pub(super) fn exit(&self) -> Exit {
        match self {
            Self::Message { exit, .. } => *exit,
            Self::Usage(_) => Exit::Failed,
            Self::ClosedPipe => Exit::Yes,
        }
    }
}
