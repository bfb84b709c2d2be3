//! The extra fields that `run` and `map` put in the signals they write.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, Fields, Signal};

/// What the process that ran a worker knows, and the worker's own word could not show.
#[derive(Clone, Debug, Default)]
pub(crate) struct RunFacts {
    /// Where the command ran, as a path from the swarm. The output is there or nowhere.
    pub(crate) dir: Option<PathBuf>,
    /// The output, if its path is not UTF-8 and so cannot be the signal's `path`.
    pub(crate) exact_path: Option<PathBuf>,
    /// Set if the output is not the work of the last attempt.
    pub(crate) stale: Option<Stale>,
    /// An empty output was asked to be accepted.
    pub(crate) allows_empty: bool,
    /// The digest of the input that `map` gave it.
    pub(crate) input: Option<String>,
    /// The input changed during the attempt, by the command's hand or by someone else's.
    pub(crate) input_was_edited: bool,
    /// The digest of the command that `map` was given, before its placeholders were filled in.
    pub(crate) command: Option<String>,
    /// The digest of the check that an attempt had to pass.
    pub(crate) check: Option<String>,
    /// Its `map` was stopped, so that another `map` should run it again.
    pub(crate) is_interrupted: bool,
}

/// What an output is that the last attempt did not touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stale {
    /// It was there before, and may well be right: `make` does not rewrite what is up to date.
    Earlier,
    /// A failed attempt wrote it.
    Leftover,
    /// A new one was asked for, by `expect --fresh` or by `map`, or a failed attempt may have
    /// written it.
    Refused,
}

impl RunFacts {
    /// `None` for a signal that a worker wrote itself.
    pub(crate) fn read(fields: &Fields<'_>) -> Option<Self> {
        let exact = |key| fields.get(key).and_then(from_hex);
        let dir = exact("run_dir_hex").or(fields.get("run_dir").map(PathBuf::from))?;
        Some(Self {
            dir: Some(dir),
            exact_path: exact("run_path_hex"),
            stale: fields.get("run_stale").map(|word| match word {
                "earlier" => Stale::Earlier,
                "leftover" => Stale::Leftover,
                _ => Stale::Refused,
            }),
            allows_empty: fields.get("run_allows_empty").is_some(),
            input: fields.get("run_input").map(str::to_owned),
            input_was_edited: fields.get("run_input_edited").is_some(),
            command: fields.get("run_command").map(str::to_owned),
            check: fields.get("run_check").map(str::to_owned),
            is_interrupted: fields.get("run_interrupted").is_some(),
        })
    }

    pub(crate) fn add_to(&self, signal: &mut Signal) -> Result<(), Error> {
        let stale = self.stale.map(|stale| match stale {
            Stale::Earlier => "earlier",
            Stale::Leftover => "leftover",
            Stale::Refused => "refused",
        });
        let fields = [
            ("run_dir", self.dir.as_ref().map(|dir| dir.to_string_lossy().into_owned())),
            ("run_dir_hex", self.dir.as_deref().and_then(hex_unless_utf8)),
            ("run_path_hex", self.exact_path.as_deref().and_then(hex_unless_utf8)),
            ("run_stale", stale.map(str::to_owned)),
            ("run_allows_empty", self.allows_empty.then(|| "true".to_owned())),
            ("run_input", self.input.clone()),
            ("run_input_edited", self.input_was_edited.then(|| "true".to_owned())),
            ("run_command", self.command.clone()),
            ("run_check", self.check.clone()),
            ("run_interrupted", self.is_interrupted.then(|| "true".to_owned())),
        ];
        let mut given = fields.into_iter().filter_map(|(key, value)| Some((key, value?)));
        given.try_for_each(|(key, value)| signal.set_extra(key, value))
    }
}

fn hex_unless_utf8(path: &Path) -> Option<String> {
    let bytes = path.as_os_str().as_bytes().iter();
    path.to_str().is_none().then(|| bytes.map(|byte| format!("{byte:02x}")).collect())
}

fn from_hex(hex: &str) -> Option<PathBuf> {
    let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
    let bytes = (0..hex.len()).step_by(2).map(byte).collect::<Option<_>>()?;
    Some(OsString::from_vec(bytes).into())
}
