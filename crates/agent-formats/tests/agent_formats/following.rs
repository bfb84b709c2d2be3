use std::fs;
use std::path::Path;

use agent_formats::{Follower, Transcript};
use tempfile::NamedTempFile;

use crate::append;
use crate::records::*;

fn file_with(records: &[&str]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    append(file.path(), jsonl(records));
    file
}

fn poll(follower: &mut Follower, path: &Path) -> Vec<String> {
    let news = follower.poll(&Transcript::open(path).unwrap().unwrap()).unwrap();
    news.unwrap_or_default().statuses.iter().map(ToString::to_string).collect()
}

#[test]
fn history_is_folded_and_news_is_not() {
    let (file, mut follower) =
        (file_with(&[PROMPT, FAILURE, PROMPT, RETRY, ANSWER, END]), Follower::new());
    assert_eq!(poll(&mut follower, file.path()), ["working", "idle turn-ended"]);
    assert!(poll(&mut follower, file.path()).is_empty());

    append(file.path(), jsonl(&[PROMPT, TOOL, FAILURE, PROMPT]));
    assert_eq!(poll(&mut follower, file.path()), ["working", "error failed", "working"]);
}

#[test]
fn a_line_is_held_until_its_newline() {
    let (file, mut follower) = (file_with(&[PROMPT]), Follower::new());
    poll(&mut follower, file.path());
    for piece in [&END[..9], &END[9..]] {
        append(file.path(), piece);
        assert!(poll(&mut follower, file.path()).is_empty());
    }
    append(file.path(), "\n");
    assert_eq!(poll(&mut follower, file.path()), ["idle turn-ended"]);
}

#[test]
fn a_file_that_shrinks_or_is_rewritten_is_history_again() {
    let (file, mut follower) = (file_with(&[PROMPT, TOOL, RESULT]), Follower::new());
    poll(&mut follower, file.path());
    fs::write(&file, jsonl(&[PROMPT, END])).unwrap();
    assert_eq!(poll(&mut follower, file.path()), ["idle turn-ended"]);

    fs::write(&file, "").unwrap();
    assert!(poll(&mut follower, file.path()).is_empty());
    fs::write(&file, jsonl(&[TOOL, FAILURE, PROMPT, MARKER, PROMPT, INTERRUPT])).unwrap();
    assert_eq!(poll(&mut follower, file.path()), ["idle interrupted"]);
}
