//! When the daemon must not type, and when a text counts as delivered.

use super::agent::agent_command;
use super::*;
use crate::sandbox::eventually;
use crate::tmux::Tmux;

const QUICK: &str = "--enter-delay 10ms";

/// Gives the next daemon one alert to raise.
fn fail_a_deck(sandbox: &Sandbox) {
    sandbox.add_deck("auth", "");
    sandbox.record("auth", &[FAILURE]);
}

fn alert_waits(sandbox: &Sandbox) -> bool {
    sandbox.ok("sidewire deck alerts --peek").contains("its turn failed")
}

/// Starts a daemon, and reads its output from the first line on.
fn start_daemon(sandbox: &Sandbox) -> Daemon {
    Daemon(sandbox.spawn(&format!("exec sidewire deck daemon {QUICK} 2>&1")))
}

#[test]
fn a_draft_stays_unsent_and_the_alert_waits_until_it_is_gone() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    tmux.add_deck("lead", "echo ready; exec cat >submitted", "--dj");
    sandbox.record("lead", &[END]);
    tmux.run("send-keys -t lead: -l 'delete the branch'");
    eventually("the draft shows", || tmux.screen("lead").contains("delete"));
    fail_a_deck(&sandbox);

    let mut daemon = start_daemon(&sandbox);
    daemon.until("lead: the alert waits: pane %0 shows a draft or a dialog");
    assert!(sandbox.ok("sidewire deck show lead").contains("a text waits for it: pane %0"));
    assert!(alert_waits(&sandbox) && sandbox.read("submitted").is_empty());

    tmux.run("send-keys -t lead: C-u");
    eventually("the alert is submitted", || sandbox.read("submitted").contains("[/booth-alert]"));
    assert!(sandbox.read("submitted").starts_with("[booth-alert]"));
    // `cat` keeps no transcript, so it has not been seen to take the text until we write one.
    assert!(alert_waits(&sandbox));
    sandbox.record("lead", &[PROMPT]);
    daemon.until("lead: typed alert");
    assert!(!alert_waits(&sandbox));
}

#[test]
fn an_alert_that_the_agent_is_not_seen_to_take_still_waits() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    tmux.add_deck("lead", "stty -echo; echo ready; exec cat >swallowed", "--dj");
    sandbox.record("lead", &[END]);
    fail_a_deck(&sandbox);
    let warnings = Daemon::start(&sandbox, QUICK).stop();
    assert!(warnings.contains("it did not take the text"), "{warnings}");
    assert!(alert_waits(&sandbox));
}

#[test]
fn another_program_in_the_pane_is_not_typed_to() {
    let replacements = [
        // The same pane, with a new first process of the same name.
        "respawn-pane -k -t lead: 'echo other; exec cat >typed'",
        // The agent exits, and its shell starts something else.
        "send-keys -t lead: C-d",
    ];
    for replacement in replacements {
        let sandbox = Sandbox::new();
        let Some(tmux) = Tmux::start(&sandbox) else { return };
        sandbox.write("greeting", "ready\n");
        tmux.add_deck("lead", "cat greeting -; echo other; tee typed", "--dj");
        tmux.run(replacement);
        eventually("the other program runs", || {
            tmux.screen("lead").contains("other")
                && sandbox.sh("test -f typed -a ! -s typed").code == 0
        });
        sandbox.record("lead", &[END]);
        fail_a_deck(&sandbox);
        let warnings = Daemon::start(&sandbox, QUICK).stop();
        assert!(warnings.contains("now runs another program"), "{replacement}: {warnings}");
        assert!(alert_waits(&sandbox) && sandbox.read("typed").is_empty());
    }
}

#[test]
fn an_agent_under_a_shell_gets_its_check() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    tmux.add_deck("auth", &format!("stty raw -echo; {}; echo ended", agent_command("auth")), "");
    sandbox.record("auth", &[PROMPT, END]);
    start_daemon(&sandbox).until("check complete");
}

#[test]
fn a_dj_that_is_fresh_or_has_failed_gets_its_alerts() {
    for records in [&[][..], &[PROMPT, FAILURE]] {
        let sandbox = Sandbox::new();
        let Some(tmux) = Tmux::start(&sandbox) else { return };
        tmux.add_agent("lead", "--dj");
        sandbox.record("lead", records);
        fail_a_deck(&sandbox);
        assert_eq!(Daemon::start(&sandbox, QUICK).stop(), "");
        assert!(tmux.keys("lead").contains("its turn failed") && !alert_waits(&sandbox));
    }
}

#[test]
fn a_kill_in_a_pane_is_told_though_nothing_names_the_process() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    tmux.add_agent("auth", "");
    sandbox.record("auth", &[PROMPT]);
    let mut daemon = Daemon::start(&sandbox, QUICK);
    sandbox.ok(&format!("kill -9 {}", tmux.run("display-message -p -t auth: '#{pane_pid}'")));
    daemon.until("\"auth\" is gone");
}
