//! The progress bar of a wait. indicatif would link libm, and loading that slows every command of
//! every hook.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use swarm_verify::Counts;

use crate::frame::{Context, roughly};

const WIDTH: usize = 24;
const MIN_PAUSE: Duration = Duration::from_millis(50);

/// One line of stderr, which is cleared when this is dropped.
pub(super) struct Bar {
    expected: usize,
    started: Instant,
    drawn: Option<Instant>,
}

impl Bar {
    pub(super) fn on_a_terminal(expected: usize, cx: &Context) -> Option<Self> {
        let is_able = io::stderr().is_terminal() && cx.env.text("TERM").is_none_or(|t| t != "dumb");
        is_able.then(|| Self { expected, started: Instant::now(), drawn: None })
    }

    pub(super) fn show(&mut self, counts: &Counts) {
        if self.drawn.is_some_and(|at| at.elapsed() < MIN_PAUSE) {
            return;
        }
        self.drawn = Some(Instant::now());
        let (ended, total) = (counts.done + counts.bad(), counts.total().max(self.expected));
        let filled = "=".repeat(WIDTH * ended / total.max(1));
        draw(&format!(
            "[{filled:WIDTH$}] {ended}/{total} {}  {counts}",
            roughly(self.started.elapsed())
        ));
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        draw("");
    }
}

/// Over the last one, with wrapping off so that a narrow terminal keeps it on one line.
fn draw(line: &str) {
    let _ = io::stderr().write_all(format!("\r\x1b[K\x1b[?7l{line}\x1b[?7h").as_bytes());
}
