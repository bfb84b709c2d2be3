//! Turning SIGINT, SIGTERM and SIGHUP into a [`Cancel`].

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use until::Cancel;

use crate::frame::{Exit, Failure};

/// Once it is told to stop, the process ends by then, even if it is stuck on output that nobody
/// reads. That is time enough to end the commands and to wait for one lock.
const TIME_TO_STOP: Duration = Duration::from_secs(20);

/// Catches SIGINT, SIGTERM and SIGHUP for the rest of the process's life. Under `nohup`, SIGHUP
/// stays ignored.
pub(crate) struct StopSignals {
    /// Cancelled by the first of them.
    pub(crate) cancel: Cancel,
    first: Arc<OnceLock<i32>>,
}

impl StopSignals {
    pub(crate) fn install() -> Result<Self, Failure> {
        let failed = |cause| Failure::new(format!("cannot catch SIGINT and SIGTERM: {cause}"));
        let mut signals = Signals::new(stop_signals()).map_err(failed)?;
        let (cancel, first) = (Cancel::new(), Arc::new(OnceLock::new()));
        let this = Self { cancel: cancel.clone(), first: Arc::clone(&first) };
        let listen = move || {
            let Some(signal) = signals.forever().next() else { return };
            let _ = first.set(signal);
            cancel.cancel();
            std::thread::sleep(TIME_TO_STOP);
            signal_hook::low_level::exit(128 | signal);
        };
        std::thread::Builder::new().spawn(listen).map_err(failed)?;
        Ok(this)
    }

    /// The status that a shell gives a process which the first of them ended, if any has come.
    pub(crate) fn exit(&self) -> Option<Exit> {
        self.first.get().map(|signal| Exit::Status(128 | *signal as u8))
    }
}

/// The Unix signals that are to be caught.
pub(super) fn stop_signals() -> impl Iterator<Item = i32> {
    [SIGINT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP))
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
