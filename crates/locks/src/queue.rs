//! Waiting in the kernel's queue for a lock, which by itself knows no deadline and no cancel.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use until::Until;

use crate::Guard;

/// How many threads may be in a queue at once. A program that keeps giving up on a lock that is
/// never freed would otherwise gather them without end.
const MAX_THREADS: usize = 256;

static THREADS: AtomicUsize = AtomicUsize::new(0);

/// One of the [`MAX_THREADS`].
struct ThreadPermit;

type Taken = io::Result<Option<Guard>>;

/// Runs the blocking `take_lock` on a thread, and waits for its answer. `None` means that `until`
/// ended the wait, or that no thread could be had.
pub(crate) fn wait(until: &Until, take_lock: impl FnOnce() -> Taken + Send + 'static) -> Taken {
    let Some(permit) = ThreadPermit::take() else { return Ok(None) };
    // A guard that nobody receives is dropped with the channel, which frees the lock.
    let (answer, answers) = mpsc::channel();
    let cancelled = answer.clone();
    let _subscription = until.on_cancel(move || drop(cancelled.send(Ok(None))));
    let queue_up = move || {
        let _permit = permit;
        let _ = answer.send(take_lock());
    };
    if thread::Builder::new().spawn(queue_up).is_err() {
        return Ok(None);
    }
    answers.recv_timeout(until.remaining()).unwrap_or(Ok(None))
}

impl ThreadPermit {
    fn take() -> Option<Self> {
        // It is made first, so that a refusal drops it and so takes the count back.
        let permit = Self;
        (THREADS.fetch_add(1, Ordering::Relaxed) < MAX_THREADS).then_some(permit)
    }
}

impl Drop for ThreadPermit {
    fn drop(&mut self) {
        THREADS.fetch_sub(1, Ordering::Relaxed);
    }
}
