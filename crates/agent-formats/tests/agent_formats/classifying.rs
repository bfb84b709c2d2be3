use std::fs;

use agent_formats::{Classifier, Follower, Reading, State, Transcript};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::records::*;
use crate::{append, seeded};

fn open(bytes: impl AsRef<[u8]>) -> Transcript {
    let file = tempfile::NamedTempFile::new().unwrap();
    append(file.path(), bytes);
    Transcript::open(file.path()).unwrap().unwrap()
}

fn trace(transcript: &Transcript) -> (String, Reading) {
    let mut changes = Vec::new();
    let reading = transcript.trace(|line, status| changes.push(format!("{line} {status}")));
    (changes.join(", "), reading.unwrap())
}

#[track_caller]
fn assert_changes(records: &[&str], expected: &str) {
    assert_eq!(trace(&open(jsonl(records))).0, expected);
}

#[test]
fn a_turn_is_work_then_an_answer_then_its_end() {
    let turn = [PROMPT, THINKING, TOOL, PROGRESS, RESULT, ANSWER, SUMMARY, END];
    assert_changes(&turn, "1 working, 6 idle answered, 8 idle turn-ended");
    assert_changes(
        &[TOOL, REFUSAL, PROGRESS, INTERRUPT],
        "1 working, 2 idle answered, 3 working, 4 idle interrupted",
    );
}

#[test]
fn housekeeping_changes_nothing() {
    let records = [END, META, COMPACTED, COMMAND, COMMAND_OUTPUT, BASH, SYNTHETIC, SIDECHAIN];
    assert_changes(&records, "1 idle turn-ended");
    assert_changes(&[STOP_PROGRESS, START_PROGRESS, NOVEL, NOT_JSON, "", "{}"], "");
}

#[test]
fn a_failure_outlasts_the_end_of_its_turn() {
    assert_changes(
        &[RETRY, FAILURE, SUMMARY, AGENTS, END, PROMPT],
        "1 error retrying, 2 error failed, 6 working",
    );
}

#[test]
fn only_a_real_prompt_or_an_interrupt_clears_the_marker() {
    let records = [MARKER, TOOL, RESULT, NOTIFICATION, FEEDBACK, FAILURE, END, PROMPT];
    assert_changes(&records, "1 needs-attention marker, 8 working");
    assert_changes(&[MARKER, INTERRUPT], "1 needs-attention marker, 2 idle interrupted");
}

#[test]
fn a_question_lasts_until_its_answer() {
    assert_changes(
        &[QUESTION, RESULT, PLAN],
        "1 needs-attention question, 2 working, 3 needs-attention question",
    );
}

#[test]
fn the_summary_of_a_hook_that_blocked_does_not_end_the_turn() {
    assert_changes(
        &[ANSWER, FEEDBACK, SUMMARY, TOOL, SUMMARY],
        "1 idle answered, 2 working, 5 idle answered",
    );
}

#[test]
fn background_agents_keep_a_deck_working() {
    assert_changes(
        &[AGENTS, NOTIFICATION, WORKFLOWS],
        "1 working background, 2 working, 3 working background",
    );
}

#[test]
fn codex_streams_and_rollouts_are_understood() {
    assert_changes(
        &[TURN_STARTED, STREAM_ERROR, ITEM, TURN_COMPLETED, TURN_FAILED],
        "1 working, 2 error retrying, 3 working, 4 idle turn-ended, 5 error failed",
    );
    assert_changes(
        &[TASK_STARTED, TASK_COMPLETE, TASK_ABORTED, TASK_FAILED],
        "1 working, 2 idle turn-ended, 3 idle interrupted, 4 error failed",
    );
}

#[test]
fn codex_needs_attention_for_the_marker_a_plan_and_a_question() {
    assert_changes(
        &[TURN_STARTED, ITEM_MARKER, TURN_COMPLETED],
        "1 working, 2 needs-attention marker",
    );
    assert_changes(
        &[TASK_STARTED, CODEX_QUOTED_MARKER, CODEX_OUTPUT, CODEX_MARKER, TASK_COMPLETE],
        "1 working, 4 needs-attention marker",
    );
    for plan in [CODEX_PLAN_ITEM, CODEX_PLAN_TEXT] {
        assert_changes(
            &[plan, TASK_COMPLETE, TASK_STARTED, CODEX_CALL, TASK_COMPLETE],
            "1 needs-attention question, 3 working, 5 idle turn-ended",
        );
    }
    assert_changes(
        &[CODEX_QUESTION, CODEX_OUTPUT, TASK_ABORTED, CODEX_OUTPUT],
        "1 needs-attention question, 2 working, 3 idle interrupted",
    );
}

#[test]
fn a_stream_of_claude_code_ends_with_its_result() {
    assert_changes(&[STREAM_INIT, STREAM_SUBAGENT, STREAM_RESULT], "1 working, 3 idle turn-ended");
    assert_changes(&[STREAM_INIT, STREAM_FAILURE], "1 working, 2 error failed");
    assert_changes(&[TOOL, STREAM_BAD_RESULT], "1 working, 2 error failed");
}

#[test]
fn a_subagents_own_file_is_about_the_subagent() {
    assert_changes(&[SIDECHAIN, SIDECHAIN_ANSWER], "1 working, 2 idle answered");
    assert_changes(&[PROMPT, SIDECHAIN, SIDECHAIN_ANSWER], "1 working");
    let mut classifier = Classifier::new();
    classifier.feed(0, SIDECHAIN.as_bytes()).unwrap();
    classifier.feed(80, SIDECHAIN_ANSWER.as_bytes()).unwrap();
    assert_eq!(classifier.status().state, State::Idle);
}

#[test]
fn a_second_request_in_a_row_is_a_retry() {
    assert_changes(
        &[PROMPT, REQUEST, TOOL, RESULT, REQUEST, NOVEL, REQUEST, REQUEST, ANSWER],
        "1 working, 7 error retrying, 9 idle answered",
    );
    assert_changes(&[REQUEST, BASH, REQUEST, COMPACT_BY_ITSELF, REQUEST], "1 working");
}

#[test]
fn compacting_by_hand_shows_that_a_turn_was_cut_short() {
    assert_changes(&[PROMPT, COMPACT_BY_HAND, COMPACTED, COMMAND], "1 working, 2 idle interrupted");
    assert_changes(&[PROMPT, COMPACT_BY_ITSELF, COMPACTED], "1 working");
    assert_changes(&[END, COMPACT_BY_HAND], "1 idle turn-ended");
}

#[test]
fn a_command_clears_the_marker_only_if_it_starts_a_turn() {
    assert_changes(&[MARKER, END, COMMAND, META, TOOL], "1 needs-attention marker, 5 working");
    assert_changes(&[MARKER, END, COMMAND, NOTIFICATION, TOOL], "1 needs-attention marker");
}

/// The line that is no record is counted only if that part of the file is replayed.
#[test]
fn only_the_last_turn_is_replayed_and_of_a_long_one_only_the_end() {
    let by_command = jsonl(&[NOT_JSON, END, COMMAND, TOOL, END]);
    let step = jsonl(&[TOOL, &RESULT.replace("[NEEDS ATTENTION]", &"x".repeat(3000))]);
    let long = jsonl(&[PROMPT, NOT_JSON, RESULT]) + &step.repeat(400) + END;
    for text in [by_command, long] {
        let reading = open(text).latest().unwrap();
        assert_eq!((reading.status.state, reading.skipped), (State::Idle, 0));
    }
}

#[test]
fn a_marker_holds_through_a_long_turn_wherever_it_lies() {
    let padded = |bytes| jsonl(&[&TOOL.replace("Bash", &"x".repeat(bytes))]);
    // The search reads blocks of 128 KiB, so some of these put the marker across two.
    let after_marker = MARKER.len() - MARKER.find("NEEDS").unwrap() + 1 + padded(0).len();
    for shift in (0..20).step_by(4) {
        let filler = padded((640 << 10) - after_marker + shift);
        let text = jsonl(&[PROMPT, TOOL, MARKER]) + &filler + &jsonl(&[TOOL, END]);
        assert_eq!(open(&text).latest().unwrap().status.state, State::NeedsAttention, "{shift}");
    }
}

#[test]
fn a_status_points_at_its_record() {
    let status = open(jsonl(&[PROMPT, END, META])).latest().unwrap().status;
    assert_eq!(status.offset, PROMPT.len() as u64 + 1);
}

#[test]
fn the_way_a_transcript_was_saved_makes_no_difference() {
    let clean = jsonl(&[PROMPT, ANSWER, END]);
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let forms: [Vec<u8>; 3] =
        [clean.trim_end().into(), clean.chars().map(|c| c as u8).collect(), windows.into()];
    for (number, form) in forms.iter().enumerate() {
        let (changes, reading) = trace(&open(form));
        assert_eq!(changes, "1 working, 2 idle answered, 3 idle turn-ended", "form {number}");
        assert_eq!((reading.skipped, open(form).latest().unwrap()), (0, reading), "form {number}");
    }
}

#[test]
fn a_line_over_the_limit_is_skipped_and_counted() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("t.jsonl");
    append(&path, jsonl(&[PROMPT]));
    fs::File::options().write(true).open(&path).unwrap().set_len(65 << 20).unwrap();
    append(&path, jsonl(&["", END]));
    let reading = Transcript::open(&path).unwrap().unwrap().latest().unwrap();
    assert_eq!((reading.status.state, reading.skipped), (State::Idle, 1));
}

#[test]
fn a_file_that_is_read_in_pieces_keeps_its_order_and_its_line_numbers() {
    let long_tool = TOOL.replace("Bash", &"x".repeat(700_000));
    let transcript = open(jsonl(&[&long_tool, NOT_JSON, END].repeat(20)).trim_end());
    let turn = |n| format!("{} working, {} idle turn-ended", 3 * n + 1, 3 * n + 3);
    let (changes, reading) = trace(&transcript);
    assert_eq!((changes, reading.skipped), ((0..20).map(turn).collect::<Vec<_>>().join(", "), 20));
}

fn transcripts() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(select(ALL), 0..30).prop_map(|records| jsonl(&records).into_bytes())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_quick_answer_equals_the_replay_for_any_prefix(bytes in transcripts(), cut: Index) {
        let line_ends = (0..bytes.len()).filter(|&at| bytes[at] == b'\n');
        let mut ends: Vec<_> = line_ends.flat_map(|at| [at, at + 1]).collect();
        ends.push(cut.index(bytes.len() + 1));
        ends.sort_unstable();
        let (file, mut written) = (tempfile::NamedTempFile::new().unwrap(), 0);
        for end in ends {
            append(file.path(), &bytes[std::mem::replace(&mut written, end)..end]);
            let transcript = Transcript::open(file.path()).unwrap().unwrap();
            prop_assert_eq!(transcript.latest().unwrap().status, trace(&transcript).1.status);
        }
    }

    #[test]
    fn the_quick_answer_equals_the_replay_in_a_long_turn(head in transcripts(), tail in transcripts()) {
        let long_line = jsonl(&[&RESULT.replace("[NEEDS ATTENTION]", &"x".repeat(520 << 10))]);
        let transcript = open([&head, long_line.as_bytes(), &tail].concat());
        prop_assert_eq!(transcript.latest().unwrap().status, trace(&transcript).1.status);
    }

    #[test]
    fn following_in_pieces_equals_the_replay(bytes in transcripts(), piece in 1..400_usize) {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut follower = Follower::new();
        for piece in bytes.chunks(piece) {
            append(file.path(), piece);
            follower.poll(&Transcript::open(file.path()).unwrap().unwrap()).unwrap();
            follower = serde_json::from_value(serde_json::to_value(follower).unwrap()).unwrap();
        }
        prop_assert_eq!(follower.status(), trace(&open(bytes)).1.status);
    }

    #[test]
    fn a_refused_line_leaves_the_state_alone(record in select(ALL), at: Index, noise: Vec<u8>) {
        let (head, tail) = record.as_bytes().split_at(at.index(record.len()));
        for line in [&noise, &[head, &noise, tail].concat()] {
            let mut classifier = Classifier::new();
            classifier.feed(0, TOOL.as_bytes()).unwrap();
            let before = classifier.clone();
            prop_assert!(classifier.feed(1, line).is_ok() || classifier == before);
        }
    }
}
