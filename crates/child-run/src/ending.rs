use std::fmt;

use crate::Interrupt;

/// What a run left behind.
#[derive(Debug)]
pub struct Finished {
    /// How the program ended.
    pub ending: Ending,
    /// Its output, under [`Run::capture_stdout`](crate::Run::capture_stdout).
    pub stdout: Vec<u8>,
    /// The end of its stderr, under [`Run::capture_stderr`](crate::Run::capture_stderr).
    pub stderr_tail: Vec<u8>,
    /// The last SIGINT or SIGTERM that asked the caller to stop meanwhile.
    pub interrupt: Option<Interrupt>,
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With this exit status.
    Exited(u8),
    /// By this Unix signal.
    Signalled(i32),
    /// At its time limit.
    TimedOut,
    /// Because the caller [cancelled](crate::Run::cancel_on) it.
    Cancelled,
    /// Because it was stopped for using the terminal, which its own process group may not.
    WantedTerminal,
}

impl Ending {
    /// Whether it exited with status 0.
    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }

    /// The status that a wrapper should exit with: the program's own, 128 plus the number of the
    /// Unix signal as in a shell, or 124 as with `timeout(1)`. A cancelled program counts as
    /// killed by SIGTERM.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Exited(code) => code,
            Self::Signalled(signal) => 128 | signal as u8,
            Self::TimedOut => 124,
            Self::Cancelled | Self::WantedTerminal => 143,
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exited(code) => write!(f, "exit status {code}"),
            Self::Signalled(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => write!(f, "killed by {name}"),
                None => write!(f, "killed by Unix signal {signal}"),
            },
            Self::TimedOut => f.write_str("timed out"),
            Self::Cancelled => f.write_str("cancelled"),
            Self::WantedTerminal => f.write_str(
                "stopped: it asked on the terminal, as for a password, and a job has no terminal",
            ),
        }
    }
}
