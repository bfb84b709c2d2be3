//! Printing a job's log.

use std::time::Duration;

use clap::Args;
use job_history::{Log, LogReader};
use serde_json::json;

use crate::frame::{Context, Exit, Failure, Outcome};

/// Polling sees what another host appends, which sends no event.
const LOOK_EVERY: Duration = Duration::from_millis(100);

#[derive(Args, Debug)]
pub(crate) struct LogArgs {
    /// Keep printing until it has ended
    #[arg(short, long)]
    follow: bool,
    /// Print an agent's events as the JSON that its client wrote
    #[arg(long)]
    raw: bool,
}

impl LogArgs {
    /// Prints the log of the job `name`, which is a `kind` of job such as a worker.
    pub(crate) fn print(
        &self,
        kind: &str,
        name: &str,
        log: Log,
        mut has_ended: impl FnMut() -> Result<bool, Failure>,
        cx: &mut Context,
    ) -> Outcome {
        let print = |bytes: &[u8], cx: &mut Context| {
            let bytes = &if self.raw || cx.json { bytes.to_vec() } else { readable_log(bytes) };
            let text = String::from_utf8_lossy(bytes);
            if cx.json {
                cx.out.json(&json!({ kind: name, "text": text }));
            } else if cx.out.is_terminal() {
                text.lines().for_each(|line| cx.out.line(line));
            } else {
                cx.out.raw(bytes);
            }
        };
        let mut reader = LogReader::new(log);
        let mut has_printed = false;
        let mut unprinted = Vec::new();
        loop {
            // Asked first, so that the read sees all that the job wrote before it ended.
            let is_last_look = !self.follow || has_ended()?;
            let lines = reader.whole_lines()?;
            if lines.is_empty() && is_last_look {
                break;
            }
            if lines.is_empty() {
                cx.out.keep_following()?;
                std::thread::sleep(LOOK_EVERY);
            } else if cx.json && !self.follow {
                // As JSON, a log that is not followed is one object.
                unprinted.extend(lines);
            } else {
                print(&lines, cx);
                has_printed = true;
            }
        }
        unprinted.extend(reader.rest()?);
        if !unprinted.is_empty() || cx.json && !has_printed {
            print(&unprinted, cx);
        } else if !has_printed {
            cx.tell(format_args!("{kind} {name} has printed nothing"));
        }
        Ok(Exit::Yes)
    }
}

/// Lines of a log, with each event of an agent put into words.
pub(crate) fn readable_log(bytes: &[u8]) -> Vec<u8> {
    let mut log = Vec::new();
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        match str::from_utf8(line).ok().and_then(agent_formats::headless::readable) {
            Some(words) if words.is_empty() => {}
            Some(words) => log.extend(words.bytes().chain([b'\n'])),
            None => log.extend(line),
        }
    }
    log
}
