use serde_json::{Value, json};

use super::{Agent, WORKTREE};
use crate::sandbox::Sandbox;

const LOCAL: &str = ".claude/settings.local.json";

/// Every file of the user's, with a checksum: all but our own data, and the rule that hides it.
const USER_FILES: &str = "cd ~; find . \\( -name sidewire -o -name exclude -o -name .local \\) -prune \
    -o -type f -exec cksum {} + | sort -k3; grep -v opencode-teams project/.git/info/exclude";

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(WORKTREE);
    sandbox
}

/// Shell that puts a copy of the program, with an MCP server beside it, first on `PATH`.
fn installed_in(dir: &str) -> String {
    format!(
        "dir=\"$SIDEWIRE_TMP/{dir}\"; mkdir -p \"$dir\"
         [ -e \"$dir/sidewire\" ] || cp \"$(command -v sidewire)\" \"$dir\"
         touch \"$dir/sidewire-mcp\"; chmod +x \"$dir/sidewire-mcp\"; PATH=$dir:$PATH\n"
    )
}

#[test]
fn twice_is_once_and_undoing_gives_back_every_byte() {
    let sandbox = repository();
    sandbox.write(LOCAL, "{\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"say\"}]}]},\r\n\t\"n\": 1e400\r\n}");
    sandbox.write("/home/me/.claude.json", r#"{"projects": {"/other": {}}}"#);
    sandbox.write("/home/me/.codex/config.toml", "model = \"x\" # no newline");
    let init = |flags: &str| sandbox.ok(&(installed_in("bin") + "sidewire init " + flags));
    let before = sandbox.ok(USER_FILES);

    assert!(init("--claude --codex --dry-run").contains("would add Claude Code's hooks"));
    assert_eq!(sandbox.ok(USER_FILES), before);
    assert!(!sandbox.path(".git/sidewire").exists() && !sandbox.path(".opencode").exists());

    let said = init("--claude --codex");
    for part in
        ["team project", "the status line", "the commit guard", "Trust the new hooks in Codex"]
    {
        assert!(said.contains(part), "{said}");
    }
    assert!(sandbox.read("/home/me/.claude.json").contains("bin/sidewire-mcp"));
    assert!(sandbox.read("/home/me/.codex/config.toml").contains("\n[mcp_servers.sidewire]\n"));
    assert_eq!(sandbox.ok("git status --short"), "");
    let after = sandbox.ok(USER_FILES);
    assert_eq!(init("--claude --codex"), "already set up\n");
    assert!(init("--undo --dry-run").contains("would remove the commit guard"));
    assert_eq!(sandbox.ok(USER_FILES), after);

    init("--undo");
    assert_eq!(sandbox.ok(USER_FILES), before);
    assert_eq!(init("--undo"), "nothing to undo\n");
    sandbox.ok("sidewire team show");
}

#[test]
fn from_a_worktree_it_sets_up_the_whole_repository_and_leaves_no_file_of_its_own() {
    let sandbox = repository();
    sandbox.ok("mkdir ../linked/sub; cd ../linked/sub; sidewire init --claude --codex");
    assert!(sandbox.read(LOCAL).contains("hook wake"));
    assert_eq!(sandbox.ok("ls -A ../linked"), ".git\nsub\n");
    sandbox.ok("sidewire team show; sidewire init --undo");
    assert!(!sandbox.path(".claude").exists() && !sandbox.path("/home/me/.codex").exists());
}

#[test]
fn undoing_acts_on_the_project_where_it_is_now_and_not_on_the_one_it_was_copied_from() {
    let sandbox = Sandbox::new();
    let init = installed_in("bin") + "git init -q; sidewire init --claude";
    let set_up = sandbox.ok(&format!("{init} >/dev/null; {USER_FILES}"));
    let undo_in_copy = "cp -a . ../copy; cd ../copy; sidewire init --undo; test ! -e .claude";
    sandbox.ok(&format!("{undo_in_copy}; rm -rf ../copy"));
    assert_eq!(sandbox.ok(USER_FILES), set_up);

    sandbox.ok("mv ../project ../moved; cd ../moved; sidewire init --undo; mv ../moved ../project");
    assert!(!sandbox.path(".claude").exists() && !sandbox.path("/home/me/.claude.json").exists());
}

#[test]
fn what_the_user_had_is_neither_doubled_nor_undone() {
    let sandbox = repository();
    let theirs = json!({
        "statusLine": {"type": "command", "command": "mine"},
        "hooks": {"PostToolUse": [{"hooks": [{"command": "/opt/sidewire", "args": ["hook", "event"]}]}]},
    });
    sandbox.write("/home/me/.claude/settings.json", theirs.to_string());
    let own = json!({"hooks": {"Stop": [{"hooks": [{"command": "sidewire hook event"}]}]}});
    sandbox.write(LOCAL, own.to_string());

    sandbox.ok("sidewire init --claude");
    let local: Value = serde_json::from_str(&sandbox.read(LOCAL)).unwrap();
    assert_eq!(
        (&local["statusLine"], &local["hooks"]["PostToolUse"]),
        (&Value::Null, &Value::Null)
    );
    assert_eq!(local["hooks"]["Stop"].to_string().matches("hook event").count(), 1);

    sandbox.ok("sidewire init --undo");
    assert_eq!(sandbox.read(LOCAL), own.to_string());
}

#[test]
fn a_broken_settings_file_stops_it_before_any_change() {
    let sandbox = repository();
    sandbox.write("/home/me/.codex/hooks.json", "{,}");
    let ran = sandbox.sh("sidewire init --claude --codex");
    assert!(ran.code == 3 && ran.stderr.contains("/home/me/.codex/hooks.json"), "{ran}");
    assert_eq!(sandbox.ok("ls -A"), ".git\n");
}

#[test]
fn the_team_is_the_only_one_and_of_several_must_be_named() {
    let sandbox = repository();
    sandbox.ok("sidewire team create a --as x");
    assert!(sandbox.ok("sidewire init --claude --json --dry-run").contains(r#""team":"a""#));
    sandbox.ok("sidewire team create b --as x");
    let ran = sandbox.sh("sidewire init --claude");
    assert!(ran.code == 3 && ran.stderr.contains("--team"), "{ran}");
    sandbox.ok("sidewire init --claude --team b; sidewire init --claude");
    assert!(Agent::launch(&sandbox, "s", "").start("startup").contains("your team, b."));
}

#[test]
fn codex_s_hooks_serve_only_projects_that_are_set_up_and_stay_while_one_is() {
    let sandbox = repository();
    sandbox.ok("git init -q ../other; git init -q ../stranger; sidewire init --codex; cd ../other; sidewire init --codex");
    let is_served = |dir: &str| {
        let event =
            json!({"hook_event_name": "SessionStart", "session_id": "s", "transcript_path": null});
        !sandbox
            .ok(&format!("cd {dir}; echo '{event}' | sidewire hook event --if-set-up"))
            .is_empty()
    };
    assert!(is_served(".") && !is_served("../stranger"));
    assert!(!sandbox.path("../stranger/.git/sidewire").exists());

    assert!(
        sandbox.ok("sidewire init --undo").contains("Codex keeps its hooks until /home/me/other")
    );
    assert!(!is_served(".") && is_served("../other"));
    assert!(sandbox.read("/home/me/.codex/hooks.json").contains("hook event --if-set-up"));
    sandbox.ok("cd ../other; sidewire init --undo");
    assert!(!sandbox.path("/home/me/.codex/hooks.json").exists());
}

#[test]
fn hooks_follow_a_program_that_has_moved_even_to_an_awkward_path() {
    let sandbox = repository();
    sandbox.ok("sidewire init --claude");
    sandbox.ok(&(installed_in("it's new") + "sidewire init --claude"));
    let local: Value = serde_json::from_str(&sandbox.read(LOCAL)).unwrap();
    let [group] = local["hooks"]["PostToolUse"].as_array().unwrap().as_slice() else {
        panic!("{local}")
    };
    let command = group["hooks"][0]["command"].as_str().unwrap();
    assert!(command.contains("s new/sidewire"), "{command}");
    sandbox.ok(&format!("{command} </dev/null; sidewire init --undo"));
    assert!(!sandbox.path(LOCAL).exists());
}

#[test]
fn doctor_says_when_the_hooks_or_their_program_have_gone() {
    for (damage, problem) in
        [("rm ~/sidewire", "which is not there"), ("rm .claude/*.json", "lack hooks")]
    {
        let sandbox = Sandbox::new();
        sandbox.ok("git init -q; cp $(command -v sidewire) ~; ~/sidewire init --claude --codex; sidewire doctor");
        let ran = sandbox.sh(&format!("{damage}; sidewire doctor"));
        assert!(ran.code == 1 && ran.stdout.contains(problem), "{ran}");
        sandbox.ok("sidewire init --claude --codex; sidewire doctor");
    }
}

#[test]
fn a_renamed_program_sets_nothing_up() {
    let sandbox = Sandbox::new();
    let ran = sandbox.sh("git init -q; cp $(command -v sidewire) ~/sw; ~/sw init --claude");
    assert!(ran.code == 3 && ran.stderr.contains("must be named sidewire"), "{ran}");
    assert_eq!(sandbox.ok("ls -A"), ".git\n");
}

#[test]
fn a_change_to_tracked_settings_is_pointed_out() {
    let printed = Sandbox::new().ok("
        git init -q; mkdir .claude; echo {} >.claude/settings.local.json; git add -f .claude
        sidewire init --claude");
    assert!(printed.contains("Do not commit"), "{printed}");
}
