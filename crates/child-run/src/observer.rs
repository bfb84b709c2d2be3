//! Telling the caller what happens while a program runs.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crate::pipes::Pipes;

/// The time between two [`Event::Tick`]s.
pub(crate) const TICK: Duration = Duration::from_millis(200);

/// What [`Running::finish_with`](crate::Running::finish_with) reports while the program runs.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// More of its stdout, if that is piped.
    Stdout(&'a [u8]),
    /// More of its stderr, if that is piped.
    Stderr(&'a [u8]),
    /// Another fifth of a second has passed.
    Tick,
    /// It is about to be sent SIGTERM or SIGINT. Whatever it has started is still below it.
    Stopping,
}

pub(crate) type Observer<'o> = Option<&'o mut dyn FnMut(Event<'_>) -> ControlFlow<()>>;

/// Tells the observer all that is new, even after it has asked to stop.
pub(crate) fn report(
    pipes: &Pipes<'_>,
    next_tick: &mut Option<Instant>,
    observer: &mut Observer<'_>,
) -> ControlFlow<()> {
    let mut should_stop = false;
    if !pipes.stdout.fresh.is_empty() {
        should_stop |= tell(observer, Event::Stdout(&pipes.stdout.fresh));
    }
    if !pipes.stderr.fresh.is_empty() {
        should_stop |= tell(observer, Event::Stderr(&pipes.stderr.fresh));
    }
    if has_passed(*next_tick) {
        *next_tick = Some(Instant::now() + TICK);
        should_stop |= tell(observer, Event::Tick);
    }
    if should_stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// Returns whether the observer asks for the program to be stopped.
pub(crate) fn tell(observer: &mut Observer<'_>, event: Event<'_>) -> bool {
    observer.as_mut().is_some_and(|observer| observer(event).is_break())
}

/// `None` is never.
pub(crate) fn has_passed(time: Option<Instant>) -> bool {
    time.is_some_and(|time| time <= Instant::now())
}
