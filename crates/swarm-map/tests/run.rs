//! A single worker, run from the library. `map` is tested through the programs.
#![cfg(test)]

use std::time::Duration;

use state_file::{Env, Name};
use swarm_map::{Cancel, ExpectedOutput, Runner, Session, Single, run_worker};
use swarm_verify::{Criteria, State};

fn single() -> Single {
    let output = ExpectedOutput { path: "o".into(), is_stdout: false };
    Single { name: Name::parse("w").unwrap(), output, allow_empty: false }
}

#[test]
fn a_worker_that_is_rerun_again_and_again_is_never_dead_or_missing() {
    let dir = tempfile::tempdir().unwrap();
    let session = Session::new(dir.path());
    let run = || run_worker(&session, &single(), &Runner::new(["false"]), &Cancel::new()).unwrap();
    assert!(run().failed);
    let rerun = |_| {
        // A look can only be torn by a run that starts in the middle of it. Waking does that.
        std::thread::sleep(Duration::from_micros(200));
        run();
    };
    std::thread::scope(|scope| {
        let reruns = scope.spawn(|| (0..100).for_each(rerun));
        let look = || {
            while !reruns.is_finished() {
                let state = session.status(&Criteria::default()).unwrap().workers[0].state;
                assert!(matches!(state, State::Running | State::Failed), "{state}");
            }
        };
        std::thread::scope(|readers| (0..3).for_each(|_| drop(readers.spawn(look))));
    });
}

#[test]
fn a_run_works_in_the_directory_it_is_given_and_another_thread_can_stop_it() {
    let dir = tempfile::tempdir().unwrap();
    let session = Session::from_env(&Env::empty(), dir.path(), "s");
    let runner = Runner::new(["sh", "-c", "echo half >o; exec sleep 600"]);
    let cancel = Cancel::new();
    let ran = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !dir.path().join("o").exists() {
                std::thread::sleep(Duration::from_millis(2));
            }
            cancel.cancel();
        });
        run_worker(&session, &single(), &runner, &cancel).unwrap()
    });
    assert_eq!((ran.exit_code, ran.worker.unwrap().reason), (143, Some("cancelled".into())));
}
