//! Reports on made-up records.

use job_history::{AgentRun, AttemptOutcome, AttemptRecord, CheckRun, Phase, Span, Usage};
use job_report::{Job, Past, Report, Standing};
use serde_json::json;

fn attempt(outcome: AttemptOutcome, client: &str, cost_usd: Option<f64>) -> AttemptRecord {
    let spent = Usage { tokens: Some(600), cost_usd };
    let session = Some("s 1".to_owned());
    AttemptRecord {
        id: format!("{outcome:?}"),
        outcome,
        spans: vec![Span { phase: Phase::Running, start_ms: 0, end_ms: 45_000 }],
        agent: Some(AgentRun { client: client.to_owned(), session, spent, ..AgentRun::default() }),
        ..AttemptRecord::default()
    }
}

fn job(id: &str, state: Standing, attempts: impl IntoIterator<Item = AttemptRecord>) -> Job {
    let mut past = Past::default();
    attempts.into_iter().for_each(|attempt| past.add(attempt));
    Job::new(id, state, None, past)
}

/// Each of its texts ends with `text`.
fn report(text: &str) -> Report {
    let with = |start: &str| format!("{start}{text}");
    let landed = AttemptRecord {
        commit: Some(with("0123456789abcdef")),
        files: vec![with("a.rs")],
        check: Some(CheckRun { passed: true, output: with("ok") }),
        ..attempt(AttemptOutcome::Done, "claude", Some(0.2))
    };
    let limited = attempt(AttemptOutcome::Limited, "claude", Some(0.1));
    let asked = AttemptRecord {
        reason: Some(with("Which port?")),
        ..attempt(AttemptOutcome::Blocked, "codex", None)
    };
    let mut jobs = vec![
        job(&with("build"), Standing::Done(with("done")), [limited, landed]),
        job("ship", Standing::Unfinished("ready".to_owned()), []),
        job("serve", Standing::NeedsPerson("failed".to_owned()), [asked]),
    ];
    jobs[0].title = Some(with("Build it"));
    jobs[2].remedy = Some(with("retry"));
    Report::new(with("shop"), jobs)
}

#[test]
fn what_needs_a_person_comes_first() {
    insta::assert_snapshot!(report("").lines().join("\n"), @r"
    serve [has a question]
      Which port?
      to go on: retry
      1 attempt, 45s, 600 tokens
      its session: codex resume 's 1'
    ship [ready]
    build [done] Build it
      landed as 0123456789, checked: a.rs
      1 attempt (met a limit, done), 1m 30s, 1,200 tokens, $0.30
      its session: claude --resume 's 1'
    3 jobs: 1 failed, 1 ready, 1 done; 1 landed; 1,800 tokens, $0.30; no price is known for 1 job
    ");
    assert_eq!(report("").short_lines().len(), 4);
}

#[test]
fn what_is_unknown_is_null() {
    let json = json!(report(""));
    assert_eq!((&json["cost_usd"], &json["tokens"]), (&json!(0.3), &json!(1800)));
    let facts = ["id", "state", "commit", "attempts", "cost_usd", "tokens"]
        .map(|key| &json["jobs"][1][key]);
    assert_eq!(json!(facts), json!(["ship", "ready", null, 0, null, null]));
    assert_eq!(json!(Report::new("none", Vec::new()))["cost_usd"], json!(null));
}

#[test]
fn every_text_stays_text() {
    let report = report("\"'></pre><script>\u{1b}[2J");
    let page = report.html(&std::env::temp_dir());
    assert!(
        !page.contains("<script") && !page.contains("\"'") && !page.contains('\u{1b}'),
        "{page}"
    );
    assert!(page.contains("Which port?&#34;&#39;&#62;&#60;/pre&#62;"), "{page}");
    assert!(!report.lines().concat().contains('\u{1b}'));
}
