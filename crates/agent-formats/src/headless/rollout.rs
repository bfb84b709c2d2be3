//! What Codex leaves out of a failed turn's events, and writes only to the session's rollout.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;
use state_file::{Env, Reader, parse_json};

use super::Usage;
use super::fact::unix_time;
use crate::Client;
use crate::codex::headless::usage as codex_usage;

/// The counts are written at the end of each request.
const TAIL_BYTES: u64 = 1 << 20;

/// The session's total so far, and when the last of its exhausted limits resets.
pub(super) fn read(env: &Env, session: &str) -> Option<(Usage, Option<SystemTime>)> {
    let sessions = Client::Codex.config_dir(env)?.join("sessions");
    let path = find(&sessions, &format!("-{session}.jsonl"), 3)?;
    let (mut file, metadata) = Reader::bulk().open(&path).ok()??;
    file.seek(SeekFrom::Start(metadata.len().saturating_sub(TAIL_BYTES))).ok()?;
    let mut tail = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut tail).ok()?;

    let tail = String::from_utf8_lossy(&tail);
    let lines = tail.lines().rev().filter(|line| line.contains("\"token_count\""));
    let counts: Vec<Value> = lines.filter_map(|line| parse_json(line).ok()).collect();
    let mut totals =
        counts.iter().map(|it| codex_usage(&it["payload"]["info"]["total_token_usage"]));
    let limits = &counts.first()?["payload"]["rate_limits"];
    let windows = [&limits["primary"], &limits["secondary"]].into_iter();
    let exhausted =
        windows.filter(|it| it["used_percent"].as_f64().is_none_or(|used| used >= 100.0));
    let resets_at = exhausted.filter_map(|it| unix_time(&it["resets_at"])).max();
    Some((totals.find(|it| it.tokens.is_some()).unwrap_or_default(), resets_at))
}

/// Rollouts are in folders `YEAR/MONTH/DAY`. The newest are searched first.
fn find(dir: &Path, ending: &str, depth: usize) -> Option<PathBuf> {
    let mut paths = state_file::list_dir(dir).ok()?.into_iter().rev().map(|entry| entry.path());
    match depth {
        0 => paths.find(|path| path.to_string_lossy().ends_with(ending)),
        _ => paths.find_map(|path| find(&path, ending, depth - 1)),
    }
}
