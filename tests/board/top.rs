use insta::assert_snapshot;

use super::{EVENT, busy, steady};
use crate::sandbox::{Sandbox, eventually};
use crate::tmux::Tmux;

/// Starts `top` in an 80 by 24 pane, whose shell afterwards says how the terminal was left.
fn start(sandbox: &Sandbox, tmux: &Tmux, name: &str) {
    sandbox.write(
        "pane.sh",
        r#"before=$(stty -g); sh -c 'echo $$ >top.pid; exec sidewire top'; status=$?
        [ "$before" = "$(stty -g)" ] && echo "restored after $status"; read -r _"#,
    );
    tmux.run(&format!("new-session -d -x 80 -y 24 -s {name} 'sh pane.sh'"));
    shown(tmux, name, "q quit");
}

fn shown(tmux: &Tmux, name: &str, text: &str) -> String {
    let mut screen = String::new();
    eventually(text, || {
        screen = tmux.screen(name);
        screen.contains(text)
    });
    screen
}

#[test]
fn it_fits_80_by_24_follows_changes_and_scrolls() {
    let (sandbox, _live) = busy();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    start(&sandbox, &tmux, "top");
    let steady = |screen: String| steady(&sandbox, screen.split_once('\n').unwrap().1);
    assert_snapshot!(steady(shown(&tmux, "top", "q quit")), @"
    Needs you
     deck billing: needs-attention (question)
     swarm tmp/swarm/audit: auth failed; docs invalid
    >  auth: exit status 1: 429 rate limit
       docs: names docs.md, which does not exist
    Progress
     swarm/audit        █████████▚▚▚▚▒▒▒ 5 done, 1 failed, 1 invalid, 1 running
     tasks/shop         ████▒▒▒▒········ 1 completed, 1 claimed, 1 ready, 1 blocked
    Agents
     billing            needs-attention  Ns  deck: question
     checkout           working          Ns  deck
     lead               idle             Ns  dj: turn-ended
    Work
     builder            in progress      Ns  task migrate: Write the migration
     review             thinking         Ns  dispatch: turn 1
     auth               failed           Ns  audit: exit status 1: 429 rate limit
     db                 running          Ns  audit
     docs               invalid          Ns  audit: names docs.md, which does not ex
    Signals
     builder            lock     Ns  reserved db/migrations/*
    Also
     mail shop/builder: 1 unread
     q quit  ↑↓ select  Enter pane or log  PgUp PgDn scroll              1-22 of 25
    ");

    sandbox.ok("swarm-verify expect tmp/swarm/next w{10..39}");
    shown(&tmux, "top", "1-22 of 56");
    tmux.run("send-keys -t top PageDown j");
    shown(&tmux, "top", "24-45 of 56");
    tmux.run("resize-window -t top -x 76 -y 8");
    shown(&tmux, "top", "24-29 of 56");
    tmux.run("send-keys -t top G");
    assert_snapshot!(steady(shown(&tmux, "top", "51-56 of 56")), @"
     builder            lock     Ns  reserved db/migrations/*
    Also
     mail shop/builder: 1 unread
     mutex sprint-lock-iv-7: held by pid N
     phase iv-7: executing (Ns ago)
     checkpoint iv-7: executing, after plan
     q quit  ↑↓ select  Enter pane or log  PgUp PgDn scroll         51-56 of 56
    ");
}

#[test]
fn whoever_needs_someone_is_on_top_and_enter_goes_to_its_pane_or_shows_a_log() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    let pane = tmux.run("new-session -d -P -F '#{pane_id}' -s agents cat");
    let other = tmux.run("new-window -P -F '#{pane_id}' -t agents: cat");
    let in_tmux = "TMUX=$SIDEWIRE_TMP/tmux,1,0 TMUX_PANE";
    sandbox.ok(&format!(
        "{EVENT}
        for agent in a{{10..49}}; do event $agent UserPromptSubmit; done
        ! swarm-verify run tmp/swarm/s1 api --path x -- sh -c 'printf \"  \\033[1;31mstep\\033[m \\033[2J 1\\n\"; exit 1'"
    ));
    start(&sandbox, &tmux, "top");
    shown(&tmux, "top", ">  api: ");
    sandbox.ok(&format!("{EVENT} {in_tmux}={pane} event web PermissionRequest \"$asks\""));
    let screen = shown(&tmux, "top", "npm publish");
    let asking =
        format!(">agent web: needs-attention (permission) in pane {pane}: Bash: npm publish");
    assert_eq!(screen.lines().nth(2), Some(&*asking));

    let active = || tmux.run("display -p -t agents: '#{pane_id}'");
    assert_eq!(active(), other);
    tmux.run("send-keys -t top: Enter");
    eventually("its pane is the active one", || active() == pane);

    tmux.run("send-keys -t top: Down Enter");
    shown(&tmux, "top", "\n  step \u{fffd}[2J 1");
    tmux.run("send-keys -t top: q");
    shown(&tmux, "top", ">  api: ");
}

#[test]
fn the_terminal_is_restored_however_it_ends() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    for (end, status) in [("q", 0), ("C-c", 0), ("TERM", 143), ("HUP", 129)] {
        start(&sandbox, &tmux, end);
        match status {
            0 => tmux.run(&format!("send-keys -t {end}: {end}")),
            _ => sandbox.ok(&format!("kill -{end} $(cat top.pid)")),
        };
        shown(&tmux, end, &format!("restored after {status}"));
        let modes = tmux.run(&format!("display -p -t {end}: '#{{alternate_on}} #{{cursor_flag}}'"));
        assert_eq!(modes, "0 1", "{end}");
    }
}

#[test]
fn it_ends_with_its_terminal() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    start(&sandbox, &tmux, "top");
    tmux.run("kill-session -t top");
    let pid = sandbox.read("top.pid").trim().parse().unwrap();
    eventually("top has gone", || liveness::Process::find(pid).is_none());
}
