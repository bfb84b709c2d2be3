use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::event::{PollFd, PollFlags};
use rustix::process::Signal;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::Error;

/// Catches SIGINT and SIGTERM for as long as it lives. Once none is left, they end the process.
///
/// Their handlers belong to the whole process and cannot be taken out again, so only an
/// application should make one of these. Library code takes a [`Cancel`](until::Cancel) instead.
///
/// Its descriptor is readable when [`take`](Self::take) has something, for use with `poll`.
#[derive(Debug)]
pub struct Interrupts(SignalDelivery<UnixStream, WithRawSiginfo>);

/// A SIGINT or SIGTERM that was caught.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interrupt {
    pub(crate) signal: Signal,
    /// A terminal signals its whole foreground group, so a child in it needs no second copy.
    pub(crate) from_terminal: bool,
}

impl Interrupt {
    /// The status that a shell reports for a process killed by SIGINT or SIGTERM: 130 or 143.
    pub fn exit_code(self) -> u8 {
        128 | self.signal.as_raw() as u8
    }
}

static CATCHERS: Mutex<Catchers> = Mutex::new(Catchers { count: 0, uses_default_action: None });

/// A handler cannot be uninstalled, so SIGINT and SIGTERM would be ignored for good once the last
/// [`Interrupts`] has gone. A second handler therefore ends the process while the flag is set.
struct Catchers {
    count: usize,
    /// `None` until that handler is installed.
    uses_default_action: Option<Arc<AtomicBool>>,
}

impl Interrupts {
    /// Starts catching.
    ///
    /// # Errors
    ///
    /// [`Error::Signals`] if the system refuses.
    pub fn catch() -> Result<Self, Error> {
        let catch = || {
            // Actions run in the order of registration. Were the default one to run second, a
            // thread could take a signal and drop its catcher in between, and so die of it.
            update_default_action()?;
            let (read, write) = UnixStream::pair()?;
            let delivery =
                SignalDelivery::with_pipe(read, write, WithRawSiginfo, [SIGINT, SIGTERM])?;
            catchers().count += 1;
            update_default_action().map(|()| Self(delivery))
        };
        catch().map_err(Error::Signals)
    }

    /// A SIGINT or SIGTERM that has come since the last call, without blocking.
    pub fn take(&mut self) -> Option<Interrupt> {
        self.0.pending().last().map(|info| Interrupt {
            signal: if info.si_signo == SIGINT { Signal::INT } else { Signal::TERM },
            from_terminal: info.si_signo == SIGINT && is_from_terminal(info.si_code),
        })
    }

    /// Blocks until a SIGINT or SIGTERM comes.
    pub fn wait(&mut self) -> Interrupt {
        loop {
            if let Some(interrupt) = self.take() {
                return interrupt;
            }
            // The handler that interrupts this call is the very event that it waits for.
            let _ = rustix::event::poll(&mut [PollFd::new(self, PollFlags::IN)], None);
        }
    }
}

impl AsFd for Interrupts {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.get_read().as_fd()
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        catchers().count -= 1;
        let _ = update_default_action();
    }
}

/// Whether a SIGINT came from Ctrl-C. Linux marks a signal that the kernel itself sent. macOS does
/// not, so there it is taken to be Ctrl-C whenever Ctrl-C would reach this process.
fn is_from_terminal(si_code: i32) -> bool {
    const SI_KERNEL: i32 = 0x80;
    if cfg!(target_os = "linux") { si_code == SI_KERNEL } else { is_in_foreground() }
}

fn is_in_foreground() -> bool {
    let Ok(terminal) = std::fs::File::open("/dev/tty") else { return false };
    rustix::termios::tcgetpgrp(terminal) == Ok(rustix::process::getpgrp())
}

fn catchers() -> MutexGuard<'static, Catchers> {
    CATCHERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Turns the default action on if no catcher lives, and off if one does.
fn update_default_action() -> io::Result<()> {
    let Catchers { count, uses_default_action } = &mut *catchers();
    if uses_default_action.is_none() {
        let flag = uses_default_action.insert(Arc::new(AtomicBool::new(true)));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(flag))?;
        }
    }
    if let Some(flag) = uses_default_action {
        flag.store(*count == 0, Ordering::SeqCst);
    }
    Ok(())
}
