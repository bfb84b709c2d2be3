//! The hooks, and the delivery cursor that they share with `deck alerts`.

use insta::assert_snapshot;

use super::*;

const STOP: &str = r#"sidewire hook stop <<<'{"session_id":"lead"}'"#;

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
        r#"echo '{"session_id":7}'"#,
        r#"echo '{"session_id":"../lead","cwd":"/no/such"}'"#,
        r#"echo '{"session_id":"auth","transcript_path":"/"}'"#,
        "printf '[%.0s' {1..5000}",
        "head -c 67108865 /dev/zero",
        r#"echo '{' >.booth/sidewire/decks.json; echo '{"session_id":"lead"}'"#,
    ];
    for (input, hook) in inputs.iter().flat_map(|input| [(input, "stop"), (input, "session-start")])
    {
        let ran = sandbox.sh(&format!("({input}) | sidewire hook {hook}"));
        assert_eq!((ran.code, &*ran.stdout), (0, ""), "{input}\n{ran}");
    }
}

#[test]
fn hooks_create_nothing_in_a_project_without_decks() {
    let sandbox = Sandbox::new();
    let script =
        format!("{STOP}; {}; sidewire deck alerts; ls -A", STOP.replace("stop", "session-start"));
    assert_eq!(sandbox.sh(&script).to_string(), ".git\n");
}

#[test]
fn the_daemon_follows_a_deck_through_its_hooks() {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire deck add auth --pane %7 --tmux-socket $SIDEWIRE_TMP/none");
    let mut daemon = Daemon::start(&sandbox, "--quiet 10ms");
    let start = |session: &str| {
        let input = format!(
            r#"{{\"session_id\":\"{session}\",\"transcript_path\":\"$PWD/{session}.jsonl\"}}"#
        );
        assert_eq!(
            sandbox.ok(&format!("TMUX_PANE=%7 sidewire hook session-start <<<\"{input}\"")),
            ""
        );
    };
    start("first");
    sandbox.record("first", &[RETRY]);
    daemon.until("auth: error retrying");
    start("resumed");
    sandbox.record("resumed", &[PROMPT]);
    daemon.until("auth: working");

    // Nothing in the transcript says that this turn is over.
    sandbox.write(".booth/reports/auth.md", REPORT);
    assert_eq!(sandbox.stop_hook("resumed"), None);
    daemon.until("check complete");
    assert_eq!(daemon.stop(), "");
}

#[test]
fn install_keeps_every_setting_and_can_be_repeated() {
    let sandbox = Sandbox::new();
    let theirs = r#"{"model": "opus", "hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}}"#;
    sandbox.write(".claude/settings.json", theirs);
    let planned = sandbox.ok("sidewire hook install --dry-run");
    assert_eq!(sandbox.read(".claude/settings.json"), theirs);
    assert_snapshot!(sandbox.ok("sidewire hook install; sidewire hook install"), @"
    added Stop and SessionStart to /home/me/project/.claude/settings.json
    both hooks are already in /home/me/project/.claude/settings.json
    ");
    assert_eq!(sandbox.read(".claude/settings.json"), planned);
    assert_snapshot!(planned.split_whitespace().collect::<String>(), @r#"{"model":"opus","hooks":{"Stop":[{"hooks":[{"command":"saydone"}]},{"hooks":[{"command":"sidewirehookstop","type":"command"}]}],"SessionStart":[{"hooks":[{"command":"sidewirehooksession-start","type":"command"}]}]}}"#);

    sandbox.write(".claude/settings.json", "{ // mine");
    assert_eq!(sandbox.sh("sidewire hook install").code, 3);
    assert_eq!(sandbox.read(".claude/settings.json"), "{ // mine");
}

const STOP_AGAIN: &str = r#"sidewire hook stop <<<'{"session_id":"lead","stop_hook_active":true}'"#;

#[test]
fn on_a_full_disk_an_alert_prolongs_a_turn_once() {
    // A limit on the size of files stands in for the full disk. The hook's output is a pipe.
    let script = format!("trap '' XFSZ; ulimit -f 0; {STOP}; {STOP_AGAIN}; {STOP_AGAIN}");
    let sandbox = with_one_alert();
    let ran = sandbox.sh(&format!("set -o pipefail; ({script}) 2>&1 | grep -c '\"block\"'"));
    assert_eq!(ran.to_string(), "1\n");
    assert!(sandbox.stop_hook("lead").is_some());
}

#[test]
fn an_alert_is_kept_from_a_stop_whose_block_would_be_ignored() {
    let sandbox = Sandbox::new();
    sandbox.add_deck("lead", "--dj");
    sandbox.add_deck("auth", "");
    sandbox.ok(&format!("{STOP}; for _ in {{2..7}}; do {STOP_AGAIN}; done"));
    let blocks = [8, 9].map(|_| {
        sandbox.record("auth", &[PROMPT, FAILURE]);
        Daemon::start(&sandbox, "").stop();
        sandbox.ok(STOP_AGAIN).contains("block")
    });
    assert_eq!(blocks, [true, false]);
    assert!(sandbox.stop_hook("lead").is_some());
}

#[test]
fn outside_git_a_deck_in_the_home_does_not_lead_install_to_the_users_own_settings() {
    let sandbox = Sandbox::new();
    sandbox
        .ok("cd ~; sidewire deck add h --session q; mkdir plain; cd plain; sidewire hook install");
    assert!(sandbox.path("/home/me/plain/.claude/settings.json").exists());
    assert!(!sandbox.path("/home/me/.claude").exists());
}
