use std::time::Duration;

use swarm_verify::Criteria;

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
    assert!(warnings.iter().any(|w| w.to_string() == "above.md: both a and b name it"));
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
fn a_worker_that_nobody_awaits_counts_only_if_it_ended_badly() {
    let scratch = Scratch::with(&[
        (".signals/.roster", "a\n"),
        (".signals/a.done", ""),
        (".signals/b.done", ""),
        (".signals/c.fail", ""),
        (".signals/d.done", "path: absent\n"),
    ]);
    assert_eq!(scratch.states(&Criteria::default()), "a=done c=failed d=invalid");
    assert_eq!(scratch.states(&criteria(|c| c.names = vec![name("a")])), "a=done");
}

#[test]
fn a_name_that_cannot_be_used_is_not_overlooked() {
    let scratch = Scratch::with(&[(".signals/a.done", ""), (".signals/b\n.fail", "")]);
    assert_eq!(scratch.session.status(&Criteria::default()).unwrap().counts.invalid, 1);
    scratch.write(".signals/.roster", "a\nsrc/b\n");
    let error = scratch.session.status(&Criteria::default()).unwrap_err().to_string();
    assert!(error.contains(".roster") && error.contains("src/b"), "{error}");
}

#[test]
fn trust_spares_the_outputs_and_nothing_else() {
    let scratch = Scratch::with(&[
        (".signals/moved.done", "path: gone.md\nsize: 7\nstatus: success\n"),
        (".signals/unclear.done", "path: gone.md\nsize: 7\nstatus: partial\n"),
    ]);
    let summary = scratch.session.summary(&criteria(|c| c.trust = true)).unwrap();
    assert_eq!(
        (summary.counts().to_string(), summary.total_size()),
        ("1 done, 1 invalid".into(), 7)
    );
}

#[test]
fn an_output_from_before_a_fresh_expectation_needs_leave() {
    let scratch = Scratch::with(&[("o", "old")]);
    scratch.session.expect_fresh(&[name("w")]).unwrap();
    let mark = std::fs::File::open(scratch.session.signals_dir().join(".w.fresh")).unwrap();
    mark.set_modified(std::time::SystemTime::now() + Duration::from_secs(1)).unwrap();
    scratch.write(".signals/w.done", "path: o\nsize: 3\nstatus: success\n");
    assert_eq!(scratch.states(&Criteria::default()), "w=invalid");
    assert_eq!(scratch.states(&criteria(|c| c.allow_unchanged = true)), "w=done");
}

#[test]
fn a_signal_of_another_trace_that_came_after_ours_began_is_none() {
    let signal = |trace| format!("path: o\nsize: 1\nstatus: success\ntrace_id: {trace}\n");
    let scratch = Scratch::with(&[
        ("o", "1"),
        (".signals/before.done", &signal("run1")),
        (".trace", "run2\n"),
        (".signals/late.done", &signal("run1")),
        (".signals/ours.done", &signal("run2")),
    ]);
    assert_eq!(scratch.states(&Criteria::default()), "before=done late=missing ours=done");
}
