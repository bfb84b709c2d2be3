//! Locks against each other, and against the other programs that take them.
#![allow(clippy::unwrap_used)]

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use locks::{Error, Lock, Until};
use rustix::fs::{FlockOperation, fcntl_lock};

const FAMILIES: [fn(PathBuf) -> Lock; 2] = [Lock::flock, Lock::fcntl];

fn scratch() -> (tempfile::TempDir, PathBuf) {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("lock");
    (dir, path)
}

/// Starts a rival process, and returns it with its word on the lock: `held` or `busy`. It keeps
/// the lock until its stdin closes.
fn rival(command: &mut Command) -> (Child, String) {
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let word = BufReader::new(child.stdout.as_mut().unwrap())
        .lines()
        .find_map(|line| Some(line.unwrap().split_once("rival ")?.1.to_owned()));
    (child, word.unwrap())
}

fn classic_fcntl(path: &Path) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["classic_fcntl_rival", "--ignored", "--nocapture"]);
    command.env("RIVAL_LOCK", path);
    command
}

#[test]
#[ignore = "the rival process of another test"]
fn classic_fcntl_rival() {
    let Some(path) = std::env::var_os("RIVAL_LOCK") else {
        return;
    };
    let file = File::create(path).unwrap();
    let taken = fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive);
    println!("rival {}", if taken.is_ok() { "held" } else { "busy" });
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
}

fn assert_excludes_both_ways(ours: &Lock, theirs: &mut Command) {
    let guard = ours.acquire(&Until::forever()).unwrap();
    let (mut child, word) = rival(theirs);
    assert_eq!(word, "busy");
    child.wait().unwrap();
    drop(guard);

    let (mut child, word) = rival(theirs);
    assert_eq!(word, "held");
    assert!(ours.is_held().unwrap());
    assert!(ours.try_acquire().unwrap().is_none());
    child.wait().unwrap();
    drop(ours.acquire(&Until::after(Duration::from_secs(30))).unwrap());
}

#[test]
fn our_fcntl_lock_and_a_classic_one_exclude_each_other() {
    let (_dir, path) = scratch();
    assert_excludes_both_ways(&Lock::fcntl(&path), &mut classic_fcntl(&path));
}

#[test]
#[cfg(target_os = "linux")]
fn our_flock_and_the_flock_program_exclude_each_other() {
    let (_dir, path) = scratch();
    let script = r#"flock -n "$0" -c 'echo rival held; cat' || echo rival busy"#;
    assert_excludes_both_ways(
        &Lock::flock(&path),
        Command::new("sh").args(["-c", script]).arg(&path),
    );
}

#[test]
#[ignore = "the rival process of another test"]
fn rival_with_a_child() {
    let Some(path) = std::env::var_os("RIVAL_LOCK") else {
        return;
    };
    let _guard = Lock::fcntl(path).try_acquire().unwrap().unwrap();
    Command::new("sh").args(["-c", "echo rival held; cat"]).status().unwrap();
}

#[test]
fn a_killed_holder_s_lock_is_not_kept_by_a_child_that_it_started() {
    let (_dir, path) = scratch();
    let mut holder = Command::new(std::env::current_exe().unwrap());
    holder.args(["rival_with_a_child", "--ignored", "--nocapture"]).env("RIVAL_LOCK", &path);
    let (mut holder, _) = rival(&mut holder);
    let _keeps_the_child_alive = holder.stdin.take();
    assert!(Lock::fcntl(&path).is_held().unwrap());
    holder.kill().unwrap();
    holder.wait().unwrap();
    assert!(Lock::fcntl(&path).try_acquire().unwrap().is_some());
}

#[test]
fn a_cancelled_wait_takes_nothing() {
    for family in FAMILIES {
        let (_dir, path) = scratch();
        let (lock, cancel) = (family(path), until::Cancel::new());
        let until = Until::forever().or_cancelled(&cancel);
        let held = lock.acquire(&until).unwrap();
        thread::scope(|scope| {
            let waiter = scope.spawn(|| lock.acquire(&until));
            cancel.cancel();
            assert!(waiter.join().unwrap().unwrap_err().is_cancelled());
        });
        drop(held);
        assert!(lock.acquire(&until).unwrap_err().is_cancelled());
    }
}

#[test]
fn shared_holders_admit_each_other_and_keep_a_writer_out() {
    for family in FAMILIES {
        let (_dir, path) = scratch();
        let reader = family(path.clone()).shared();
        let _first = reader.try_acquire().unwrap().unwrap();
        let _second = reader.try_acquire().unwrap().unwrap();

        let refusal = family(path).acquire(&Until::after(Duration::from_millis(10)));
        assert!(matches!(refusal, Err(Error::Timeout { .. })));
    }
}

#[test]
fn holders_that_remove_the_file_still_never_overlap() {
    for family in FAMILIES {
        let (_dir, path) = scratch();
        let inside = AtomicBool::new(false);
        let work = |_: &File| {
            assert!(!inside.swap(true, Ordering::SeqCst));
            thread::yield_now();
            inside.store(false, Ordering::SeqCst);
            fs::remove_file(&path).unwrap();
        };
        let turn = |_| {
            family(path.clone()).acquire(&Until::forever()).map(|guard| work(guard.file())).unwrap()
        };
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| (0..200).for_each(turn));
            }
        });
    }
}

#[test]
fn probing_and_existing_create_nothing() {
    for family in FAMILIES {
        let (_dir, path) = scratch();
        assert!(!family(path.clone()).is_held().unwrap());
        assert!(family(path.clone()).existing().try_acquire().unwrap_err().is_not_found());
        assert!(!path.exists());
    }
}

#[test]
fn a_fifo_a_directory_and_a_planted_link_are_refused() {
    let (dir, path) = scratch();
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    let link = dir.path().join("link");
    std::os::unix::fs::symlink("victim", &link).unwrap();

    for family in FAMILIES {
        assert!(family(path.clone()).try_acquire().is_err());
        assert!(family(dir.path().to_owned()).try_acquire().is_err());
        assert!(family(link.clone()).in_shared_dir().try_acquire().is_err());
    }
    assert!(!dir.path().join("victim").exists());
    assert!(Lock::directory(dir.path()).try_acquire().unwrap().is_some());
}
