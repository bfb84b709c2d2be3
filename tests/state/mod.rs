//! Where state lives: git neither removes nor publishes it, and other users cannot read it.

mod moving;
mod users;

use crate::container::Container;
use crate::sandbox::Sandbox;

const COMMIT: &str = "git config user.name t; git config user.email t@example.com
    echo x >README; git add README; git commit -qm first";

/// Puts the word SECRET into every store.
const FILL: &str = r#"export SIDEWIRE_AGENT=lead
    sidewire team create shop; sidewire team join shop --as ann
    sidewire task add 'Print a SECRET' --id first; sidewire task work -- echo SECRET result
    sidewire inbox send ann 'SECRET mail'; sidewire files reserve src --reason SECRET --as ann
    echo '{"hook_event_name":"PermissionRequest","session_id":"s1","tool_name":"Bash",
        "tool_input":{"command":"curl SECRET"}}' | SIDEWIRE_AGENT=dog sidewire hook event
    sidewire deck add rex --session SECRET
    swarm-verify map tmp/swarm/s w -- echo SECRET
    sidewire telemetry event key=SECRET; echo SECRET | sidewire handoff write --session s1
    sidewire checkpoint write --bead b --phase planned --step SECRET"#;

/// `.booth/check.md` is a template for the user to edit and commit.
const STATUS: &str = "git status --short --untracked-files=all -- ':!.booth/check.md'";

#[test]
fn no_everyday_git_command_removes_or_publishes_a_store() {
    for set_up in ["true", "sidewire init --claude"] {
        let sandbox = Sandbox::new();
        let fill = FILL.replace("sidewire team create shop;", "");
        sandbox.ok(&format!("{COMMIT}; sidewire team create shop --as lead; {set_up}\n{fill}"));
        sandbox.ok("sidewire task add Slow --id slow; mkfifo ~/started ~/go");
        let worker = "sidewire task work --as w -- sh -c ': >~/started; cat ~/go'";
        let worker = sandbox.spawn(worker);
        sandbox.ok("cat ~/started");

        for command in [
            "echo edit >>README; git stash -uq",
            "git add -A; git reset -q --hard",
            "git clean -ffdxq",
            "git gc -q --prune=now",
            "git worktree add -q ../w; git worktree remove ../w; git worktree prune",
        ] {
            assert_eq!(sandbox.ok(STATUS), "", "before {command}");
            sandbox.ok(command);
            for (look, fact) in [
                ("task show first", "SECRET result"),
                ("task show slow", "in_progress"),
                ("inbox read --peek --as ann", "SECRET mail"),
                ("files list", "src"),
                ("agents --json", "dog"),
                ("deck list", "rex"),
            ] {
                let shown = sandbox.sh(&format!("sidewire {look}"));
                assert!(shown.stdout.contains(fact), "after {command}, {look} gives {shown}");
            }
        }
        sandbox.ok("echo slow result >~/go");
        assert_eq!(worker.finish().code, 0);
        assert!(sandbox.ok("sidewire task show slow").contains("slow result"));
        assert_eq!(sandbox.ok(STATUS), "");
    }
}

#[test]
fn the_documented_path_leads_to_the_task_and_to_its_lock() {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire team create shop --as lead; sidewire task add A --id a
        git clean -ffdxq; sidewire task list
        cp -R . ../copy; cd ../copy; sidewire task add B --id b; test -e .opencode/*/tasks/shop/b.json");
    let tasks = sandbox.path(".opencode/opencode-teams/tasks/shop");
    assert!(tasks.join("a.json").exists() && !tasks.join("b.json").exists());

    let _theirs = locks::Lock::fcntl(tasks.join(".lock")).try_acquire().unwrap().unwrap();
    assert_eq!(sandbox.sh("sidewire task claim a --as ann --lock-timeout 0").code, 124);
}

#[test]
fn a_subfolder_with_a_store_of_its_own_keeps_it_through_a_clean() {
    let sandbox = Sandbox::new();
    let teams = sandbox.ok("mkdir 'web [1]'; cd 'web [1]'; touch package.json keep; git add keep
        sidewire team create web --as lead >/dev/null
        (cd ..; sidewire team create top --as lead >/dev/null; git clean -ffdxq)
        sidewire team list; git status --short --untracked-files=all");
    assert!(teams.starts_with("web") && !teams.contains("top") && !teams.contains("??"), "{teams}");
}

#[test]
fn a_worktree_that_has_lost_its_repository_grants_nothing() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{COMMIT}; git worktree add -q ../w; mv ../w ../lost; git worktree prune"));
    for command in ["files reserve README", "files check README", "team create t"] {
        let ran = sandbox.sh(&format!("cd ../lost; sidewire {command} --as bob"));
        assert!(ran.code == 3 && ran.stderr.contains("git worktree repair"), "{command}: {ran}");
    }
    assert_eq!(sandbox.ok("ls -A ../lost"), ".git\nREADME\n");
}

#[test]
fn a_project_that_is_renamed_under_a_worker_is_not_made_anew() {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire team create shop --as lead; sidewire task add A");
    sandbox.sh("sidewire task work --as w -- mv ~/project ~/renamed");
    assert!(sandbox.path("/home/me/renamed").exists() && !sandbox.path("").exists());
}

#[test]
fn where_the_git_directory_is_read_only_reading_works_and_a_write_names_its_mcp_tool() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    sandbox.ok(FILL);
    let in_codex = |command: &str| {
        container.sh(&format!(
            "mount --bind .git .git && mount -o remount,ro,bind .git &&
            CODEX_THREAD_ID=unnamed sidewire {command}"
        ))
    };
    for command in [
        "task list",
        "task show first",
        "inbox read --peek --as ann",
        "files list",
        "files check README",
        "team show",
        "agents",
        "deck list",
    ] {
        let ran = in_codex(command);
        assert!(ran.code == 0 && ran.stderr.is_empty(), "{command}: {ran}");
    }
    for (command, remedy) in [
        ("task add B --as ann", "MCP tool add_task"),
        ("task claim --next", "MCP tool claim_task"),
        ("inbox --as ann send lead hi", "MCP tool send_message"),
        ("inbox read --as ann", "MCP tool read_messages"),
        ("files reserve README --as ann", "MCP tool reserve_files"),
        ("team create other --as ann", "outside it"),
    ] {
        let ran = in_codex(command);
        assert!(ran.code == 3 && ran.stderr.contains(remedy), "{command}: {ran}");
    }
}

#[test]
fn settings_that_git_clean_removed_are_noticed_restored_and_undone() {
    let sandbox = Sandbox::new();
    let clean = "git clean -ffdxq; test ! -e .claude/settings.local.json";
    sandbox.ok(&format!("sidewire init --claude; {clean}"));
    let doctor = sandbox.sh("sidewire doctor");
    assert!(doctor.code == 1 && doctor.stdout.contains("sidewire init"), "{doctor}");

    sandbox.ok("sidewire init --claude; sidewire doctor");
    assert!(sandbox.read(".claude/settings.local.json").contains("hook event"));

    sandbox.ok(&format!("{clean}; sidewire init --undo"));
    let left = sandbox
        .sh("grep -rs -e sidewire -e settings.local ~/.claude* .claude .git/{hooks,config,info}");
    assert_eq!(left.stdout, "");
}
