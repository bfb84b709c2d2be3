//! How a command ended, and the end of what it printed.

use agent_formats::headless::Exit;
use child_run::Ending;

use crate::excerpt::{end_of, excerpt, last_lines};

/// How much of the end of each stream is kept.
const TAIL_BYTES: usize = 64 << 10;

/// How much of the end of a command's stdout is its result. Results go into prompts, several at once.
const RESULT_BYTES: usize = 16 << 10;

/// How much of each stream goes into a reason, and into a record.
pub(crate) const REASON_BYTES: usize = 1900;
pub(crate) const RECORD_BYTES: usize = 8 << 10;

/// What a command left behind.
#[derive(Clone, Debug)]
pub struct Output {
    /// How it ended.
    pub ending: Ending,
    /// The last 64 KiB of its stdout, from the start of a character.
    pub stdout: String,
    /// The same of its stderr.
    pub stderr: String,
}

/// The end of a stream.
#[derive(Default)]
pub(crate) struct Tail(Vec<u8>);

impl Output {
    pub(crate) fn exit(&self) -> Exit {
        match self.ending {
            Ending::Exited(0) => Exit::Success,
            Ending::Exited(_) => Exit::Failure,
            _ => Exit::Killed,
        }
    }

    /// How it ended and, from the next line on, `words`.
    pub(crate) fn explained_by(&self, words: &str) -> String {
        match words {
            "" => self.ending.to_string(),
            words => format!("{}:\n{words}", self.ending),
        }
    }

    /// An [`excerpt`] of each stream. A test runner prints its assertion on stdout,
    /// and a compiler its error on stderr.
    pub(crate) fn excerpt_of_both(&self, bytes: usize) -> String {
        let [stdout, stderr] = [&self.stdout, &self.stderr].map(|it| excerpt(it.trim(), bytes));
        format!("{stdout}\n{stderr}").trim().to_owned()
    }
}

impl Tail {
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        // Trimming only now and then keeps many small writes cheap.
        if self.0.len() > 4 * TAIL_BYTES {
            self.0.drain(..self.0.len() - 2 * TAIL_BYTES);
        }
    }

    pub(crate) fn text(&self) -> String {
        end_of(&String::from_utf8_lossy(&self.0), TAIL_BYTES).to_owned()
    }
}

/// At most [`RESULT_BYTES`] from the end of `stdout`, from the start of a line if one starts there.
pub(crate) fn result_of(stdout: &str) -> String {
    const CUT: &str = "[the start is left out]\n";
    let stdout = stdout.trim_end();
    if stdout.len() <= RESULT_BYTES {
        return stdout.to_owned();
    }
    [CUT, last_lines(stdout, RESULT_BYTES - CUT.len())].concat()
}
