//! Turning the signals that ask a program to stop into a [`Cancel`].

use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use until::Cancel;

use crate::frame::{Exit, Failure};

/// Catches SIGINT, SIGTERM and SIGHUP for the rest of the process's life. Under `nohup`, SIGHUP
/// stays ignored.
pub(crate) struct StopSignals {
    /// Cancelled by the first of them.
    pub(crate) cancel: Cancel,
    first: Arc<OnceLock<i32>>,
}

impl StopSignals {
    pub(crate) fn install() -> Result<Self, Failure> {
        let failed = |cause| Failure::new(format!("cannot catch signals: {cause}"));
        let hangup = (!is_ignored(SIGHUP)).then_some(SIGHUP);
        let mut signals =
            Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup)).map_err(failed)?;
        let (cancel, first) = (Cancel::new(), Arc::new(OnceLock::new()));
        let this = Self { cancel: cancel.clone(), first: Arc::clone(&first) };
        let listen = move || {
            for signal in signals.forever() {
                let _ = first.set(signal);
                cancel.cancel();
            }
        };
        std::thread::Builder::new().spawn(listen).map_err(failed)?;
        Ok(this)
    }

    /// The first signal that came, if any has.
    pub(crate) fn signal(&self) -> Option<i32> {
        self.first.get().copied()
    }

    /// The status that a shell gives a process which that signal ended.
    pub(crate) fn exit(&self) -> Option<Exit> {
        self.signal().map(|signal| Exit::Status(128 | signal as u8))
    }
}

#[expect(unsafe_code, reason = "no safe crate that we use tells how a signal is handled")]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zero is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
