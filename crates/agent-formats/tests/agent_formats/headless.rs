//! Driving the clients headless.

use std::time::{Duration, UNIX_EPOCH};

use agent_formats::headless::{
    Answer, Exit, Failure, FailureKind, Invocation, StatedStatus, Turn, Usage, readable,
};
use agent_formats::{Client, Env};
use serde_json::{Value, json};

fn parse(line: &str) -> Invocation {
    let argv: Vec<_> = line.split(' ').collect();
    Invocation::parse(argv.iter().find_map(Client::of).unwrap_or(Client::ClaudeCode), &argv)
        .unwrap()
}

/// The turn of a client that prints `events`, a few bytes at a time.
fn turn_in(env: &Env, line: &str, events: &[Value], stderr: &str) -> Turn {
    let mut reader = parse(line).reader();
    let plain = |event: &Value| event.as_str().map_or(event.to_string(), str::to_owned);
    let stdout = String::from_iter(events.iter().map(|event| plain(event) + "\n"));
    stdout.as_bytes().chunks(7).for_each(|bytes| reader.read_stdout(bytes));
    reader.read_stderr(stderr.as_bytes());
    reader.finish(env)
}

fn turn(line: &str, events: &[Value], stderr: &str) -> Turn {
    turn_in(&Env::empty(), line, events, stderr)
}

fn kind(turn: Turn) -> Option<FailureKind> {
    turn.failure.map(|failure| failure.kind)
}

fn limit_until(seconds: u64) -> Option<FailureKind> {
    Some(FailureKind::Limit { resets_at: Some(UNIX_EPOCH + Duration::from_secs(seconds)) })
}

#[test]
fn a_command_line_gains_events_and_loses_its_prompt_when_resumed() {
    const STREAM: &str = "--output-format stream-json --verbose";
    for (line, start, resume) in [
        (
            "/bin/claude --model m",
            "/bin/claude -p --model m @",
            "/bin/claude -p --model m @ --resume S",
        ),
        (
            "claude -p go --output-format=json --tools A B",
            "claude -p go --tools A B @",
            "claude -p --tools A B @ --resume S",
        ),
        (
            "env A=1 claude --session-id U -p -- go",
            "env A=1 claude --session-id U -p @ -- go",
            "env A=1 claude -p @ --resume S",
        ),
        ("bash wrap.sh -p go", "bash wrap.sh -p go @", "bash wrap.sh -p @ --resume S"),
        ("sh -c x$@ sh go", "sh -c x$@ sh go @", "sh -c x$@ sh @ --resume S"),
        (
            "codex -c a=1 exec -s read-only --json go",
            "codex -c a=1 exec -s read-only go --json",
            "codex -c a=1 exec -s read-only --json --cd . resume S -",
        ),
        (
            "opencode run --auto go on",
            "opencode run --auto go on --format json",
            "opencode run --auto --format json --session S",
        ),
    ] {
        let invocation = parse(line);
        let expand = |line: &str| line.replace(" @", &format!(" {STREAM}"));
        assert_eq!(invocation.start().join(" ".as_ref()), *expand(start));
        assert_eq!(invocation.resume("S").unwrap().join(" ".as_ref()), *expand(resume));
    }
    assert_eq!(parse("codex exec --ephemeral").resume("S"), None);
}

#[test]
fn what_cannot_be_driven_is_refused_with_the_remedy() {
    for (program, line, remedy) in [
        (Client::Codex, "codex go", "write `codex exec`"),
        (Client::Codex, "codex exec resume --last", "without `resume`"),
        (Client::ClaudeCode, "claude -p --continue", "without `--continue`"),
        (Client::ClaudeCode, "claude -p --input-format stream-json", "without `--input-format`"),
        (Client::ClaudeCode, "sh -c claude", "\"$@\""),
        (Client::OpenCode, "opencode", "write `opencode run`"),
    ] {
        let error = Invocation::parse(program, &Vec::from_iter(line.split(' '))).unwrap_err();
        assert!(error.to_string().contains(remedy), "{line}: {error}");
    }
    assert_eq!(parse("claude -p").missing_permission(), Some("--permission-mode acceptEdits"));
    assert_eq!(parse("claude -p --permission-mode=acceptEdits").missing_permission(), None);
    assert_eq!(parse("codex exec -C /elsewhere").option_that_leaves_directory(), Some("-C"));
    assert_eq!(parse("codex exec -C web").option_that_leaves_directory(), None);
}

#[test]
fn the_status_line_is_read_as_models_write_it() {
    use StatedStatus::{Blocked, Done, Unchanged};
    for (message, status, text) in [
        ("Fixed.\n\nSTATUS: done\n", Done, "Fixed."),
        ("Fixed.\n\n---\n**STATUS: DONE** ✅", Done, "Fixed."),
        ("Fixed.\n## **Status:** `done`.", Done, "Fixed."),
        ("Fixed.\n```text\nSTATUS: done\n```", Done, "Fixed."),
        ("Fixed. STATUS: done", Done, "Fixed."),
        ("It is there.\r\n- STATUS: unchanged (no edit)", Unchanged, "It is there.\n(no edit)"),
        ("STATUS: blocked\n\nWhich port?", Blocked, "Which port?"),
        ("STATUS: blocked — which port?", Blocked, "which port?"),
        ("STATUS: done\nNo, wait.\nSTATUS: blocked", Blocked, "STATUS: done\nNo, wait."),
    ] {
        assert_eq!(Answer::parse(message), Answer { text: text.to_owned(), status: Some(status) });
    }
    for message in [
        "I cannot say STATUS: done",
        "STATUS: done would be a lie",
        "STATUS: not done",
        "STATUS: done | unchanged | blocked",
        "Job 1\nStatus: done\nJob 2 failed",
        "It prints\n```\nSTATUS: done\n```\nand then hangs",
        "STATUS: blocked\nSTATUS: done\nWhich shall I write?",
    ] {
        assert_eq!(Answer::parse(message), Answer { text: message.to_owned(), status: None });
    }
}

#[test]
fn claude_s_result_is_printed_as_the_user_asked_for_it() {
    let init = json!({"type": "system", "subtype": "init", "session_id": "s"});
    let result = |text| json!({"type": "result", "result": text, "session_id": "s"});
    let printed = |line| turn(line, &[init.clone(), result("Hi \"é\"\nSTATUS: done")], "").printed;
    let clean = result("Hi \"é\"");
    assert_eq!(printed("claude -p"), "Hi \"é\"\n");
    assert_eq!(printed("claude -p --output-format json"), format!("{clean}\n"));
    assert_eq!(printed("claude -p --output-format json --verbose"), format!("[{init},{clean}]\n"));
    assert_eq!(printed("claude -p --output-format stream-json"), format!("{init}\n{clean}\n"));
}

#[test]
fn claude_s_denials_limits_and_errors_are_told_apart() {
    let denials =
        json!([{"tool_name": "Bash"}, {"tool_name": "Write", "tool_input": {"file_path": "a"}}]);
    let denied = turn("claude", &[json!({"type": "result", "permission_denials": denials})], "");
    assert_eq!((denied.denied_edits, denied.failure), (vec!["a".to_owned()], None));

    let error =
        |text| json!({"type": "result", "subtype": "success", "is_error": true, "result": text});
    let limit = json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 99}});
    assert_eq!(
        kind(turn("claude", &[limit, error("You've hit your weekly limit · resets 4pm")], "")),
        limit_until(99)
    );
    assert_eq!(
        kind(turn("claude", &[error("Not logged in · Please run /login")], "")),
        Some(FailureKind::LoggedOut)
    );
    assert_eq!(
        kind(turn("claude", &[], "No conversation found with session ID: x")),
        Some(FailureKind::UnknownSession)
    );
    assert_eq!(
        kind(turn("claude", &[json!({"type": "system", "session_id": "s"})], "")),
        Some(FailureKind::Other)
    );
    assert_eq!(kind(turn("claude", &[json!("Not logged in")], "")), Some(FailureKind::LoggedOut));
    assert_eq!(turn("claude", &[json!("Only text\nSTATUS: done")], "").printed, "Only text\n");
}

#[test]
fn usage_is_counted_once_across_resumes() {
    let usage = |tokens, cost| Usage { tokens: Some(tokens), cost_usd: Some(cost) };
    let before = usage(100, 0.25);
    let models =
        json!({"a": {"inputTokens": 200, "cacheReadInputTokens": 30}, "b": {"outputTokens": 20}});
    let claude = turn(
        "claude",
        &[json!({"type": "result", "total_cost_usd": 1.0, "modelUsage": models})],
        "",
    );
    assert_eq!((claude.spent(before), claude.total(before)), (usage(150, 0.75), usage(250, 1.0)));

    let nothing = json!({"type": "result", "total_cost_usd": 0, "modelUsage": {}, "usage": {"input_tokens": 0}});
    let limited = turn("claude", &[nothing], "");
    assert_eq!((limited.spent(before), limited.total(before)), (usage(0, 0.0), before));

    let step = json!({"type": "step_finish", "sessionID": "s", "part": {"reason": "stop", "cost": 0.5, "tokens": {"total": 10}}});
    let opencode = turn("opencode run", &[step.clone(), step], "");
    assert_eq!(
        (opencode.spent(before), opencode.total(before)),
        (usage(20, 1.0), usage(120, 1.25))
    );
    assert_eq!(turn("claude", &[], "").spent(before), Usage::default());
}

#[test]
fn codex_s_denial_is_on_stderr_and_its_reset_is_in_the_rollout() {
    let started = json!({"type": "thread.started", "thread_id": "t1"});
    let events = [
        started.clone(),
        json!({"type": "error", "message": "Reconnecting"}),
        json!({"type": "item.completed", "item": {"type": "agent_message", "text": "No."}}),
        json!({"type": "turn.completed", "usage": {"input_tokens": 30, "cached_input_tokens": 9, "output_tokens": 3}}),
    ];
    let denied = turn("codex exec", &events, "ERROR router: error=patch rejected: read-only\n");
    assert_eq!(denied.spent(Usage::default()), Usage { tokens: Some(33), cost_usd: None });
    assert_eq!(
        (denied.session.unwrap(), denied.printed, denied.failure),
        ("t1".into(), "No.\n".into(), None)
    );
    assert_eq!(denied.denied_edits, ["a file (read-only)"]);

    let home = tempfile::tempdir().unwrap();
    let day = home.path().join("sessions/2026/12/31");
    let limits = json!({"primary": {"used_percent": 100, "resets_at": 77}, "secondary": {"used_percent": 5, "resets_at": 999}});
    let count = json!({"payload": {"type": "token_count", "rate_limits": limits, "info": {"total_token_usage": {"input_tokens": 5}}}});
    std::fs::create_dir_all(&day).unwrap();
    std::fs::write(day.join("rollout-x-t1.jsonl"), count.to_string()).unwrap();
    let failed = json!({"type": "turn.failed", "error": {"message": "You’ve hit your usage limit. Try again later."}});
    let limited = turn_in(
        &Env::from_iter([("CODEX_HOME", home.path())]),
        "codex exec",
        &[started, failed],
        "",
    );
    assert_eq!(limited.spent(Usage::default()).tokens, Some(5));
    assert_eq!(kind(limited), limit_until(77));
}

#[test]
fn opencode_s_errors_and_denials_are_read() {
    let error = json!({"type": "error", "sessionID": "s", "error": {"data": {"message": "Slow", "statusCode": 429}}});
    assert_eq!(
        kind(turn("opencode run", &[error], "")),
        Some(FailureKind::Limit { resets_at: None })
    );
    let state = json!({"input": {"filePath": "a"}, "error": "The user rejected permission to use this specific tool call."});
    let denied = turn(
        "opencode run",
        &[json!({"type": "tool_use", "sessionID": "s", "part": {"tool": "write", "state": state}})],
        "",
    );
    assert_eq!((denied.denied_edits, denied.failure), (vec!["a".to_owned()], None));
}

#[test]
fn a_command_whose_last_words_are_a_client_s_error_has_failed() {
    let kind = |stdout| Failure::of_command(stdout, "", Exit::Success).map(|it| it.kind);
    let limit = FailureKind::Limit { resets_at: None };
    for (stdout, expected) in [
        ("thinking\nAPI Error: 529 Overloaded\n", FailureKind::Busy),
        ("API Error: Request rejected (429) · Slow down", FailureKind::Busy),
        ("You've hit your org's monthly spend limit · Ask", limit),
        ("Weekly limit reached · resets soon", limit),
        ("Invalid API key · Please run /login", FailureKind::LoggedOut),
        (
            r#"[{"type":"system"},{"type":"result","subtype":"error_max_turns","is_error":true}]"#,
            FailureKind::Other,
        ),
        (
            r#"{"type":"result","permission_denials":[{"tool_name":"Edit"}]}"#,
            FailureKind::DeniedEdit,
        ),
    ] {
        assert_eq!(kind(stdout), Some(expected), "{stdout}");
    }
    for stdout in [
        "API Error handling is fine",
        "API Error: 500\nRecovered",
        "HTTP 429 is handled",
        r#"{"type":"error","message":"a log line"}"#,
    ] {
        assert_eq!(kind(stdout), None, "{stdout}");
    }
}

#[test]
fn any_other_failure_has_the_command_s_own_words() {
    for (stdout, stderr, kind, message) in [
        ("API Error: 400 no\n", "noise", FailureKind::Other, "API Error: 400 no"),
        (
            "half a report",
            "call of overloaded f(int), line 429",
            FailureKind::Other,
            "call of overloaded f(int), line 429",
        ),
        ("one\ntwo\n\n", "", FailureKind::Other, "two"),
        ("Too many requests", "noise", FailureKind::Busy, "noise\nToo many requests"),
        (
            "",
            "x\nERROR: You’ve hit your usage limit.",
            FailureKind::Limit { resets_at: None },
            "You’ve hit your usage limit.",
        ),
    ] {
        assert_eq!(
            Failure::of_command(stdout, stderr, Exit::Failure),
            Some(Failure { kind, message: message.to_owned() })
        );
    }
    assert_eq!(Failure::of_command("half", "", Exit::Killed).unwrap().message, "");
}

#[test]
fn an_event_becomes_one_harmless_line() {
    let content =
        json!([{"text": "Let me\nlook\u{1b}[2J"}, {"name": "Bash", "input": {"command": "ls"}}]);
    let line = readable(&json!({"type": "assistant", "message": {"content": content}}).to_string())
        .unwrap();
    assert!(
        line.starts_with("Let me look")
            && line.ends_with("; → Bash ls")
            && !line.contains('\u{1b}'),
        "{line}"
    );
    assert_eq!(readable(r#"{"type": "turn.started"}"#).unwrap(), "");
    assert_eq!(readable(r#"{"type": "fruit"}"#), None);
}
