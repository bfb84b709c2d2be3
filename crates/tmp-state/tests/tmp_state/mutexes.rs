use std::fs;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tmp_state::{Cancel, ErrorKind, Mutex, Release, Until, Verdict};

use crate::{ONCE, make_old, scratch, winners, yielding_clock};

fn verdict(mutex: &Mutex) -> Verdict {
    mutex.holder().unwrap().unwrap().verdict
}

fn owner_file(mutex: &Mutex) -> Value {
    serde_json::from_slice(&fs::read(mutex.path().join("owner.json")).unwrap()).unwrap()
}

fn host() -> String {
    liveness::host_name()
}

#[test]
fn racers_on_an_abandoned_mutex_never_overlap() {
    let (_dir, tmp) = scratch();
    // With no stale time, even a directory made an instant ago is fair game.
    for stale in [Duration::from_secs(5), Duration::ZERO] {
        let mutex = tmp.clone().with_clock(yielding_clock).mutex("m").unwrap().stale_after(stale);
        for _ in 0..20 {
            fs::create_dir(mutex.path()).unwrap();
            make_old(mutex.path());
            let inside = AtomicBool::new(false);
            let clean_turns = winners(|_| {
                let guard = mutex.lock(&Until::forever()).unwrap();
                let alone = !inside.swap(true, Ordering::SeqCst);
                thread::yield_now();
                inside.store(false, Ordering::SeqCst);
                guard.release().unwrap() == Release::Released && alone
            });
            assert_eq!(clean_turns, 16);
            assert!(!mutex.path().exists());
        }
    }
}

#[test]
fn each_kind_of_owner_gets_its_verdict() {
    let (_dir, tmp) = scratch();
    let mutex = tmp.mutex("m").unwrap();
    let (me, nobody, host) = (std::process::id(), i32::MAX, host());
    let ours = |proof: Value| json!({"pid": me, "host": host, "sidewire": proof}).to_string();
    let unknown = (Verdict::Recent, Verdict::Stale);
    let unseen = (Verdict::Unknown, Verdict::Unknown);
    let (alive, dead) = ((Verdict::Alive, Verdict::Alive), (Verdict::Dead, Verdict::Dead));
    let cases = [
        (String::new(), unknown),
        (r#"{"pid":12"#.into(), unknown),
        (json!({"pid": 0, "host": host}).to_string(), unknown),
        (json!({"pid": me, "host": "elsewhere"}).to_string(), unseen),
        (ours(json!({"pid_namespace": "pid:[1]"})), unseen),
        (format!("\u{feff}{}\r\n", json!({"pid": me, "host": host, "created": "now"})), alive),
        (json!({"pid": nobody, "host": host}).to_string(), dead),
        (ours(json!({"kernel_lock": true})), dead),
        (ours(json!({"start": 0})), if cfg!(target_os = "linux") { dead } else { alive }),
    ];
    for (owner, (young, old)) in cases {
        fs::create_dir_all(mutex.path()).unwrap();
        fs::write(mutex.path().join("owner.json"), &owner).unwrap();
        assert_eq!(verdict(&mutex), young, "{owner}");
        make_old(mutex.path());
        assert_eq!(verdict(&mutex), old, "{owner}");
        assert_eq!(mutex.remove_abandoned().unwrap(), old.is_abandoned());
        assert_eq!(fs::remove_dir_all(mutex.path()).is_ok(), !old.is_abandoned());
    }
}

#[test]
fn a_guard_is_never_stale_and_a_timeout_names_it() {
    let (_dir, tmp) = scratch();
    let mutex = tmp.mutex("m").unwrap();
    let _guard = mutex.lock(&Until::after(ONCE)).unwrap();
    make_old(mutex.path());

    let (pid, host) = (std::process::id(), host());
    let refusal = mutex.lock(&Until::after(ONCE)).unwrap_err();
    assert!(refusal.is_timeout());
    assert!(refusal.to_string().contains(&format!("held by pid {pid} on {host}")), "{refusal}");
    assert_eq!(owner_file(&mutex)["owner"], format!("{pid}:{host}"));
    assert_eq!(mutex.release_for(pid).unwrap(), Release::NotOwner);
}

#[test]
fn a_robbed_guard_leaves_the_new_lock_alone() {
    let (_dir, tmp) = scratch();
    let mutex = tmp.mutex("m").unwrap();
    let robbed = mutex.lock(&Until::after(ONCE)).unwrap();
    fs::remove_dir_all(mutex.path()).unwrap();
    fs::create_dir(mutex.path()).unwrap();
    assert_eq!(robbed.release().unwrap(), Release::NotOwner);
    fs::remove_dir(mutex.path()).unwrap();
}

#[test]
fn files_put_in_a_held_mutex_survive_its_release() {
    let (_dir, tmp) = scratch();
    let mutex = tmp.mutex("m").unwrap();
    let guard = mutex.lock(&Until::after(ONCE)).unwrap();
    fs::write(mutex.path().join("notes"), "").unwrap();
    assert!(guard.release().is_err());
    assert!(mutex.path().join("notes").exists());
}

#[test]
fn a_lock_taken_for_a_process_lasts_until_its_release_or_its_end() {
    let (_dir, tmp) = scratch();
    let mutex = tmp.mutex("sprint-lock-1").unwrap();
    let mut owner = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    mutex.lock_for(owner.id(), &Until::after(ONCE)).unwrap();
    assert_eq!(mutex.release_for(std::process::id()).unwrap(), Release::NotOwner);
    assert_eq!(mutex.release_for(owner.id()).unwrap(), Release::Released);

    mutex.lock_for(owner.id(), &Until::after(ONCE)).unwrap();
    assert_eq!(verdict(&tmp.all_mutexes().unwrap()[0]), Verdict::Alive);
    owner.kill().unwrap();
    if cfg!(target_os = "linux") {
        // Nobody has reaped it yet.
        drop(mutex.lock(&Until::after(Duration::from_secs(30))).unwrap());
    }
    owner.wait().unwrap();
    drop(mutex.lock(&Until::after(ONCE)).unwrap());
    assert!(
        mutex
            .lock_for(owner.id(), &Until::after(ONCE))
            .unwrap_err()
            .to_string()
            .contains("no such process")
    );
}

#[test]
fn a_cancelled_wait_takes_neither_a_mutex_nor_a_cache() {
    let (_dir, tmp) = scratch();
    let (mutex, cache) = (tmp.mutex("m").unwrap(), tmp.cache("c", Duration::MAX).unwrap());
    let held = (mutex.lock(&Until::after(ONCE)).unwrap(), cache.get(&Until::after(ONCE)).unwrap());
    let cancel = Cancel::new();
    let until = Until::forever().or_cancelled(&cancel);
    thread::scope(|scope| {
        let waiters = [
            scope.spawn(|| mutex.lock(&until).map(drop)),
            scope.spawn(|| cache.get(&until).map(drop)),
        ];
        cancel.cancel();
        for waiter in waiters {
            assert_eq!(waiter.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
        }
    });
    drop(held);
    assert!(mutex.lock(&until).is_err() && !mutex.path().exists());
}
