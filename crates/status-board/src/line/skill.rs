//! The skill that a session called last.

use std::path::Path;

use memchr::memmem::Finder;
use serde_json::Value;
use state_file::{LinesFromEnd, Reader, decode, parse_json};

/// How much of a transcript's end is searched, so that its size does not matter.
const TAIL_BYTES: usize = 256 << 10;

pub(super) fn last_in(transcript: &Path) -> Option<String> {
    let (file, metadata) = Reader::bulk().open(transcript).ok()??;
    let tail = metadata.len().saturating_sub(TAIL_BYTES as u64)..metadata.len();
    let mut lines = LinesFromEnd::new(&file, tail, TAIL_BYTES);
    let mention = Finder::new(r#""Skill""#);
    while let Some(line) = lines.next_line().ok()? {
        let candidate = line.bytes.filter(|bytes| mention.find(bytes).is_some());
        if let Some(skill) = candidate.and_then(called_on) {
            return Some(skill);
        }
    }
    None
}

fn called_on(line: &[u8]) -> Option<String> {
    let entry: Value = parse_json(&decode(line)).ok()?;
    let blocks = entry["message"]["content"].as_array()?.iter().rev();
    let mut calls = blocks.filter(|block| block["type"] == "tool_use" && block["name"] == "Skill");
    let name = calls.find_map(|call| call["input"]["skill"].as_str())?.rsplit(':').next()?;
    (!name.is_empty()).then(|| name.to_owned())
}
