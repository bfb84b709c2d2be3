//! The stores that `stores/c850d28.sh` made.

use super::{sandbox_with_stores_of, shows};
use crate::sandbox::Sandbox;

fn stores() -> Sandbox {
    sandbox_with_stores_of("c850d28")
}

#[test]
fn agents_keep_their_names() {
    let sandbox = stores();
    shows(&sandbox, "sidewire agents --json", &[r#""name":"ann""#, "session-ann"]);
    shows(&sandbox, "sidewire deck list --json", &[r#""name":"ann""#, "session-ann"]);
    let resume = r#"echo '{"hook_event_name":"SessionStart","session_id":"session-bob",
        "source":"resume"}' | CLAUDE_PID=$$ CLAUDE_CODE_SESSION_ID=session-bob sidewire hook event"#;
    shows(&sandbox, resume, &["is bob"]);
}

#[test]
fn reservations_still_hold() {
    let sandbox = stores();
    let held =
        ["src/** is reserved by cat", "renaming the parser", "README.md is reserved by lead"];
    shows(&sandbox, "sidewire files list --as lead", &held);
    assert_eq!(sandbox.sh("sidewire files reserve src/main.rs --as lead").code, 1);
    shows(&sandbox, "sidewire files reserve old.txt --as lead", &["reserved by lead"]);
}

#[test]
fn tasks_keep_their_results_failures_and_logs() {
    let sandbox = stores();
    shows(&sandbox, "sidewire task show design", &["completed", "high", "design is in out/"]);
    shows(&sandbox, "sidewire task show manual", &["cat", "see README.md"]);
    shows(&sandbox, "sidewire task show release --inputs", &["build is in out/", "Document it"]);
    shows(&sandbox, "sidewire task show dropped", &["failed", "no compiler"]);
    let failure = [r#""state":"failed""#, r#""attempts":2"#, "no spell checker"];
    shows(&sandbox, "sidewire task show docs --json", &failure);
    let log = r#"cat "$(sidewire task show build | sed -n 's/^log: //p')""#;
    shows(&sandbox, log, &["working on build"]);
}

#[test]
fn claims_keep_their_owners() {
    let sandbox = stores();
    shows(&sandbox, "sidewire task show held --json", &[r#""owner":"ann""#]);
    shows(&sandbox, "sidewire task show killed --json", &[r#""owner":"worker""#, r#""pid":6523"#]);
}

#[test]
fn an_imported_plan_is_not_imported_twice() {
    let sandbox = stores();
    let count = "sidewire task list --json | grep -o createdAt | wc -l";
    let before = sandbox.ok(count);
    shows(&sandbox, "sidewire task import plan.md --as lead", &[]);
    assert_eq!(sandbox.ok(count), before);
    shows(&sandbox, "sidewire task list", &["release [blocked] Release", "waits for docs"]);
}

#[test]
fn mail_and_questions_open() {
    let sandbox = stores();
    let mail = ["already read", "still unread", "8080"];
    shows(&sandbox, "sidewire inbox read --peek --include-read --as cat", &mail);
    shows(&sandbox, "sidewire inbox wait --reply q-4b3d6e --timeout 0 --as cat", &["8080"]);
    shows(&sandbox, "sidewire status", &["q-61c9fa", "Which database?"]);
    shows(&sandbox, "sidewire inbox reply q-61c9fa SQLite --as lead", &["cat"]);
}

#[test]
fn the_sessions_of_map_open_and_resume() {
    let sandbox = stores();
    let verdict = ["1 done, 2 failed", "exit status 2", "its check failed", "mentions db"];
    shows(&sandbox, "swarm-verify status tmp/swarm/review", &verdict);
    shows(&sandbox, "swarm-verify paths tmp/swarm/review", &["out/api.md"]);
    shows(&sandbox, "swarm-verify logs tmp/swarm/review db", &["attempt 2", "source of db"]);

    // The output differs from what the command prints, so a second run of it would show.
    sandbox.write("out/one.md", "DID ONE\n");
    sandbox.ok("swarm-verify map tmp/swarm/finished one two three \
        --stdout 'out/{name}.md' -- echo did {}");
    assert_eq!(sandbox.ok("cat out/{one,two,three}.md"), "DID ONE\ndid two\ndid three\n");
}

#[test]
fn the_receipts_of_init_undo_all_that_it_did() {
    let sandbox = stores();
    for project in ["project", "hooked"] {
        shows(&sandbox, &format!("cd ~/{project} && sidewire init --undo"), &["removed"]);
    }
    let settings = sandbox.read(".claude/settings.local.json");
    assert_eq!(settings, "{\"permissions\": {\"allow\": [\"Bash(ls)\"]}}\n");
    assert_eq!(sandbox.read("/home/me/.codex/config.toml"), "model = \"small\"\n");
    assert_eq!(sandbox.read("../hooked/.git/hooks/pre-commit"), "#!/bin/sh\necho mine\n");
    let left = "grep -rls sidewire ~/.claude.json ~/.codex/hooks.json ~/*/.claude \
        ~/*/.git/{config,hooks,sidewire-hooks}";
    assert_eq!(sandbox.sh(left).stdout, "");
}
