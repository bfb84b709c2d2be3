use std::time::{Duration, SystemTime};

use swarm_verify::{Cancel, Counts, Criteria, Error, Patience, Signal, Until, Waited};

use crate::{Scratch, criteria, name};

/// With no rescan to fall back on, a missed event is a timeout.
fn by_events() -> Patience {
    Patience { rescan_every: Duration::from_hours(1), ..Patience::default() }
}

fn a_minute() -> Until {
    Until::after(Duration::from_mins(1))
}

/// Does `act` when the wait has looked `looks` times. From the second, its watch is in place.
fn wait(
    scratch: &Scratch,
    criteria: &Criteria,
    patience: &Patience,
    looks: usize,
    act: impl FnOnce(),
) -> Waited {
    let (mut looked, mut act) = (0, Some(act));
    let until = a_minute();
    let on_look = |_: &Counts| {
        looked += 1;
        act.take_if(|_| looked == looks).into_iter().for_each(|act| act());
    };
    let waited = scratch.session.wait(criteria, patience, &until, on_look).unwrap();
    assert!(!waited.timed_out && until.check().is_ok(), "only the timeout ended it");
    waited
}

fn fail(scratch: &Scratch, worker: &str) {
    scratch.session.signal(&name(worker), &Signal::failure("no"), SystemTime::now()).unwrap();
}

#[test]
fn a_signal_is_seen_before_or_after_the_watch_starts_in_a_session_not_yet_made() {
    for looks in [1, 2] {
        let scratch = Scratch::with(&[]);
        let one = criteria(|c| c.expected = Some(1));
        let waited = wait(&scratch, &one, &by_events(), looks, || fail(&scratch, "w"));
        assert_eq!(waited.status.counts.failed, 1);
    }
}

#[test]
fn a_burst_larger_than_any_queue_is_counted_whole() {
    let scratch = Scratch::with(&[(".signals/.keep", "")]);
    let all = criteria(|c| c.expected = Some(10_000));
    let burst = || (0..10_000).for_each(|n| scratch.write(&format!(".signals/{n}.fail"), "\n"));
    assert_eq!(wait(&scratch, &all, &by_events(), 2, burst).status.counts.failed, 10_000);
}

#[test]
fn a_worker_added_to_the_roster_meanwhile_is_awaited_too() {
    let scratch = Scratch::with(&[(".signals/.roster", "a\n")]);
    let mut seen_b_outstanding = false;
    let mut looks = 0;
    let on_look = |counts: &Counts| {
        looks += 1;
        if looks == 2 {
            scratch.session.expect(&[name("b")]).unwrap();
            fail(&scratch, "a");
        } else if (counts.failed, counts.missing) == (1, 1) {
            seen_b_outstanding = true;
            fail(&scratch, "b");
        }
    };
    let waited =
        scratch.session.wait(&Criteria::default(), &by_events(), &a_minute(), on_look).unwrap();
    assert!(seen_b_outstanding && waited.status.counts.failed == 2);
}

#[test]
fn any_ends_at_the_first_worker_and_fail_fast_at_the_first_bad_one() {
    let scratch = Scratch::with(&[(".signals/.roster", "a\nb\nc\n"), (".signals/a.done", "")]);
    let (mut any, mut fail_fast) = (by_events(), by_events());
    (any.any, fail_fast.fail_fast) = (true, true);
    let counts = |patience| {
        let waited = wait(&scratch, &Criteria::default(), patience, 2, || fail(&scratch, "b"));
        waited.status.counts.to_string()
    };
    assert_eq!(counts(&any), "1 done, 2 missing");
    assert_eq!(counts(&fail_fast), "1 done, 1 failed, 1 missing");
}

#[test]
fn a_signal_that_is_still_being_typed_is_given_time() {
    for start in ["", "path: .\nsize: 1\n", "{\n"] {
        let scratch = Scratch::with(&[(".signals/.roster", "w\n")]);
        let mut steps = [start, "status: fail"].into_iter();
        let type_more = |_: &Counts| {
            steps.next().into_iter().for_each(|text| scratch.write(".signals/w.done", text))
        };
        let waited = scratch
            .session
            .wait(&Criteria::default(), &by_events(), &a_minute(), type_more)
            .unwrap();
        assert_eq!(waited.status.counts.failed, 1, "{start}");
    }
}

#[test]
fn a_cancel_ends_a_wait_that_has_no_deadline() {
    let (scratch, cancel) = (Scratch::with(&[(".signals/.roster", "w\n")]), Cancel::new());
    let until = Until::forever().or_cancelled(&cancel);
    let waited =
        scratch.session.wait(&Criteria::default(), &by_events(), &until, |_| cancel.cancel());
    assert!(matches!(waited, Err(Error::Cancelled)));
}

#[test]
fn a_wait_for_nobody_is_refused() {
    let waited =
        Scratch::with(&[]).session.wait(&Criteria::default(), &by_events(), &a_minute(), |_| {});
    assert!(matches!(waited, Err(Error::NothingToWaitFor)));
}
