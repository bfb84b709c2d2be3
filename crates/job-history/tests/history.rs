//! Records and logs, written and read back.
#![cfg(test)]

use std::fs;

use job_history::{AttemptOutcome, AttemptRecord, CheckRun, History, Log, LogReader};

fn record(id: &str, outcome: AttemptOutcome, reason: &str) -> AttemptRecord {
    AttemptRecord { id: id.into(), outcome, reason: Some(reason.into()), ..Default::default() }
}

#[test]
fn a_later_record_of_an_attempt_replaces_the_earlier_and_a_torn_line_costs_only_itself() {
    let dir = tempfile::tempdir().unwrap();
    let history = History::at(dir.path().join("job"));
    fs::write(history.path(), r#"{"attempt":{"id":"to"#).unwrap();
    history.append(&record("a", AttemptOutcome::Unfinished, "")).unwrap();
    history.append(&record("a", AttemptOutcome::Done, "")).unwrap();
    assert_eq!(history.read().unwrap().attempts, [record("a", AttemptOutcome::Done, "")]);
}

#[test]
fn feedback_outlasts_a_limit_and_a_reopening_and_ends_when_the_job_is_done() {
    let dir = tempfile::tempdir().unwrap();
    let history = History::at(dir.path().join("job"));
    let check = Some(CheckRun { passed: false, output: "expected 3\n# Task".into() });
    let failed = AttemptRecord { check, ..record("a", AttemptOutcome::Failed, "its check failed") };
    history.append(&failed).unwrap();
    history.append(&record("b", AttemptOutcome::Limited, "429")).unwrap();
    history.reopen(Some("Round down.")).unwrap();

    let past = history.read().unwrap();
    assert_eq!(past.last_since_reopening(), None);
    let expected = "The last attempt failed:\n\n> its check failed\n\n\
                    From its output:\n\n> expected 3\n> # Task\n\n\
                    A person added this note:\n\n> Round down.\n";
    assert_eq!(past.feedback().unwrap(), expected);

    history.append(&record("c", AttemptOutcome::Done, "")).unwrap();
    assert_eq!(history.read().unwrap().feedback(), None);
}

#[test]
fn a_log_leaves_out_a_silent_success_and_the_middle_of_a_flood() {
    let dir = tempfile::tempdir().unwrap();
    let log = Log::at(dir.path().join("logs/job"));
    drop(log.section("silent"));
    assert!(!log.path().exists());

    let mut flood = log.section("flood");
    for bytes in [b"start\n".as_slice(), &vec![0; 9_000_000], b"end"] {
        flood.write(bytes);
    }
    flood.close("exit status 0").unwrap();
    let text = fs::read_to_string(log.path()).unwrap();
    assert!(text.len() < (4 << 20) + 500);
    let text = text.replace('\0', "");
    let lines: Vec<_> = text.lines().map(|line| line.split(',').next().unwrap()).collect();
    assert_eq!(
        lines.join("|"),
        "--- flood|start||--- 4805705 bytes left out|end|--- exit status 0"
    );
}

#[test]
fn a_reader_holds_back_half_a_line_until_it_is_asked_for_the_rest() {
    let dir = tempfile::tempdir().unwrap();
    let log = Log::at(dir.path().join("job"));
    fs::write(log.path(), "one\ntw").unwrap();
    let mut reader = LogReader::new(log);
    assert_eq!(reader.whole_lines().unwrap(), b"one\n");
    assert_eq!(reader.whole_lines().unwrap(), b"");
    assert_eq!(reader.rest().unwrap(), b"tw");
}
