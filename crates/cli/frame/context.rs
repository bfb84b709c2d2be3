use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use repo_context::Repo;
use state_file::{Env, Reader, decode_strict, printable};

use super::Failure;
use super::output::Output;

/// How many warnings of one batch are shown.
const MAX_WARNINGS: usize = 10;

/// A command's view of its process.
pub(crate) struct Context {
    pub(crate) env: Env,
    pub(crate) out: Output,
    /// Whether `--json` was given.
    pub(crate) json: bool,
    /// The words that name the command, such as `task` and `claim`.
    pub(super) command: Vec<String>,
    program: &'static str,
}

impl Context {
    pub(super) fn new(program: &'static str) -> Self {
        Self { env: Env::process(), out: Output::new(), json: false, command: Vec::new(), program }
    }

    pub(crate) fn working_dir(&self) -> Result<PathBuf, Failure> {
        let found = std::env::current_dir();
        found.map_err(|e| Failure::new(format!("cannot find the working directory: {e}")))
    }

    /// The project of the working directory.
    pub(crate) fn repo(&self) -> Result<Repo, Failure> {
        Ok(Repo::find(&self.env, self.working_dir()?)?)
    }

    /// All of stdin, which should hold `what`. A terminal is refused, as it would seem to hang.
    pub(crate) fn stdin(&self, reader: Reader, what: &str) -> Result<Vec<u8>, Failure> {
        if io::stdin().is_terminal() {
            return Err(Failure::new(format!("expected {what} on stdin, which is a terminal")));
        }
        Ok(reader.stream(io::stdin(), "stdin".as_ref())?)
    }

    /// As [`stdin`](Self::stdin), as text.
    pub(crate) fn stdin_text(&self, reader: Reader, what: &str) -> Result<String, Failure> {
        Ok(decode_strict(&self.stdin(reader, what)?, "stdin".as_ref())?.into_owned())
    }

    /// Prints `value` under `--json`, and otherwise `line`.
    pub(crate) fn show(&mut self, value: &impl serde::Serialize, line: impl Display) {
        if self.json { self.out.json(value) } else { self.out.line(line) }
    }

    pub(crate) fn warn(&self, message: impl Display) {
        self.tell(format_args!("warning: {message}"));
    }

    /// Warns of the first few, and counts the rest. `--json` shows them all.
    pub(crate) fn warn_each(&self, messages: impl IntoIterator<Item = impl Display>) {
        let mut messages = messages.into_iter();
        let shown = if self.json { usize::MAX } else { MAX_WARNINGS };
        messages.by_ref().take(shown).for_each(|message| self.warn(message));
        match messages.count() {
            0 => {}
            rest => self.warn(format_args!("and {rest} more (--json shows them)")),
        }
    }

    /// A line on stderr, after the program's name.
    pub(crate) fn tell(&self, message: impl Display) {
        self.note(format_args!("{}: {message}", self.program));
    }

    /// A line on stderr, as it is.
    pub(crate) fn note(&self, line: impl Display) {
        // One write, so that racing processes do not mix their lines. If stderr is closed there is
        // nobody left to tell.
        let _ = io::stderr().write_all(format!("{}\n", printable(&line.to_string())).as_bytes());
    }
}
