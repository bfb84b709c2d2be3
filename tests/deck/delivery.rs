//! The whole way from a transcript to an agent's keyboard.

use insta::assert_snapshot;

use super::*;
use crate::sandbox::eventually;
use crate::tmux::Tmux;

const QUICK: &str = "--enter-delay 10ms";

const CHECK: &str = "<paste>[booth-check]
  Self-verify your work. Read check.md for instructions.
  Instructions: /home/me/project/.booth/check.md Report: /home/me/project/.booth/reports/auth.md
[/booth-check]</paste>";

const READY: &str = r#"[booth-alert]
  [TIME] Deck "auth" check complete. Report ready at .booth/reports/auth.md
[/booth-alert]"#;

/// Has a deck take a turn, while a DJ's transcript ends in `dj_record`. Returns what the DJ then
/// has from its pane, and from its Stop hook.
fn finish_a_deck(dj_record: &str, last_notice: &str) -> Option<(String, Option<String>)> {
    let sandbox = Sandbox::new();
    let tmux = Tmux::start(&sandbox)?;
    tmux.add_agent("lead", "--dj");
    sandbox.record("lead", &[dj_record]);
    let mut daemon = Daemon::start(&sandbox, QUICK);

    tmux.add_agent("auth", "");
    sandbox.record("auth", &[PROMPT, ANSWER, END]);
    daemon.until(last_notice);
    assert_eq!(daemon.stop(), "");

    assert_eq!(tmux.keys("auth"), format!("{CHECK}<enter>\n"));
    assert_eq!((sandbox.logged().len(), sandbox.stop_hook("auth")), (1, None));
    let received = (tmux.keys("lead"), sandbox.stop_hook("lead"));
    assert_eq!(sandbox.stop_hook("lead"), None);
    Some(received)
}

#[test]
fn an_idle_dj_hears_of_a_checked_deck_through_its_pane() {
    let Some(received) = finish_a_deck(END, "lead: typed alert") else { return };
    assert_eq!(received, (format!("<paste>{READY}</paste><enter>\n"), None));
}

#[test]
fn a_busy_dj_hears_of_a_checked_deck_through_its_stop_hook() {
    let Some(received) = finish_a_deck(PROMPT, "check complete") else { return };
    assert_eq!(received, (String::new(), Some(READY.into())));
}

#[test]
fn a_pane_in_copy_mode_gets_its_check_whole() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    tmux.add_agent("auth", "");
    // Back in copy mode as soon as the text is in, as if someone were scrolling.
    tmux.run("copy-mode -t auth: \\; set-hook -g after-paste-buffer 'copy-mode -t auth:'");
    sandbox.record("auth", &[PROMPT, END]);
    Daemon::start(&sandbox, QUICK).until("auth: typed check");
    assert_eq!(tmux.keys("auth"), format!("{CHECK}<enter>\n"));
}

#[test]
fn an_agent_that_turns_busy_after_the_paste_gets_no_enter() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    tmux.add_agent("auth", "");
    sandbox.write(
        "turn-busy",
        format!("echo '{PROMPT}' >>'{}'", sandbox.path("auth.jsonl").display()),
    );
    tmux.run("set-hook -g after-paste-buffer \"run-shell 'sh $PWD/turn-busy'\"");
    let mut daemon = Daemon::start(&sandbox, QUICK);
    sandbox.record("auth", &[PROMPT, END]);
    daemon.until("auth: idle");
    daemon.until("auth: working");
    daemon.stop();
    assert_eq!(tmux.keys("auth"), CHECK);
}

#[test]
fn nothing_is_typed_into_a_shell_and_the_dj_is_told_instead() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    tmux.add_deck("exited", "PS1=ready exec bash --norc", "");
    sandbox.add_deck("closed", "--pane %99 --tmux-socket $SIDEWIRE_TMP/tmux");
    sandbox.add_deck("headless", "");
    let mut daemon = Daemon::start(&sandbox, QUICK);
    for name in ["exited", "closed", "headless"] {
        sandbox.record(name, &[PROMPT, END]);
        daemon.until("cannot be reached");
    }
    daemon.stop();
    assert!(!tmux.screen("exited").contains("booth"));
    assert_snapshot!(sandbox.logged().join("\n"), @r#"
    Deck "exited" is idle without a final report, and cannot be reached: pane %0 is at a shell (bash), so its agent has exited
    Deck "closed" is idle without a final report, and cannot be reached: pane %99 is gone
    Deck "headless" is idle without a final report, and cannot be reached: it has no pane
    "#);
}

#[test]
fn alerts_wait_for_a_dj_whose_agent_has_exited() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    tmux.add_deck("lead", "PS1=ready exec bash --norc", "--dj");
    sandbox.record("lead", &[END]);
    sandbox.add_deck("auth", "");
    sandbox.record("auth", &[FAILURE]);
    let warnings = Daemon::start(&sandbox, QUICK).stop();
    assert!(warnings.contains("cannot reach the DJ \"lead\": pane %0 is at a shell"), "{warnings}");
    assert!(sandbox.ok("sidewire deck alerts").contains("its turn failed"));
}

#[test]
fn beats_back_off_until_a_deck_changes() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    tmux.add_agent("lead", "--dj");
    sandbox.record("lead", &[END]);
    sandbox.add_deck("auth", "");
    sandbox.record("auth", &[PROMPT]);
    let mut daemon = Daemon::start(&sandbox, &format!("{QUICK} --beat 100ms"));
    (0..3).for_each(|_| daemon.until("lead: typed beat"));
    daemon.stop();

    let beat =
        "<paste>[booth-beat]\n  [TIME] Deck \"auth\" working\n[/booth-beat]</paste><enter>\n";
    let keys = tmux.keys("lead");
    assert_eq!(keys.replace(beat, ""), "");
    // Each beat on record doubles the wait, which the library's own tests show by a set clock.
    let on_record = || {
        let mut ledger: Value =
            serde_json::from_str(&sandbox.read(".booth/sidewire/daemon.json")).unwrap();
        ledger["beat"]["sent"].take()
    };
    assert_eq!(on_record(), keys.matches(beat).count());

    let _daemon = Daemon::start(&sandbox, "--beat 1h");
    sandbox.record("auth", &[RETRY]);
    eventually("the wait is the shortest again", || on_record() == 0);
}
