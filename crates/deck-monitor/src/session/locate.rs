//! Where the clients keep the transcript of a session.

use std::path::{Path, PathBuf};

use agent_formats::Client;
use state_file::{Env, Name, list_dir};

use crate::Error;

/// Codex has a folder for each day. A session that began earlier than this many of them is found
/// only by the path that its hooks give.
const CODEX_DAYS: usize = 31;

/// The transcript of a session: at `known` if it is there, else wherever its client has it now.
/// Claude Code moves the file when the agent enters or leaves a worktree.
pub(super) fn locate(
    env: &Env,
    session_id: Option<&str>,
    known: Option<&Path>,
) -> Result<Option<PathBuf>, Error> {
    if known.is_some_and(Path::exists) {
        return Ok(known.map(Path::to_owned));
    }
    let found = match session_id.and_then(|id| Name::parse(id).ok()) {
        Some(id) => match of_claude_code(env, &id)? {
            None if known.is_none() => of_codex(env, &id)?,
            found => found,
        },
        None => None,
    };
    Ok(found.or(known.map(Path::to_owned)))
}

/// The session that a transcript belongs to, if Claude Code has named the file.
pub(super) fn session_of(transcript: &Path) -> Option<&str> {
    transcript.file_stem()?.to_str()
}

fn of_claude_code(env: &Env, id: &Name) -> Result<Option<PathBuf>, Error> {
    let Some(config) = Client::ClaudeCode.config_dir(env) else {
        return Ok(None);
    };
    let file_name = format!("{id}.jsonl");
    let dirs = list_dir(&config.join("projects"))?;
    let candidates = dirs.iter().map(|dir| dir.path().join(&file_name));
    let dated = candidates.filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)));
    Ok(dated.max().map(|(_, path)| path))
}

/// Rollouts are `sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl`.
fn of_codex(env: &Env, id: &Name) -> Result<Option<PathBuf>, Error> {
    let Some(config) = Client::Codex.config_dir(env) else {
        return Ok(None);
    };
    let mut dirs = vec![config.join("sessions")];
    for _level in ["year", "month", "day"] {
        dirs = entries(&dirs)?.into_iter().filter(|path| path.is_dir()).collect();
        dirs.sort_by(|one, other| other.cmp(one));
        dirs.truncate(CODEX_DAYS);
    }
    let ending = format!("-{id}.jsonl");
    Ok(entries(&dirs)?.into_iter().find(|path| path.to_string_lossy().ends_with(&ending)))
}

fn entries(dirs: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut paths = Vec::new();
    for dir in dirs {
        paths.extend(list_dir(dir)?.iter().map(|entry| entry.path()));
    }
    Ok(paths)
}
