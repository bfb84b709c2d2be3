//! What is peculiar to Codex.

mod exec;
pub(crate) mod headless;
mod patch;

use std::path::{Path, PathBuf};

use liveness::Process;
use state_file::{Env, Name, list_dir};

use crate::{Error, Transcript};
pub use exec::ExecEvent;
pub(crate) use patch::{patched_by_shell, patched_paths};

/// Codex has a folder for each day. A session that began earlier than this many of them is found
/// only by the path that its hooks give.
const DAYS_SEARCHED: usize = 31;

/// Where it keeps the user's own files.
pub(crate) fn config_dir(env: &Env) -> Option<PathBuf> {
    env.path("CODEX_HOME").or_else(|| Some(env.path("HOME")?.join(".codex")))
}

/// Whether a process is Codex. Its own downloads are named after their target, as in
/// `codex-x86_64-unknown-linux-musl`.
pub(crate) fn is_client(process: &Process) -> bool {
    let is_download =
        |name: &str| name.starts_with("codex-x86_64") || name.starts_with("codex-aarch64");
    process.program().is_some_and(|name| name == "codex" || is_download(&name))
}

/// Whether a transcript is that of `codex exec`, which prints its last message and exits.
pub(crate) fn is_headless(transcript: &Path) -> bool {
    let opened = Transcript::open(transcript).unwrap_or(None);
    opened.is_some_and(|transcript| transcript.details(0).began_as_exec())
}

/// The transcript of a session: `sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl`.
///
/// # Errors
///
/// If one of those folders cannot be listed.
pub fn find_transcript(env: &Env, session_id: &Name) -> Result<Option<PathBuf>, Error> {
    let Some(config) = config_dir(env) else {
        return Ok(None);
    };
    let mut dirs = vec![config.join("sessions")];
    for _level in ["year", "month", "day"] {
        dirs = entries(&dirs)?.into_iter().filter(|path| path.is_dir()).collect();
        dirs.sort_by(|one, other| other.cmp(one));
        dirs.truncate(DAYS_SEARCHED);
    }
    let ending = format!("-{session_id}.jsonl");
    Ok(entries(&dirs)?.into_iter().find(|path| path.to_string_lossy().ends_with(&ending)))
}

fn entries(dirs: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut paths = Vec::new();
    for dir in dirs {
        paths.extend(list_dir(dir)?.iter().map(|entry| entry.path()));
    }
    Ok(paths)
}
