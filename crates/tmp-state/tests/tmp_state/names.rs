use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tmp_state::Until;
use tmp_state::{Claim, Error, Removal, Tmp};

use crate::{HOUR, ONCE, make_old, scratch};

fn assert_all_refuse(tmp: &Tmp, name: &str, cause: &str) {
    let outcomes: [Result<(), Error>; 6] = [
        tmp.sentinel(name).and_then(|sentinel| sentinel.claim().map(drop)),
        tmp.sentinel(name).and_then(|sentinel| sentinel.clear().map(drop)),
        tmp.throttle(name, HOUR).and_then(|throttle| throttle.pass().map(drop)),
        tmp.cache(name, HOUR).and_then(|cache| cache.get(&Until::after(ONCE)).map(drop)),
        tmp.mutex(name).and_then(|mutex| mutex.lock(&Until::after(ONCE)).map(drop)),
        tmp.mutex(name).and_then(|mutex| mutex.release_for(1).map(drop)),
    ];
    for outcome in outcomes {
        let message = outcome.expect_err(name).to_string();
        assert!(message.contains(cause), "{name}: {message}");
    }
}

#[test]
fn a_name_cannot_leave_the_directory_or_lack_its_session() {
    let (dir, tmp) = scratch();
    for name in ["", "..", "../x", "a/../../x", "a//b", "/", "./", "{session}", &"x".repeat(201)] {
        assert_all_refuse(&tmp, name, "not a usable name");
    }
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
}

#[test]
fn what_is_planted_at_a_path_is_refused_and_left_alone() {
    let ((dir, tmp), (outside, _)) = (scratch(), scratch());
    let at = |name: &str| dir.path().join(name);
    symlink(outside.path(), at("to-dir")).unwrap();
    symlink(outside.path().join("new"), at("dangling")).unwrap();
    assert!(Command::new("mkfifo").arg(at("fifo")).status().unwrap().success());
    fs::create_dir(at("full")).unwrap();
    fs::write(at("full/thesis"), "precious").unwrap();
    make_old(&at("full"));

    for name in ["to-dir", "to-dir/a/b", "dangling", "dangling/x"] {
        assert_all_refuse(&tmp, name, "symbolic link");
    }
    assert_all_refuse(&tmp, "fifo", "fifo");
    assert_all_refuse(&tmp, "full", "full");
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
    assert_eq!(fs::read_to_string(at("full/thesis")).unwrap(), "precious");

    fs::write(outside.path().join("file"), "").unwrap();
    assert!(tmp.clear_caches("to-*/*").unwrap().removed.is_empty());
}

#[test]
fn another_users_file_is_refused() {
    let (dir, tmp) = scratch();
    let path = dir.path().join("theirs");
    fs::write(&path, "").unwrap();
    make_old(&path);
    if std::os::unix::fs::chown(&path, Some(54321), None).is_err() {
        eprintln!("skipped: only root can give a file away");
        return;
    }
    assert_all_refuse(&tmp, "theirs", "theirs");
    assert!(tmp.sweep(&["*"], HOUR, Removal::Remove).unwrap().removed.is_empty());

    fs::remove_file(&path).unwrap();
    fs::create_dir(&path).unwrap();
    std::os::unix::fs::chown(&path, Some(54321), None).unwrap();
    assert_all_refuse(&tmp, "theirs/below", "another user");
    assert!(
        tmp.mutex("theirs")
            .unwrap()
            .lock(&Until::after(ONCE))
            .unwrap_err()
            .to_string()
            .contains("54321")
    );
}

#[test]
fn missing_parents_are_made() {
    let (dir, _) = scratch();
    let tmp = Tmp::at(dir.path().join("new")).with_session("s1".parse().unwrap());
    let _guard =
        tmp.mutex("intercore/locks/sprint/{session}").unwrap().lock(&Until::after(ONCE)).unwrap();
    assert!(dir.path().join("new/intercore/locks/sprint/s1/owner.json").exists());

    let path = dir.path().join("else/where");
    assert_eq!(tmp.sentinel(path.to_str().unwrap()).unwrap().claim().unwrap(), Claim::Won);
    assert!(path.exists());
}

#[test]
fn no_two_projects_share_a_key() {
    let long = "/long".repeat(80);
    let roots = ["/a/b/c", "/a/b_c", "/a/b c", "/日本", "/中国", &long, &format!("/x{long}")];
    let path = |root: &str| {
        let mutex = Tmp::at("/t").with_project(Path::new(root)).mutex("k-{project}").unwrap();
        mutex.path().to_owned()
    };
    assert_eq!(path("/a/b/c"), Path::new("/t/k-_a_b_c"));
    assert_eq!(roots.map(path).into_iter().collect::<BTreeSet<_>>().len(), roots.len());
}

#[test]
fn a_session_id_in_a_pattern_is_no_wildcard() {
    let (dir, tmp) = scratch();
    fs::write(dir.path().join("c-other"), "x").unwrap();
    let tmp = tmp.with_session("*".parse().unwrap());
    assert!(tmp.clear_caches("c-{session}").unwrap().removed.is_empty());
}

#[test]
fn a_session_id_is_spelled_as_the_command_spells_it() {
    let tmp = Tmp::at("/t").with_session("a:b".parse().unwrap());
    assert_eq!(tmp.mutex("s-{session}").unwrap().path(), Path::new("/t/s-a_b"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_name_stays_in_the_directory(name in r"[a*{\[é](\.\.|[./a*?\[\]{},\\é]|\{session\}){0,8}") {
        let tmp = Tmp::at("/nonexistent").with_session(".a".parse().unwrap());
        if let Ok(mutex) = tmp.mutex(&name) {
            prop_assert!(mutex.path().starts_with("/nonexistent"));
            prop_assert!(mutex.path().iter().all(|part| part != ".."));
        }
        prop_assert!(tmp.mutexes(&[name]).unwrap_or_default().is_empty());
    }
}
