//! Waits in the kernel's queue, and finding who holds a lock.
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

#[cfg(target_os = "linux")]
#[test]
fn a_holder_is_named_and_one_who_only_has_the_file_open_is_not() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for lock in [Lock::fcntl(file.path()), Lock::flock(file.path())] {
        assert_eq!(lock.holders(), []);
        let _held = lock.try_acquire().unwrap().unwrap();
        assert_eq!(lock.holders(), [std::process::id()]);
    }
}
