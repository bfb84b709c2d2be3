//! One state out of a transcript, a status file and hook events.

use std::time::{Duration, SystemTime};

use agent_formats::{Activity, Client, Doing, StatusFile};
use agents::{DEFAULT_STALL, Newcomer, Process, Seen, Session};
use deck_monitor::{Daemon, Error, Notice, Project, Timings, Waited};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use repo_context::{Env, Repo};
use serde_json::json;
use tempfile::TempDir;
use until::{Cancel, Until};

use crate::records::*;
use crate::{append, deck, project, seeded};

fn env(home: &TempDir) -> Env {
    Env::from_iter([("HOME", home.path())])
}

fn write_transcript(home: &TempDir, records: &[&str]) {
    append(&home.path().join(".claude/projects/-shop/s1.jsonl"), jsonl(records));
}

fn describe(session: &Session) -> String {
    let found = session.assess(SystemTime::now(), DEFAULT_STALL).unwrap();
    found.detail.map_or(found.glance.to_string(), |detail| format!("{}: {detail}", found.glance))
}

/// What a live Claude Code is doing whose status file has said `status` since now.
fn with_status_file(records: &[&str], status: &str) -> String {
    let home = tempfile::tempdir().unwrap();
    write_transcript(&home, records);
    let (status, waiting_for) = status.split_once(':').unwrap_or((status, ""));
    let file = json!({
        "pid": std::process::id(), "sessionId": "s1", "status": status, "waitingFor": waiting_for,
        "statusUpdatedAt": SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis(),
    });
    let file = StatusFile::parse(file.to_string().as_bytes()).unwrap();
    describe(&Session::of_status_file(&env(&home), &file))
}

/// Records that session `s1` is `doing` this, at the present end of its transcript.
fn record_hook(home: &TempDir, client: Client, doing: Doing) -> Session {
    let names = agents::Agents::of(&Repo::find(&env(home), home.path()).unwrap());
    let name = names.assign(&Newcomer::new("s1").process(Some(Process::current()))).unwrap().name;
    let mut activity = Activity::new(doing, SystemTime::now());
    let transcript = home.path().join(".claude/projects/-shop/s1.jsonl");
    activity.transcript_len = transcript.metadata().ok().map(|found| found.len());
    names.record_seen(&name, &Seen::new(client, activity)).unwrap();
    Session::of_agent(&env(home), &names.get(&name).unwrap().unwrap())
}

fn at(record: &str, year: u32) -> String {
    record.replacen('{', &format!(r#"{{"timestamp":"{year}-01-01T00:00:00Z","#), 1)
}

#[test]
fn a_status_file_corrects_the_transcript_where_that_misleads() {
    let cases: [(&[&str], &str, &str); 13] = [
        (&[PROMPT, TOOL], "waiting:permission prompt", "needs-attention permission: Bash"),
        (&[AGENTS], "waiting:permission prompt", "needs-attention permission"),
        (&[PLAN], "waiting:permission prompt", "needs-attention question: a plan awaits approval"),
        (&[PROMPT], "waiting:input needed", "needs-attention question"),
        (&[END], "waiting:dialog open", "needs-attention dialog"),
        (&[PROMPT, REQUEST], "idle", "idle interrupted"),
        (&[COMMAND], "idle", "idle started"),
        (&[END], "shell", "idle turn-ended"),
        (&[STREAM_BAD_RESULT], "idle", "error failed: API Error: 400"),
        (&[MARKER, END], "idle", "needs-attention marker: which?"),
        (&[REQUEST, REQUEST], "busy", "error retrying"),
        (&[AGENTS], "busy", "working background"),
        (&[PROMPT], "a later version's", "working"),
    ];
    for (records, status, expected) in cases {
        assert_eq!(with_status_file(records, status), expected, "{status} after {records:?}");
    }
}

#[test]
fn busy_counts_only_if_it_began_after_the_turn_ended() {
    assert_eq!(with_status_file(&[&at(END, 2001)], "busy"), "working");
    assert_eq!(with_status_file(&[&at(END, 2999)], "busy"), "idle turn-ended");
    assert_eq!(with_status_file(&[&at(FAILURE, 2999)], "busy"), "error failed");
}

#[test]
fn a_hook_event_counts_until_the_transcript_moves_on() {
    let home = tempfile::tempdir().unwrap();
    assert_eq!(describe(&record_hook(&home, Client::Codex, Doing::Started)), "idle started");
    write_transcript(&home, &[TASK_STARTED, CODEX_CALL]);
    let session = record_hook(&home, Client::Codex, Doing::Permission);
    assert_eq!(describe(&session), "needs-attention permission");
    write_transcript(&home, &[CODEX_QUESTION]);
    assert_eq!(describe(&session), "needs-attention question: Which one?");

    // Codex sends Stop while its dialog for the plan is open.
    write_transcript(&home, &[CODEX_OUTPUT, CODEX_PLAN_ITEM, TASK_COMPLETE]);
    let session = record_hook(&home, Client::Codex, Doing::Idle);
    assert_eq!(describe(&session), "needs-attention question: a plan awaits approval");
}

#[test]
fn a_rollout_is_found_by_its_session_id() {
    let (home, project) = project();
    let path = ".codex/sessions/2026/02/17/rollout-2026-02-17T12-00-00-s1.jsonl";
    append(&home.path().join(path), jsonl(&[TASK_FAILED]));
    project.add(deck("s1")).unwrap();
    let found = project.glances(SystemTime::now(), DEFAULT_STALL).unwrap().remove(0);
    assert_eq!((found.is_a_problem(), found.detail.as_deref()), (true, Some("quota")));
}

#[test]
fn a_claude_code_with_hooks_takes_its_check_with_no_pane() {
    let (home, project) = project();
    project.add(deck("s1")).unwrap();
    write_transcript(&home, &[PROMPT, END]);
    record_hook(&home, Client::ClaudeCode, Doing::Idle);
    let daemon = Daemon::claim(&project, Timings::default()).unwrap().unwrap();
    let stop = Cancel::new();
    let take = |project: &Project| project.take_text(&deck("s1"), 1000, &Until::forever());

    std::thread::scope(|scope| {
        scope.spawn(|| {
            let handover = Until::after(Duration::from_secs(30)).retry(|| take(&project));
            let handover = handover.unwrap().unwrap();
            assert!(handover.text().starts_with("[booth-check]"));
            handover.confirm().unwrap();
        });
        let mut last = String::new();
        let outcome = daemon.run(&Until::forever().or_cancelled(&stop), |notice| {
            if matches!(notice, Notice::Handed { .. } | Notice::Alerted(_)) {
                last = notice.to_string();
                stop.cancel();
            }
        });
        assert_eq!((outcome.ok(), &*last), (Some(()), "s1: its hook took the check"));
    });
    assert!(take(&project).unwrap().is_none());
}

#[test]
fn a_wait_is_cancelled_from_another_thread() {
    let (_home, project) = project();
    project.add(deck("s1")).unwrap();
    let cancel = Cancel::new();
    let until = Until::forever().or_cancelled(&cancel);
    std::thread::scope(|scope| {
        let waiting =
            scope.spawn(|| project.wait("s1".as_ref(), &until, &Timings::default(), drop));
        cancel.cancel();
        assert!(matches!(waiting.join().unwrap(), Err(Error::Cancelled)));
    });
}

#[test]
fn silence_is_a_stall_and_the_stop_hook_ends_only_the_work_before_it() {
    let (home, project) = project();
    let glance = |later| {
        let glances = project.glances(SystemTime::now() + later, DEFAULT_STALL).unwrap();
        glances[0].glance.as_ref().unwrap().to_string()
    };
    project.add(deck("s1")).unwrap();
    assert_eq!(glance(Duration::ZERO), "unknown");
    write_transcript(&home, &[PROMPT, THINKING]);
    assert_eq!(glance(Duration::from_mins(11)), "working stalled");

    record_hook(&home, Client::ClaudeCode, Doing::Idle);
    assert_eq!(glance(Duration::ZERO), "idle answered");
    write_transcript(&home, &[FEEDBACK]);
    assert_eq!(glance(Duration::ZERO), "working");
}

#[test]
fn a_wait_believes_a_provisional_state_only_once_it_has_lasted() {
    let wait = |record, limit, quiet| {
        let (home, project) = project();
        append(&home.path().join("t.jsonl"), jsonl(&[PROMPT, record]));
        let timings = Timings { quiet, retry_grace: Duration::MAX, ..Timings::default() };
        project.wait("t.jsonl".as_ref(), &Until::after(limit), &timings, drop).unwrap()
    };
    for record in [TOOL, AGENTS, ANSWER, RETRY] {
        assert!(matches!(wait(record, Duration::ZERO, Duration::MAX), Waited::TimedOut(_)));
    }
    for record in [END, INTERRUPT, FAILURE, LAST_RETRY, MARKER] {
        assert!(matches!(wait(record, Duration::ZERO, Duration::MAX), Waited::Stopped(_)));
    }
    assert!(matches!(wait(ANSWER, Duration::MAX, Duration::from_millis(30)), Waited::Stopped(_)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, ..seeded() })]

    #[test]
    fn a_detail_is_one_short_printable_line(text in "(?s).{0,300}", record in select(ALL), at: Index) {
        let said = json!({"type": "assistant", "message": {"content": format!("[NEEDS ATTENTION]{text}")}});
        let shown = with_status_file(&[&said.to_string()], "idle");
        let detail = shown.strip_prefix("needs-attention marker: ").unwrap();
        prop_assert!(detail.chars().count() <= 200 && !detail.contains(char::is_control));

        let cut: String = record.chars().take(at.index(record.len() + 1)).collect();
        let shown = with_status_file(&[record, &cut], "waiting:permission prompt");
        prop_assert!(shown.starts_with("needs-attention"));
    }
}
