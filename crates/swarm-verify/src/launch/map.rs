use std::ffi::OsString;
use std::num::NonZero;
use std::time::Duration;

use liveness::Process;

use super::output::Wanted;
use crate::{Counts, Policy, Warning};

/// A command to be run once for each of many inputs, by [`Session::map`](crate::Session::map).
///
/// In the command and in the output's path, `{}` stands for the input and `{name}` for its worker.
/// No shell is involved.
///
/// ```
/// use swarm_verify::{Cancel, Env, Map, Policy, Session};
///
/// let dir = tempfile::tempdir()?;
/// let session = Session::from_env(&Env::empty(), dir.path(), "tmp/swarm/s1");
/// let map = Map::new(["echo", "reviewed {}"], ["api", "db"])
///     .stdout("out/{name}.md")
///     .policy(Policy::default().retries(2));
///
/// assert!(session.map(&map, &Cancel::new(), |_| {})?.complete);
/// assert_eq!(std::fs::read_to_string(dir.path().join("out/db.md"))?, "reviewed db\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Map {
    pub(super) command: Vec<OsString>,
    pub(super) inputs: Vec<OsString>,
    /// With placeholders in its path.
    pub(super) output: Option<Wanted>,
    pub(super) feeds_stdin: bool,
    pub(super) at_once: usize,
    pub(super) fail_fast: bool,
    pub(super) policy: Policy,
    pub(super) launcher: Option<Process>,
}

/// How far a [`map`](crate::Session::map) has come.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    /// Its workers by state. Those that have yet to start are `missing`.
    pub counts: Counts,
    /// How much longer a rate limit holds back new starts.
    pub held_for: Duration,
    /// What has come up since the last report, and should be shown now.
    pub warnings: Vec<Warning>,
}

impl Map {
    /// Runs `command`, a program and its arguments, for four inputs at a time, and asks for no output.
    pub fn new(
        command: impl IntoIterator<Item = impl Into<OsString>>,
        inputs: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self {
            command: command.into_iter().map(Into::into).collect(),
            inputs: inputs.into_iter().map(Into::into).collect(),
            output: None,
            feeds_stdin: false,
            at_once: 4,
            fail_fast: false,
            policy: Policy::default(),
            launcher: None,
        }
    }

    /// Each command must write the file or directory at this path.
    pub fn path(self, template: impl Into<OsString>) -> Self {
        Self { output: Some(Wanted { path: template.into().into(), is_stdout: false }), ..self }
    }

    /// The stdout of each attempt that succeeds becomes the file at this path, in one step.
    pub fn stdout(self, template: impl Into<OsString>) -> Self {
        Self { output: Some(Wanted { path: template.into().into(), is_stdout: true }), ..self }
    }

    /// Whether each command gets its input, which must then be a file, on stdin.
    pub fn feed_stdin(self, feeds_stdin: bool) -> Self {
        Self { feeds_stdin, ..self }
    }

    /// How many workers run at a time.
    pub fn at_once(self, workers: NonZero<usize>) -> Self {
        Self { at_once: workers.get(), ..self }
    }

    /// Whether the first worker that has used up its attempts cancels the rest.
    pub fn fail_fast(self, fail_fast: bool) -> Self {
        Self { fail_fast, ..self }
    }

    /// Sets each worker's time limit, retries and check.
    pub fn policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    /// Runs on behalf of another process. If that is killed, the attempts under way are finished and
    /// signalled, and no more are started. A later `map` counts them towards its own limit.
    pub fn on_behalf_of(self, launcher: Process) -> Self {
        Self { launcher: Some(launcher), ..self }
    }

    pub(super) fn has_placeholder(&self) -> bool {
        self.mentions("{}") || self.mentions("{name}")
    }

    /// Whether the command has `text` in any of its words.
    pub(super) fn mentions(&self, text: &str) -> bool {
        self.command.iter().any(|word| word.to_string_lossy().contains(text))
    }
}
