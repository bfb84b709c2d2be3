//! The hooks, and the delivery cursor that they share with `deck alerts`.

use insta::assert_snapshot;

use super::*;

const STOP: &str = r#"sidewire hook event <<<'{"hook_event_name":"Stop","session_id":"lead"}'"#;

fn with_one_alert() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.add_deck("lead", "--dj");
    sandbox.add_deck("auth", "");
    sandbox.record("auth", &[FAILURE]);
    Daemon::start(&sandbox, "").stop();
    sandbox
}

#[test]
fn an_alert_stays_until_it_has_been_printed() {
    let sandbox = with_one_alert();
    for command in [STOP, "sidewire deck alerts"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert!(
            sandbox
                .command("bash")
                .args(["-c", command])
                .stdout(writer)
                .status()
                .unwrap()
                .success()
        );
    }
    assert_eq!(sandbox.sh("sidewire deck alerts >&-").code, 3);
    assert_eq!(sandbox.stop_hook("stranger"), None);
    let printed =
        sandbox.ok("for flag in --peek '' '' --json; do sidewire deck alerts $flag; done");
    assert_snapshot!(without_times(&printed), @r#"
    [booth-alert]
      [TIME] Deck "auth" hit an error: its turn failed
    [/booth-alert]
    [booth-alert]
      [TIME] Deck "auth" hit an error: its turn failed
    [/booth-alert]
    []
    "#);
}

#[test]
fn of_racing_deliveries_one_gets_the_alert() {
    let script = format!("if ((N % 4)); then sidewire deck alerts; else {STOP}; fi");
    let racers = with_one_alert().race(16, &script);
    assert_eq!(racers.iter().filter(|racer| !racer.to_string().is_empty()).count(), 1);
}

#[test]
fn a_hook_exits_0_and_prints_nothing_on_any_bad_input() {
    let sandbox = with_one_alert();
    let inputs = [
        "true",
        "echo '{'",
        "echo null",
        r"printf '\xff\0\xfe'",
        r#"echo '{"hook_event_name":"Stop","session_id":7}'"#,
        r#"echo '{"hook_event_name":"Stop","session_id":"../lead","cwd":"/no/such"}'"#,
        r#"echo '{"hook_event_name":"Stop","session_id":"auth","transcript_path":"/"}'"#,
        "printf '[%.0s' {1..5000}",
        "head -c 67108865 /dev/zero",
        r#"echo '{' >.booth/sidewire/decks.json; echo '{"hook_event_name":"Stop","session_id":"lead"}'"#,
    ];
    for input in inputs {
        let ran = sandbox.sh(&format!("({input}) | sidewire hook event"));
        assert_eq!((ran.code, &*ran.stdout), (0, ""), "{input}\n{ran}");
    }
}

#[test]
fn the_role_passes_to_the_next_agent_in_that_pane_of_that_server() {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire deck add auth --pane %7 --tmux-socket $SIDEWIRE_TMP/none");
    let mut daemon = Daemon::start(&sandbox, "--quiet 10ms");
    let hook = |variables: &str, kind: &str, session: &str| {
        let transcript = sandbox.path(&format!("{session}.jsonl"));
        let event =
            json!({"hook_event_name": kind, "session_id": session, "transcript_path": transcript});
        sandbox.ok(&format!("echo '{event}' | {variables} sidewire hook event"));
        sandbox.ok("sidewire deck list --json").contains(&format!(r#""session_id":"{session}""#))
    };
    assert!(hook("TMUX_PANE=%7", "SessionStart", "first"));
    sandbox.record("first", &[RETRY]);
    daemon.until("auth: error retrying");

    assert!(!hook("TMUX_PANE=%8", "SessionStart", "neighbour"));
    assert!(!hook("TMUX_PANE=%7 TMUX=$SIDEWIRE_TMP/other,1,0", "SessionStart", "elsewhere"));
    assert!(!hook("TMUX_PANE=%7", "Stop", "child"));
    assert!(hook("TMUX_PANE=%7", "SessionStart", "second"));
    sandbox.record("second", &[PROMPT]);
    daemon.until("auth: working");

    // Nothing in the transcript says that this turn is over.
    sandbox.write(".booth/reports/auth.md", REPORT);
    hook("", "Stop", "second");
    daemon.until("check complete");
    assert_eq!(daemon.stop(), "");
}

const STOP_AGAIN: &str = r#"sidewire hook event <<<'{"hook_event_name":"Stop","session_id":"lead","stop_hook_active":true}'"#;

#[test]
fn on_a_full_disk_an_alert_prolongs_a_turn_once() {
    // A limit on the size of files stands in for the full disk. The hook's output is a pipe.
    let script = format!("trap '' XFSZ; ulimit -f 0; {STOP}; {STOP_AGAIN}; {STOP_AGAIN}");
    let sandbox = with_one_alert();
    let ran = sandbox.sh(&format!("set -o pipefail; ({script}) 2>&1 | grep -c 'booth-alert'"));
    assert_eq!(ran.to_string(), "1\n");
    assert!(sandbox.stop_hook("lead").is_some());
}

#[test]
fn an_alert_is_kept_from_a_stop_whose_block_would_be_ignored() {
    let sandbox = Sandbox::new();
    sandbox.add_deck("lead", "--dj");
    sandbox.add_deck("auth", "");
    sandbox.ok(&format!("{STOP}; for _ in {{2..6}}; do {STOP_AGAIN}; done"));
    let blocks = [7, 8].map(|_| {
        sandbox.record("auth", &[PROMPT, FAILURE]);
        Daemon::start(&sandbox, "").stop();
        sandbox.ok(STOP_AGAIN).contains("booth-alert")
    });
    assert_eq!(blocks, [true, false]);
    assert!(sandbox.stop_hook("lead").is_some());
}
