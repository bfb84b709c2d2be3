//! A progress bar. indicatif would link libm, and loading that slows every command of every hook.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use job_runner::Progress;
use state_file::printable;

use crate::frame::{Context, roughly};

const WIDTH: usize = 24;
const MIN_PAUSE: Duration = Duration::from_millis(50);

/// One line of stderr, which is cleared when this is dropped. Threads may share it.
pub(crate) struct Bar {
    started: Instant,
    last: Mutex<Option<Drawn>>,
}

struct Drawn {
    at: Instant,
    /// How many had ended before the bar was first drawn. They say nothing about the pace.
    ended_before: usize,
    ended: usize,
    /// When `ended` last changed.
    ended_at: Instant,
}

impl Bar {
    pub(crate) fn on_a_terminal(cx: &Context) -> Option<Self> {
        let is_able = io::stderr().is_terminal() && cx.env.text("TERM").is_none_or(|t| t != "dumb");
        is_able.then(|| Self { started: Instant::now(), last: Mutex::new(None) })
    }

    /// Draws `ended` of `total`, the time taken and the time left, and then `detail`. The total may
    /// change. A call that comes very soon after the last draws nothing, so call it regularly.
    pub(crate) fn show(&self, ended: usize, total: usize, detail: impl Display) {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        let drawn = match &mut *last {
            Some(drawn) if now - drawn.at < MIN_PAUSE => return,
            Some(drawn) => drawn,
            None => last.insert(Drawn { at: now, ended_before: ended, ended, ended_at: now }),
        };
        drawn.at = now;
        if ended != drawn.ended {
            (drawn.ended, drawn.ended_at) = (ended, now);
        }
        let left = time_left(
            drawn.ended_at - self.started,
            ended.saturating_sub(drawn.ended_before),
            total.saturating_sub(ended),
        );
        let left = left.map(|left| roughly(left.saturating_sub(now - drawn.ended_at)));
        let left = left.map(|left| format!(", about {left} left")).unwrap_or_default();
        let filled = "=".repeat(WIDTH * ended.min(total) / total.max(1));
        let taken = roughly(now - self.started);
        draw(&printable(&format!("[{filled:WIDTH$}] {ended}/{total} {taken}{left}  {detail}")));
    }

    /// Empties the line, so that a message can be printed. The next `show` draws the bar again.
    pub(crate) fn clear(&self) {
        draw("");
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.clear();
    }
}

/// What a bar adds while a limit holds back new starts.
pub(crate) fn rate_limit_note(progress: &Progress) -> String {
    match progress.held_for {
        Duration::ZERO => String::new(),
        left => format!("; rate limited for {}", roughly(left + Duration::from_secs(1))),
    }
}

/// How long `remaining` jobs take if `finished` took `taken`. `None` until one has finished.
fn time_left(taken: Duration, finished: usize, remaining: usize) -> Option<Duration> {
    let each = taken.checked_div(u32::try_from(finished).ok()?)?;
    each.checked_mul(u32::try_from(remaining).ok()?)
}

/// Over the last one, with wrapping off so that a narrow terminal keeps it on one line.
fn draw(line: &str) {
    let _ = io::stderr().write_all(format!("\r\x1b[K\x1b[?7l{line}\x1b[?7h").as_bytes());
}
