//! Deadlines and cancelling.
#![allow(clippy::unwrap_used)]

use std::convert::Infallible;
use std::sync::mpsc;
use std::time::Duration;

use until::{Cancel, Stopped, Until};

/// Retries something that never comes, and counts the attempts.
fn attempts(until: &Until, mut each: impl FnMut()) -> (usize, Stopped) {
    let mut count = 0;
    let outcome = until.retry(|| {
        count += 1;
        each();
        Ok::<Option<()>, Infallible>(None)
    });
    (count, outcome.unwrap().unwrap_err())
}

#[test]
fn a_deadline_that_has_passed_still_gets_one_attempt() {
    assert_eq!(attempts(&Until::after(Duration::ZERO), || ()), (1, Stopped::Deadline));
}

#[test]
fn there_is_no_attempt_after_a_cancel() {
    let cancel = Cancel::new();
    let until = Until::forever().or_cancelled(&cancel);
    assert_eq!(attempts(&until, || cancel.cancel()), (1, Stopped::Cancelled));
    assert_eq!(attempts(&until.at_most(Duration::ZERO), || ()), (0, Stopped::Cancelled));
}

#[test]
fn a_step_ends_at_the_earlier_deadline() {
    let hour = Duration::from_hours(1);
    assert_eq!(Until::after(hour).at_most(Duration::ZERO).check(), Err(Stopped::Deadline));
    assert_eq!(Until::after(Duration::ZERO).at_most(hour).sleep(hour), Err(Stopped::Deadline));
    assert!(Until::after(Duration::MAX).at_most(Duration::MAX).is_forever());
}

#[test]
fn a_deadline_can_be_put_off_and_none_is_added() {
    assert_eq!(Until::after(Duration::ZERO).at_least(Duration::from_hours(1)).check(), Ok(()));
    assert!(Until::forever().at_least(Duration::ZERO).is_forever());
}

#[test]
fn a_callback_runs_once_if_it_is_still_subscribed_or_comes_late() {
    let (cancel, (sender, called)) = (Cancel::new(), mpsc::channel());
    let subscribe = |name| {
        let sender = sender.clone();
        cancel.on_cancel(move || sender.send(name).unwrap())
    };
    let _kept = subscribe("kept");
    drop(subscribe("dropped"));
    cancel.cancel();
    cancel.cancel();
    let _late = subscribe("late");
    assert_eq!(called.try_iter().collect::<Vec<_>>(), ["kept", "late"]);
}
