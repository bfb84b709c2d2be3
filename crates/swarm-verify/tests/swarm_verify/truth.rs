use std::process::Command;
use std::time::Duration;

use swarm_verify::{Criteria, Job};

use crate::{Scratch, criteria, name};

#[test]
fn a_claim_is_checked_against_the_disk() {
    let scratch = Scratch::with(&[
        ("../above.md", "12345"),
        ("out/empty.md", ""),
        (".signals/a.done", "path: above.md\nsize: 5\n"),
        (".signals/b.done", "path: above.md\nsize: 6\n"),
        (".signals/c.done", "path: absent.md\nsize: 5\n"),
        (".signals/d.done", "path: out/empty.md\nsize: 0\n"),
        (".signals/e.done", "path: out\nsize: 1\n"),
        (".signals/f.done", "path: above.md\nsize: 1KB\n"),
        (".signals/g.done", ""),
    ]);
    let usual = scratch.states(&Criteria::default());
    assert_eq!(usual, "a=done b=invalid c=invalid d=invalid e=done f=done g=done");
    let other = scratch.states(&criteria(|c| (c.strict, c.allow_empty) = (true, true)));
    assert_eq!(other, "a=done b=invalid c=invalid d=done e=done f=invalid g=invalid");
    let warnings = scratch.session.status(&Criteria::default()).unwrap().warnings;
    assert!(warnings.iter().any(|w| w.to_string() == "above.md: both a and b claim it"));
}

#[test]
fn an_earlier_wave_cannot_stand_in_for_an_absent_worker() {
    let scratch = Scratch::with(&[(".signals/plan.done", ""), (".signals/w1.done", "")]);
    let two = criteria(|c| c.expected = Some(2));
    assert!(scratch.session.status(&two).unwrap().complete);

    scratch.session.expect(&[name("w1"), name("w2"), name("w1")]).unwrap();
    scratch.session.expect(&[name("w2")]).unwrap();
    assert_eq!(scratch.states(&two), "w1=done w2=missing");
    assert_eq!(scratch.states(&criteria(|c| c.names = vec![name("plan")])), "plan=done");
    let roster = std::fs::read_to_string(scratch.session.signals_dir().join(".roster"));
    assert_eq!(roster.unwrap(), "w1\nw2\n");
}

#[test]
fn nobody_is_not_complete() {
    assert!(!Scratch::with(&[]).session.status(&Criteria::default()).unwrap().complete);
}

#[test]
fn a_fresh_expectation_forgets_signals_in_every_place_and_deaths() {
    let files = [".signals/a.done", ".signals/a.fail", "x/.signals/a.done", ".signals/b.done"];
    let scratch = Scratch::with(&files.map(|path| (path, "")));
    scratch.write(".signals/.c.run", r#"{"pid":1,"group":2}"#);
    scratch.session.expect(&["a", "b", "c"].map(name)).unwrap();
    assert_eq!(scratch.states(&Criteria::default()), "a=failed b=done c=dead");
    scratch.session.expect_fresh(&["a", "c"].map(name)).unwrap();
    assert_eq!(scratch.states(&Criteria::default()), "a=missing b=done c=missing");
}

#[test]
fn a_run_killed_before_it_set_the_last_signal_aside_is_dead() {
    let starting = (".signals/.w.run", r#"{"pid":1,"group":null}"#);
    let signal = (".signals/w.done", "");
    assert_eq!(Scratch::with(&[signal, starting]).states(&Criteria::default()), "w=dead");
    assert_eq!(Scratch::with(&[starting, signal]).states(&Criteria::default()), "w=done");
}

#[test]
fn a_worker_that_is_rerun_again_and_again_is_never_dead_or_missing() {
    let scratch = Scratch::with(&[]);
    let run = || scratch.session.run(&Job::new(name("w"), "o"), || Command::new("false"), None);
    assert!(run().unwrap().failed);
    let rerun = |_| {
        // A look can only be torn by a run that starts in the middle of it. Waking does that.
        std::thread::sleep(Duration::from_micros(200));
        run().unwrap();
    };
    std::thread::scope(|scope| {
        let reruns = scope.spawn(|| (0..300).for_each(rerun));
        let look = || {
            while !reruns.is_finished() {
                let states = scratch.states(&Criteria::default());
                assert!(states == "w=running" || states == "w=failed", "{states}");
            }
        };
        std::thread::scope(|readers| {
            for _ in 0..4 {
                readers.spawn(look);
            }
        });
    });
}

#[test]
fn a_status_is_understood_however_it_is_dressed() {
    let scratch = Scratch::with(&[
        ("o", "1"),
        (".signals/a.done", "path: o\nsize: 1\nstatus: Failed (rate limit)\n"),
        (".signals/b.done", "```json\n{\"status\": \" fail \"}\n```\n"),
        (".signals/c.done", "- path: o\n- **status**: failed.\n"),
        (".signals/d.done", "* **Path**: o\n* **Size**: 1\n* **Status**: Completed\n"),
        (".signals/e.done", "path: o\nsize: 1\nstatus: in_progress\n"),
    ]);
    assert_eq!(scratch.states(&Criteria::default()), "a=failed b=failed c=failed d=done e=done");
    assert!(scratch.states(&criteria(|c| c.strict = true)).ends_with("d=done e=invalid"));
}
