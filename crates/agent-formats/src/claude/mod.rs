//! What is peculiar to Claude Code.

pub(crate) mod headless;
mod status_file;
mod status_line;

use std::path::{Path, PathBuf};

use state_file::{Env, Name, Reader, list_dir, parse_json};

use crate::Error;
use crate::object::Object;
pub use status_file::{ClientStatus, StatusFile};
pub use status_line::StatusLineInput;

/// Where it keeps the user's own files.
pub(crate) fn config_dir(env: &Env) -> Option<PathBuf> {
    env.path("CLAUDE_CONFIG_DIR").or_else(|| Some(env.path("HOME")?.join(".claude")))
}

/// The pid of the Claude Code that runs this hook or command.
pub fn pid(env: &Env) -> Option<u32> {
    env.text("CLAUDE_PID")?.parse().ok()
}

/// Whether this is a run of `claude -p`, which prints its last message and exits.
///
/// A session that was sent to the background is unattended too, but goes on after a turn.
pub(crate) fn is_headless(env: &Env) -> bool {
    let is_sdk = env.text("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry.starts_with("sdk"));
    match env.text("CLAUDE_CODE_SESSION_ATTENDED") {
        Some(attended) if attended == "0" => is_sdk || env.path("CLAUDE_JOB_DIR").is_none(),
        Some(_) => false,
        None => is_sdk,
    }
}

/// The session that `/background` has ended in order to start `session_id` in this process.
pub fn moved_from(env: &Env, session_id: &str) -> Option<String> {
    let text = Reader::record().text(&env.path("CLAUDE_JOB_DIR")?.join("state.json")).ok()??;
    let job: Object = parse_json(&text).ok()?;
    // An agent that the background session starts inherits the variable.
    job.text("movedFromSessionId").filter(|_| job.text("sessionId").as_deref() == Some(session_id))
}

/// The transcript of a session. It moves when the agent enters or leaves a worktree.
///
/// # Errors
///
/// If the folder of transcripts cannot be listed.
pub fn find_transcript(env: &Env, session_id: &Name) -> Result<Option<PathBuf>, Error> {
    let Some(config) = config_dir(env) else {
        return Ok(None);
    };
    let file_name = format!("{session_id}.jsonl");
    let dirs = list_dir(&config.join("projects"))?;
    let candidates = dirs.iter().map(|dir| dir.path().join(&file_name));
    let dated = candidates.filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)));
    Ok(dated.max().map(|(_, path)| path))
}

/// The session that a transcript belongs to, if it was Claude Code that named the file.
pub fn session_of_transcript(transcript: &Path) -> Option<&str> {
    transcript.file_stem()?.to_str()
}
