//! The guards through the library. The races between processes are in the `sidewire` package.
#![allow(clippy::expect_used, clippy::unwrap_used)]

mod caches;
mod markers;
mod mutexes;
mod names;

use std::fs::File;
use std::path::Path;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;
use tmp_state::Tmp;

const HOUR: Duration = Duration::from_secs(3600);
const ONCE: Duration = Duration::ZERO;

fn scratch() -> (TempDir, Tmp) {
    let dir = tempfile::tempdir().unwrap();
    let tmp = Tmp::at(dir.path());
    (dir, tmp)
}

fn set_mtime(path: &Path, time: SystemTime) {
    File::open(path).unwrap().set_modified(time).unwrap();
}

fn make_old(path: &Path) {
    set_mtime(path, SystemTime::now() - 2 * HOUR);
}

/// Runs `racer` on 16 threads that start together, and counts those that return `true`.
fn winners(racer: impl Fn(usize) -> bool + Sync) -> usize {
    let start = Barrier::new(16);
    let run = |index| {
        start.wait();
        racer(index)
    };
    thread::scope(|scope| {
        let racers: Vec<_> = (0..16).map(|index| scope.spawn(move || run(index))).collect();
        racers.into_iter().map(|racer| usize::from(racer.join().unwrap())).sum()
    })
}

/// Gives other threads their turn at the worst moment: between a look and the act upon it.
fn yielding_clock() -> SystemTime {
    thread::yield_now();
    SystemTime::now()
}
