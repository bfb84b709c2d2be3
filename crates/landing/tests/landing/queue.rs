//! Checks side by side, and what happens when one drops out.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::channel;
use std::thread;

use landing::*;

use crate::project::{Caller, PATIENCE, Project, has, landed, paths, patiently};

/// Lands `first` and then `second`, whose first check begins while that of `first` is running.
fn one_behind_the_other(
    project: &Project,
    first_passes: bool,
    second_check: impl Fn(&Check<'_>) -> bool + Send,
) -> (Outcome, Outcome) {
    let landing = &project.open();
    let first = project.job(landing, "first", "touch first");
    let second = project.job(landing, "second", "touch second");
    let (first_checks, first_is_checking) = channel();
    let (second_checks, second_is_checking) = channel();
    thread::scope(|scope| {
        let caller = Caller::checking(move |_| {
            first_checks.send(()).unwrap();
            second_is_checking.recv_timeout(PATIENCE).unwrap();
            first_passes
        });
        let first = scope.spawn(move || caller.land(landing, first));
        first_is_checking.recv_timeout(PATIENCE).unwrap();
        let caller = Caller::checking(move |check| {
            let _ = second_checks.send(());
            second_check(check)
        });
        let second = caller.land(landing, second);
        (first.join().unwrap(), second)
    })
}

#[test]
fn each_check_runs_once_and_on_the_commit_that_lands() {
    let project = Project::new();
    let checked = Mutex::new(Vec::new());
    let (_, second) = one_behind_the_other(&project, true, |check| {
        checked.lock().unwrap().push(check.commit.to_owned());
        has(check, "first") && check.needs_setup
    });
    assert_eq!(*checked.lock().unwrap(), [landed(second).commit]);
    assert_eq!(project.subjects(), "Start first second");
}

#[test]
fn work_that_fails_only_together_with_what_landed_has_failed() {
    let project = Project::new();
    let (_, second) = one_behind_the_other(&project, true, |check| !has(check, "first"));
    assert_eq!(second, Outcome::CheckFailed("red".into()));
    assert_eq!(project.subjects(), "Start first");
}

#[test]
fn a_failure_behind_one_that_drops_out_does_not_count() {
    let project = Project::new();
    let (first, _) = one_behind_the_other(&project, false, |check| !has(check, "first"));
    assert_eq!(first, Outcome::CheckFailed("red".into()));
    assert_eq!(project.subjects(), "Start second");
}

#[test]
fn a_check_is_cancelled_when_one_ahead_drops_out() {
    let project = Project::new();
    let (_, second) = one_behind_the_other(&project, false, |check| {
        if has(check, "first") {
            let slept = patiently().or_cancelled(check.cancel).sleep(PATIENCE);
            assert_eq!(slept, Err(until::Stopped::Cancelled));
        }
        true
    });
    landed(second);
    assert_eq!(project.sh("echo *"), "a.txt second sub");
}

#[test]
fn racing_jobs_land_once_each_unless_they_fail() {
    let project = Project::new();
    thread::scope(|scope| {
        let prepare = |number| {
            let project = &project;
            scope.spawn(move || {
                let landing = project.open();
                let file = if number % 3 == 0 { "bad".into() } else { format!("good{number}") };
                let job = project.job(&landing, &format!("job{number}"), &format!("touch {file}"));
                (landing, job)
            })
        };
        let preparing: Vec<_> = (0..8).map(prepare).collect();
        let prepared: Vec<_> = preparing.into_iter().map(|it| it.join().unwrap()).collect();
        for (landing, job) in prepared {
            scope.spawn(move || Caller::checking(|check| !has(check, "bad")).land(&landing, job));
        }
    });
    assert_eq!(project.sh("git rev-list --count main; git status -s"), "6");
    assert_eq!(project.sh("echo *"), "a.txt good1 good2 good4 good5 good7 sub");
}

#[test]
fn commit_hooks_apply_and_what_they_leave_is_not_checked() {
    let project = Project::new();
    project.hook("pre-commit", "touch litter; if [ -e bad ]; then echo no; exit 1; fi");
    let landing = project.open();
    let caller = Caller::checking(|check| !has(check, "litter"));
    let refused = caller.land(&landing, project.job(&landing, "bad", "touch bad"));
    assert_eq!(refused, Outcome::CommitRefused("no\n".into()));
    landed(caller.land(&landing, project.job(&landing, "# good", "touch good")));
    assert_eq!(project.subjects(), "Start # good");
}

#[test]
fn unchanged_work_makes_no_commit_but_is_checked() {
    let project = Project::new();
    let landing = project.open();
    let land =
        |passes| Caller::checking(move |_| passes).land(&landing, project.job(&landing, "job", ""));
    assert_eq!(land(true), Outcome::Unchanged);
    assert_eq!(land(false), Outcome::CheckFailed("red".into()));
    assert_eq!(project.subjects(), "Start");
}

#[test]
fn a_claim_that_is_lost_during_the_check_lands_nothing() {
    let project = Project::new();
    let landing = project.open();
    let is_mine = AtomicBool::new(true);
    let mut caller = Caller::checking(|_| is_mine.swap(false, SeqCst));
    caller.has_claim = Some(Box::new(|| is_mine.load(SeqCst)));
    assert_eq!(caller.land(&landing, project.job(&landing, "job", "touch x")), Outcome::ClaimLost);
    assert_eq!(project.subjects(), "Start");
}

#[test]
fn a_reserved_file_waits_and_holds_up_nobody() {
    let project = Project::new();
    let landing = &project.open();
    let is_reserved = AtomicBool::new(false);
    let (waits, told) = channel();
    let is_first_check = AtomicBool::new(true);
    let mut caller = Caller::checking(|_| {
        is_reserved.store(is_first_check.swap(false, SeqCst), SeqCst);
        true
    });
    caller.reserved =
        Some(Box::new(|| if is_reserved.load(SeqCst) { paths(["x"]) } else { vec![] }));
    caller.waits = Some(waits);
    let job = project.job(landing, "waits", "touch x");
    thread::scope(|scope| {
        scope.spawn(move || caller.land(landing, job));
        assert_eq!(told.recv_timeout(PATIENCE), Ok(Waiting::Reserved(paths(["x"]))));
        let passing = scope
            .spawn(|| Caller::default().land(landing, project.job(landing, "passes", "touch y")));
        let passed = passing.join();
        is_reserved.store(false, SeqCst);
        landed(passed.unwrap());
    });
    assert_eq!(project.subjects(), "Start passes waits");
}

#[test]
fn a_file_that_a_killed_git_wrote_but_did_not_list_is_not_in_the_way() {
    let project = Project::new();
    let (landing, caller) = (project.open(), Caller::checking(|_| true));
    let job = project.job(&landing, "second", "touch new");
    landed(caller.land(&landing, project.job(&landing, "first", "touch other")));
    project.sh_in(&job.0, "git rm -q --cached new");
    landed(caller.land(&landing, job));
    assert_eq!(project.subjects(), "Start first second");
}
