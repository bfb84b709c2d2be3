use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use deck_monitor::{Follower, Timings, Transcript, Waited, wait_for_transcript};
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

#[test]
fn a_wait_believes_a_provisional_state_only_once_it_has_lasted() {
    let mut timings = Timings::default();
    (timings.quiet, timings.retry_grace) = (Duration::MAX, Duration::MAX);
    let wait = |record, deadline, timings: &Timings| {
        wait_for_transcript(file_with(&[PROMPT, record]).path(), deadline, timings).unwrap()
    };
    for record in [TOOL, AGENTS, ANSWER, RETRY] {
        assert!(matches!(wait(record, Some(Instant::now()), &timings), Waited::TimedOut(_)));
    }
    for record in [END, INTERRUPT, FAILURE, LAST_RETRY, MARKER] {
        assert!(matches!(wait(record, Some(Instant::now()), &timings), Waited::Stopped(_)));
    }
    timings.quiet = Duration::from_millis(30);
    assert!(matches!(wait(ANSWER, None, &timings), Waited::Stopped(_)));
}
