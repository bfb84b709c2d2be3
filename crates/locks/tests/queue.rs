//! Waits in the kernel's queue.
#![cfg(test)]

use std::thread;
use std::time::Duration;

use locks::Lock;
use until::{Cancel, Until};

#[test]
fn a_queued_wait_ends_at_its_deadline_or_its_cancel_and_keeps_no_lock() {
    let dir = tempfile::tempdir().unwrap();
    let lock = Lock::directory(dir.path()).queued();
    let held = lock.try_acquire().unwrap().unwrap();
    let a_moment = Duration::from_millis(20);

    let cancel = Cancel::new();
    thread::scope(|scope| {
        let cancelled = scope.spawn(|| lock.acquire(&Until::forever().or_cancelled(&cancel)));
        let patient = scope.spawn(|| lock.acquire(&Until::after(Duration::from_secs(100))));
        assert!(lock.acquire(&Until::after(a_moment)).unwrap_err().is_timeout());
        cancel.cancel();
        assert!(cancelled.join().unwrap().unwrap_err().is_cancelled());
        drop(held);
        drop(patient.join().unwrap().unwrap());
    });
    drop(lock.acquire(&Until::after(Duration::from_secs(100))).unwrap());
}
