use serde_json::json;

use super::{Agent, WORKTREE, agents, project, roster};
use crate::sandbox::Sandbox;

/// The name under which an agent's shell sends mail.
fn name_in_shell(agent: &Agent) -> String {
    agent.ok("sidewire inbox send lead hi >/dev/null");
    let read = agent.sandbox.ok("sidewire inbox read --as lead");
    read.split(": hi").next().unwrap().split_whitespace().last().unwrap().to_owned()
}

#[test]
fn agents_in_any_worktree_are_introduced_and_go_by_one_name() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "{WORKTREE}; git worktree add -q inner -b inner; mkdir inner/sub; sidewire init --claude"
    ));
    let mut present: Vec<(Agent, String)> = Vec::new();
    for (session, dir) in [("s1", "."), ("s2", "../linked"), ("s3", "inner/sub")] {
        let agent = Agent::launch(&sandbox, session, &format!("cd {dir}"));
        let (greeting, name) = (agent.start("startup"), agent.name());
        assert!(greeting.contains(&format!("Your name in this repository is {name}.")));
        assert!(present.iter().all(|(_, other)| greeting.contains(other.as_str())), "{greeting}");
        assert_eq!(name_in_shell(&agent), name);
        assert!(roster(&sandbox).contains(&name));
        present.push((agent, name));
    }
}

#[test]
fn a_name_outlasts_a_clear_and_a_resume() {
    let sandbox = project();
    let mut agent = Agent::launch(&sandbox, "s1", "");
    agent.start("startup");
    let name = agent.name();

    agent.told("SessionEnd", json!({"reason": "clear"}));
    agent.session = "s2".into();
    agent.start("clear");
    assert_eq!((agent.name(), name_in_shell(&agent)), (name.clone(), name.clone()));

    agent.kill();
    let _other = Agent::named(&sandbox, "other");
    assert!(!roster(&sandbox).contains(&name));
    let resumed = Agent::launch(&sandbox, "s2", "");
    resumed.start("resume");
    assert_eq!(resumed.name(), name);
    assert!(roster(&sandbox).contains(&name));
}

#[test]
fn an_agent_that_another_started_is_another_agent() {
    let sandbox = project();
    for variable in ["SIDEWIRE_AGENT", "OPENCODE_AGENT_ID"] {
        let (name, inherited) =
            (variable.to_lowercase(), format!("export {variable}={}", variable.to_lowercase()));
        let outer = Agent::launch(&sandbox, &format!("outer-{name}"), &inherited);
        let inner = Agent::launch(&sandbox, &format!("inner-{name}"), &inherited);
        outer.start("startup");
        inner.start("startup");
        assert_eq!((outer.name(), name_in_shell(&outer)), (name.clone(), name.clone()));
        assert_ne!(inner.name(), name);
        assert_eq!(name_in_shell(&inner), inner.name());
    }
}

#[test]
fn the_gone_leave_the_roster_unless_they_have_mail_or_a_claim_or_were_put_there() {
    let sandbox = project();
    sandbox.ok("sidewire team join project --as invited");
    let mut all =
        ["killed", "exited", "mailed", "busy", "invited"].map(|it| Agent::named(&sandbox, it));
    sandbox.ok("sidewire inbox send mailed hi --as lead; sidewire task add work --id t; sidewire task claim t --as busy");
    all[1].told("SessionEnd", json!({"reason": "prompt_input_exit"}));
    assert!(!roster(&sandbox).contains(&"exited".into()));
    all.iter_mut().filter(|agent| agent.session != "s-exited").for_each(Agent::kill);

    let _next = Agent::named(&sandbox, "next");
    assert_eq!(roster(&sandbox), ["lead", "invited", "mailed", "busy", "next"]);
}

#[test]
#[cfg(target_os = "linux")]
fn an_agent_is_not_gone_from_another_pid_namespace_and_is_when_its_pid_is_reused() {
    use crate::container::{Container, REUSE_PID};

    let sandbox = project();
    let Some(container) = Container::new(&sandbox) else { return };
    let _outside = Agent::named(&sandbox, "outside");
    let start = |name: &str| {
        let event = json!({"hook_event_name": "SessionStart", "session_id": name});
        format!(
            "echo '{event}' | CLAUDE_PID=$pid SIDEWIRE_AGENT={name} sidewire hook event >/dev/null"
        )
    };
    let listed = container.host_name("box").ok(&format!(
        "{REUSE_PID} sleep 600 & pid=$!; {}; kill -9 $pid; wait $pid 2>/dev/null || true
         reuse_pid $pid; pid=$$; {}; sidewire agents",
        start("reused"),
        start("inside"),
    ));
    let gone: Vec<_> = listed.lines().filter(|line| line.contains(" gone")).collect();
    assert!(gone.len() == 1 && gone[0].starts_with("reused"), "{listed}");
    assert_eq!(roster(&sandbox), ["lead", "outside", "inside"]);
    let inside = agents(&sandbox, "").into_iter().find(|it| it["name"] == "inside").unwrap();
    assert!(inside["state"] != "gone" && inside["host"] == "box", "{inside}");
}

#[test]
fn bad_input_and_damage_never_fail_a_hook() {
    let sandbox = project();
    let agent = Agent::named(&sandbox, "ann");
    for input in ["", "{", "[]", "{}", r#"{"hook_event_name":"Future","session_id":"s"}"#] {
        for hook in ["event", "wake --no-such-flag"] {
            let ran = sandbox.sh(&format!("echo '{input}' | sidewire hook {hook}"));
            assert_eq!((ran.code, ran.stdout.as_str()), (0, ""), "{ran}");
        }
    }
    let newer = r#"{"version": 99}"#;
    sandbox.write(".git/sidewire/names/ann.seen", newer);
    let ran = agent.hook("Stop", json!({}));
    assert!(ran.code == 0 && ran.stderr.contains("ann.seen: it has format version 99"), "{ran}");
    assert_eq!(sandbox.read(".git/sidewire/names/ann.seen"), newer);
}

#[test]
fn outside_git_a_hook_makes_no_project() {
    let sandbox = Sandbox::new();
    assert_eq!(Agent::launch(&sandbox, "s", "cd ~").start("startup"), "");
    assert!(!sandbox.path("/home/me/.sidewire").exists());
}

#[test]
fn an_agent_outlasts_either_of_two_processes_that_run_its_session() {
    for first_ends_first in [false, true] {
        let sandbox = project();
        let first = Agent::named(&sandbox, "ann");
        first.ok("sidewire files reserve a.rs");
        let second = Agent::launch(&sandbox, "s-ann", "export SIDEWIRE_AGENT=ann");
        second.start("resume");
        let (mut ends, stays) = if first_ends_first { (first, second) } else { (second, first) };
        ends.told("SessionEnd", json!({"reason": "other"}));
        ends.kill();
        stays.told("UserPromptSubmit", json!({}));
        assert_eq!(agents(&sandbox, "")[0]["state"], "working");
        assert!(roster(&sandbox).contains(&"ann".to_owned()));
        assert_eq!(sandbox.ok("sidewire files list").contains("a.rs"), !first_ends_first);
    }
}

#[test]
fn an_agent_whose_first_worktree_has_gone_still_gets_its_mail() {
    let sandbox = project();
    let mut agent = Agent::named(&sandbox, "ann");
    agent.prelude.push_str("; export CLAUDE_PROJECT_DIR=~/removed");
    sandbox.ok("sidewire inbox send ann hello --as lead");
    assert!(agent.told("PostToolUse", json!({"cwd": sandbox.path("")})).contains("hello"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn a_wait_for_a_file_ends_with_its_agent() {
    let sandbox = project();
    let mut agent = Agent::named(&sandbox, "ann");
    sandbox.ok("sidewire files reserve a.rs --as bob");
    let mut wait =
        sandbox.spawn(&agent.script("echo $$; exec sidewire files reserve a.rs --wait 10m"));
    sandbox.ok(&format!("until ls -l /proc/{}/fd | grep -q inotify; do :; done", wait.line()));
    agent.kill();
    sandbox.ok("sidewire files release --as bob");
    assert_ne!(wait.finish().code, 0);
    assert_eq!(sandbox.ok("sidewire files list --json | jq '.reservations | length'"), "0\n");
}
