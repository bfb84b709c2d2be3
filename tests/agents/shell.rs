//! Shell commands that touch another agent's files.

use serde_json::{Value, json};

use super::Agent;
use crate::files::repository_with_worktrees;
use crate::sandbox::Sandbox;

/// git runs no hook here, as when a hook manager has taken them over.
fn project() -> Sandbox {
    let sandbox = repository_with_worktrees();
    sandbox.ok("sidewire init --claude; git config core.hooksPath /dev/null");
    sandbox
}

fn bash(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_use_id": "t1", "tool_input": {"command": command}})
}

#[test]
fn a_command_that_would_commit_another_s_file_is_refused() {
    let sandbox = project();
    let (ann, bob) = (Agent::named(&sandbox, "ann"), Agent::named(&sandbox, "bob"));
    ann.ok("sidewire files reserve src/a.rs 'new/**'");
    let edit = "echo x | tee src/a.rs src/b.rs";
    let stage = "echo x | tee src/a.rs src/b.rs; git add src";
    for (state, command, is_refused) in [
        (edit, "git commit -am 'all of it'", true),
        (edit, "git add -A && git commit -m all", true),
        (edit, "cd docs; git add ../src; git commit -m all", true),
        (edit, "git commit -m one src/a.rs", true),
        (edit, "git add src/b.rs && git commit -m 'not src/a.rs'", false),
        (edit, "git -C ../linked commit -am elsewhere", false),
        (edit, "git add -A; echo commit", false),
        (stage, "git commit -m staged", true),
        (stage, "git commit -m folder src", true),
        (stage, "git commit -m mine src/b.rs", false),
        ("mkdir new; touch new/c", "git add . && git commit -m new", true),
        ("mkdir new; touch new/c", "git commit -am tracked", false),
        ("true", "echo x >src/a.rs && git add src/a.rs && git commit -m one", true),
        ("rm src/a.rs", "git commit -am gone", true),
        ("true", "git mv src/a.rs b && git commit -m moved", true),
    ] {
        sandbox.ok(&format!("git reset -q --hard; rm -rf new; {state}"));
        let ran = bob.hook("PreToolUse", bash(command));
        assert_eq!((ran.stdout.contains(" by ann"), &*ran.stderr), (is_refused, ""), "{command}");
        assert_eq!(ann.told("PreToolUse", bash(command)), "");
    }
}

#[test]
fn the_writer_and_the_holder_are_told_of_a_file_that_a_command_has_changed() {
    let sandbox = project();
    let (ann, bob) = (Agent::named(&sandbox, "ann"), Agent::named(&sandbox, "bob"));
    ann.ok("sidewire files reserve src; echo work >>src/a.rs");
    for (command, file) in [
        ("git checkout -q -- src/a.rs", "src/a.rs"),
        ("rm src/b.rs", "src/b.rs"),
        ("touch src/new.rs", "src/new.rs"),
    ] {
        bob.told("PreToolUse", bash(command));
        sandbox.ok(command);
        let told = bob.told("PostToolUse", bash(command));
        assert!(told.contains(&format!("ran: {file} (reserved by ann).")), "{told}");
        assert!(ann.told("PostToolUse", json!({})).contains(&format!("ran: {file}.")));
    }
}

#[test]
fn a_command_is_not_blamed_for_the_holder_s_edit_or_for_a_change_in_its_own_worktree() {
    let sandbox = project();
    let ann = Agent::named(&sandbox, "ann");
    ann.ok("sidewire files reserve src");
    let bob = Agent::named(&sandbox, "bob");
    let cy = Agent::launch(&sandbox, "s-cy", "cd ../linked");
    for agent in [&bob, &cy] {
        agent.told("PreToolUse", bash("make"));
    }
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": sandbox.path("src/a.rs")}});
    ann.told("PreToolUse", edit);
    sandbox.ok("echo more | tee -a src/a.rs docs/c.md ../linked/src/b.rs");
    for agent in [&bob, &cy] {
        assert_eq!(agent.told("PostToolUse", bash("make")), "");
    }
}
