//! The daemon without tmux: what it logs, and what it survives.

use std::fs;
use std::time::Duration;

use insta::assert_snapshot;

use super::*;

#[test]
fn errors_and_markers_alert_once_and_a_retry_that_recovers_does_not() {
    let sandbox = Sandbox::new();
    sandbox.add_deck("auth", "");
    sandbox.add_deck("lead", "--dj");
    let mut daemon = Daemon::start(&sandbox, "--retry-grace 1h");
    for (name, records, notice) in [
        ("auth", &[PROMPT, RETRY][..], "error retrying"),
        ("auth", &[PROMPT, FAILURE], "error failed"),
        ("auth", &[END, PROMPT, MARKER], "needs-attention"),
        ("lead", &[FAILURE], "lead: error"),
        ("auth", &[MARKER, END, PROMPT, RETRY], "error retrying"),
    ] {
        sandbox.record(name, records);
        daemon.until(notice);
    }
    daemon.stop();
    sandbox.add_deck("late", "");
    let mut daemon = Daemon::start(&sandbox, "--retry-grace 50ms");
    sandbox.record("late", &[RETRY]);
    daemon.until("\"late\" hit an error");
    daemon.stop();
    assert_snapshot!(sandbox.logged().join("\n"), @r#"
    Deck "auth" hit an error: its turn failed
    Deck "auth" needs attention: see its last message
    Deck "auth" hit an error: it is still retrying
    Deck "late" hit an error: it is still retrying
    "#);
}

#[test]
fn a_turn_that_ended_while_the_daemon_was_down_is_alerted_once() {
    let sandbox = Sandbox::new();
    sandbox.add_deck("auth", "");
    drop(Daemon::start(&sandbox, ""));
    sandbox.write(".booth/reports/auth.md", REPORT);
    sandbox.record("auth", &[PROMPT, END]);
    (0..2).for_each(|_| drop(Daemon::start(&sandbox, "")));
    let ready = r#"Deck "auth" check complete. Report ready at .booth/reports/auth.md"#;
    assert_eq!(sandbox.logged(), [ready]);
}

#[test]
fn a_report_from_before_the_registration_is_not_the_decks() {
    let sandbox = Sandbox::new();
    sandbox.write(".booth/reports/auth.md", REPORT);
    sandbox.add_deck("auth", "");
    sandbox.record("auth", &[PROMPT, END]);
    Daemon::start(&sandbox, "--max-checks 0").stop();
    assert_snapshot!(sandbox.logged().join("\n"), @r#"Deck "auth" is idle after 0 booth checks, and there is no report with a status at .booth/reports/auth.md"#);
}

#[test]
fn kills_at_any_point_lose_no_alert_and_repeat_none() {
    const KILLS: u32 = 60;
    let sandbox = Sandbox::new();
    sandbox.add_deck("auth", "");
    for round in 0..KILLS {
        let daemon = Daemon::start(&sandbox, "");
        sandbox.record("auth", &[PROMPT, FAILURE]);
        // This spreads the kills over the daemon's work. The outcome must not depend on it.
        std::thread::sleep(Duration::from_micros(3) * round * round);
        drop(daemon);
    }
    Daemon::start(&sandbox, "").stop();
    assert_eq!(sandbox.logged().len(), KILLS as usize);
}

#[test]
fn it_survives_whatever_happens_to_a_transcript() {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire deck add a --transcript not/yet/a.jsonl");
    let mut daemon = Daemon::start(&sandbox, "");
    let (name, path) = ("not/yet/a", sandbox.path("not/yet/a.jsonl"));
    let mut expect = |notice: &str| assert_eq!(daemon.0.line(), notice);

    sandbox.write("not/yet/a.jsonl", format!("{PROMPT}\n{}", &RETRY[..20]));
    expect("a: working");
    sandbox.record(name, &[&RETRY[20..]]);
    expect("a: error retrying");

    append(&path, b"\xff\xc0 noise\n{\"type\":\"user\",\"message\":{\"content\":\"\xe9\xff\"}}\n");
    expect("a: working");
    let huge = RETRY.replace('}', &format!(r#","error":"{}"}}"#, "x".repeat(50_000_000)));
    sandbox.record(name, &[&huge]);
    expect("a: error retrying");

    fs::write(&path, format!("{PROMPT}\n")).unwrap();
    expect("a: working");
    sandbox.record("other", &[FAILURE, PROMPT, MARKER]);
    fs::rename(sandbox.path("other.jsonl"), &path).unwrap();
    expect("a: needs-attention marker");

    assert_snapshot!(daemon.stop(), @"sidewire: warning: skipping lines of /home/me/project/not/yet/a.jsonl that are not JSON records");
    assert_eq!(sandbox.logged().len(), 1);
}

#[test]
fn one_unreadable_transcript_costs_one_warning() {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire deck add bad --transcript pipe; mkfifo pipe");
    sandbox.add_deck("auth", "");
    let mut daemon = Daemon(sandbox.spawn("exec sidewire deck daemon --json"));
    daemon.until("ready");
    sandbox.record("auth", &[PROMPT]);
    assert_snapshot!(daemon.0.line(), @r#"{"event":"changed","deck":"auth","state":"working","reason":null,"offset":0}"#);
    assert_snapshot!(daemon.stop(), @"sidewire: warning: cannot use /home/me/project/pipe: it is a FIFO, not a regular file");
}

#[test]
fn it_ends_quietly_once_its_reader_has_gone() {
    assert_eq!(Sandbox::new().ok("sidewire deck daemon 2>&1 | head -1"), "following 0 decks\n");
}

#[test]
fn a_second_daemon_is_refused_until_the_first_is_dead() {
    let sandbox = Sandbox::new();
    let first = Daemon::start(&sandbox, "");
    assert_snapshot!(sandbox.sh("mkdir src; cd src; sidewire deck daemon"), @"
    [stderr] sidewire: a daemon is already running for /home/me/project
    [exit 1]
    ");
    drop(first);
    Daemon::start(&sandbox, "").stop();
}

#[test]
fn each_stall_is_told_once_even_across_a_restart() {
    let sandbox = Sandbox::new();
    sandbox.add_deck("auth", "");
    sandbox.record("auth", &[PROMPT]);
    sandbox.ok("touch -t 202001010000 auth.jsonl");
    for _ in 0..2 {
        Daemon::start(&sandbox, "").stop();
    }
    assert_eq!(
        sandbox.logged(),
        [r#"Deck "auth" has stalled: it is in a turn, and has gone silent"#]
    );

    sandbox.record("auth", &[PROMPT]);
    Daemon::start(&sandbox, "").stop();
    let mut daemon = Daemon(sandbox.spawn("exec sidewire deck daemon --stall 200ms"));
    daemon.until("has stalled");
    assert_eq!(sandbox.logged().len(), 2);
}

#[test]
fn a_report_of_failure_and_one_with_an_unknown_status_are_told_as_such() {
    let sandbox = Sandbox::new();
    for (name, status) in [("bad", "fail"), ("odd", "done")] {
        sandbox.add_deck(name, "");
        sandbox.write(&format!(".booth/reports/{name}.md"), REPORT.replace("SUCCESS", status));
        sandbox.record(name, &[PROMPT, END]);
    }
    let warnings = Daemon::start(&sandbox, "").stop();
    assert!(warnings.contains("odd.md does not count"), "{warnings}");
    assert_snapshot!(sandbox.logged().join("\n"), @r#"
    Deck "bad" reports that it failed (status FAIL). Report ready at .booth/reports/bad.md
    Deck "odd" is idle without a final report, and cannot be reached: it has no pane (.booth/reports/odd.md does not count: its status "done" is none of SUCCESS, FAIL, FAILED, ERROR, EXIT)
    "#);
}

#[test]
fn notify_runs_for_each_alert_and_its_failure_is_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.add_deck("auth", "");
    sandbox.record("auth", &[FAILURE, PROMPT, &MARKER.replace("Which?", "$(touch oops)?")]);
    let script = r#"--notify '{ echo "$SIDEWIRE_DECK $SIDEWIRE_ALERT"; cat; } >>told; exit 7'"#;
    let warnings = Daemon::start(&sandbox, script).stop();
    assert_eq!(warnings.matches("failed: exit status 7").count(), 2, "{warnings}");
    assert_snapshot!(sandbox.read("told"), @r#"
    auth deck-error
    Deck "auth" hit an error: its turn failed
    auth deck-needs-attention
    Deck "auth" needs attention: see its last message
    $(touch oops)?
    "#);
    assert_eq!(sandbox.ok("sidewire deck alerts").lines().count(), 4);
}

#[test]
fn it_ends_when_its_folder_is_renamed_since_another_could_start() {
    let sandbox = Sandbox::new();
    let first = Daemon::start(&sandbox, "");
    sandbox.ok("mv .git/sidewire old");
    let _second = Daemon::start(&sandbox, "");
    let ran = first.0.finish();
    assert!(ran.code == 3 && ran.stderr.contains("daemon.lock was removed"), "{ran}");
}
