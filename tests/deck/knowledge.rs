//! What decks know beyond their transcripts: status files, processes, and where a project is.

use std::time::SystemTime;

use insta::assert_snapshot;

use super::*;
use crate::container::{Container, REUSE_PID};

const TOOL: &str = r#"{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"rm -r build"}}]}}"#;

/// Stands in for Claude Code: a process with a status file.
struct Client<'a> {
    sandbox: &'a Sandbox,
    process: Process,
    pid: String,
}

impl<'a> Client<'a> {
    fn start(sandbox: &'a Sandbox, session: &str, status: &str) -> Self {
        let mut process = sandbox.spawn("echo $$; exec sleep 600");
        let client = Self { sandbox, pid: process.line(), process };
        client.set(session, status);
        client
    }

    /// `status` is `idle`, `busy`, or what it waits for.
    fn set(&self, session: &str, status: &str) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis();
        let status = match status {
            "idle" | "busy" => format!(r#""status":"{status}""#),
            _ => format!(r#""status":"waiting","waitingFor":"{status}""#),
        };
        let pid = &self.pid;
        let json =
            format!(r#"{{"pid":{pid},"sessionId":"{session}",{status},"statusUpdatedAt":{now}}}"#);
        self.sandbox.write("/home/me/.claude/sessions/new", json);
        std::fs::rename(self.sandbox.path("/home/me/.claude/sessions/new"), self.file()).unwrap();
    }

    fn file(&self) -> std::path::PathBuf {
        self.sandbox.path(&format!("/home/me/.claude/sessions/{}.json", self.pid))
    }

    fn exit(self) {
        std::fs::remove_file(self.file()).unwrap();
        drop(self.process);
    }
}

#[test]
fn the_dj_is_told_once_of_each_permission_prompt_and_of_a_kill() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "auth", "busy");
    sandbox.add_deck("auth", "");
    sandbox.record("auth", &[PROMPT]);
    let mut daemon = Daemon::start(&sandbox, "");

    // The status file is ahead of the transcript.
    client.set("auth", "permission prompt");
    daemon.until("waiting for permission");
    sandbox.record("auth", &[TOOL]);
    daemon.stop();
    let mut daemon = Daemon::start(&sandbox, "");
    assert_eq!(
        sandbox.sh("sidewire deck wait auth").to_string(),
        "needs-attention permission\n[exit 1]\n"
    );
    assert!(sandbox.ok("sidewire deck show auth").ends_with("\n  Bash: rm -r build\n"));

    client.set("auth", "permission prompt");
    daemon.until("waiting for permission");
    client.set("auth", "busy");
    daemon.until("auth: working");
    drop(client);
    assert_eq!(sandbox.sh("sidewire deck wait auth").to_string(), "gone\n[exit 1]\n");
    daemon.until("is gone");
    daemon.stop();
    Daemon::start(&sandbox, "").stop();
    assert_snapshot!(sandbox.logged().join("\n"), @r#"
    Deck "auth" needs attention: it is waiting for permission
    Deck "auth" needs attention: it is waiting for permission (Bash: rm -r build)
    Deck "auth" is gone: its process was killed, or ended in a turn
    "#);
}

#[test]
fn a_dialog_or_a_compaction_after_a_failure_is_no_second_failure() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "auth", "idle");
    sandbox.add_deck("auth", "");
    let failure = FAILURE.replace('}', r#","timestamp":"2026-01-01T00:00:00Z"}"#);
    sandbox.record("auth", &[PROMPT, &failure]);
    for status in ["idle", "dialog open", "idle", "busy", "idle"] {
        client.set("auth", status);
        Daemon::start(&sandbox, "").stop();
    }
    assert_eq!(sandbox.logged(), [r#"Deck "auth" hit an error: its turn failed"#]);
}

#[test]
fn a_failure_that_the_hook_tells_before_the_transcript_is_alerted_once() {
    let sandbox = Sandbox::new();
    sandbox.ok("git init -q; sidewire init --claude");
    let client = Client::start(&sandbox, "auth", "idle");
    let hook = |event: &str| {
        let event = format!(r#"{{"hook_event_name":"{event}","session_id":"auth"}}"#);
        sandbox.ok(&format!("echo '{event}' | CLAUDE_PID={} sidewire hook event", client.pid));
    };
    hook("SessionStart");
    sandbox.add_deck("auth", "");
    sandbox.record("auth", &[PROMPT]);
    hook("StopFailure");
    let late: [(&[&str], usize); 4] =
        [(&[], 1), (&[TOOL], 1), (&[TOOL, RETRY, FAILURE], 1), (&[PROMPT, FAILURE], 2)];
    for (records, alerts) in late {
        sandbox.record("auth", records);
        Daemon::start(&sandbox, "").stop();
        assert_eq!(sandbox.logged().len(), alerts, "{records:?}");
    }
}

#[test]
fn a_deck_that_exits_after_its_turn_keeps_its_outcome() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "auth", "busy");
    sandbox.add_deck("auth", "");
    sandbox.write(".booth/reports/auth.md", REPORT);
    sandbox.record("auth", &[PROMPT, END]);
    client.exit();
    assert_eq!(sandbox.ok("sidewire deck wait auth"), "idle turn-ended\n");
    Daemon::start(&sandbox, "").stop();
    assert!(matches!(&sandbox.logged()[..], [only] if only.contains("check complete")));
}

#[test]
fn a_deck_is_followed_when_its_transcript_moves_and_through_clear_with_no_hook() {
    let sandbox = Sandbox::new();
    let projects = "/home/me/.claude/projects";
    let client = Client::start(&sandbox, "s1", "busy");
    sandbox.write(&format!("{projects}/main/s1.jsonl"), format!("{PROMPT}\n{FAILURE}\n{PROMPT}\n"));
    sandbox.ok("sidewire deck add auth --transcript ~/.claude/projects/main/s1.jsonl");
    let mut daemon = Daemon::start(&sandbox, "");

    sandbox.ok("cd ~/.claude/projects; mkdir worktree; mv main/s1.jsonl worktree/");
    sandbox.record(&format!("{projects}/worktree/s1"), &[FAILURE, PROMPT]);
    daemon.until("its turn failed");
    client.set("s2", "idle");
    daemon.until("auth: idle started");
    sandbox.record(&format!("{projects}/worktree/s2"), &[PROMPT, MARKER]);
    daemon.until("see its last message");
    daemon.stop();
    assert_eq!(sandbox.logged().len(), 2);
}

#[test]
fn an_agent_that_a_deck_starts_does_not_take_the_deck() {
    let sandbox = Sandbox::new();
    let (parent, child) =
        (Client::start(&sandbox, "p", "idle"), Client::start(&sandbox, "c", "idle"));
    sandbox.ok("sidewire deck add auth --pane %7 --tmux-socket $SIDEWIRE_TMP/none");
    let session_after = |pid: &str, session: &str, source: &str| {
        let input = format!(
            r#"{{"hook_event_name":"SessionStart","session_id":"{session}","transcript_path":"'$PWD/{session}.jsonl'","source":"{source}"}}"#
        );
        sandbox.ok(&format!("CLAUDE_PID={pid} TMUX_PANE=%7 sidewire hook event <<<'{input}'"));
        let decks: Value = serde_json::from_str(&sandbox.ok("sidewire deck list --json")).unwrap();
        decks[0]["session_id"].as_str().unwrap().to_owned()
    };
    // With no process to go by, the deck's turn tells.
    assert_eq!(session_after("", "first", "startup"), "first");
    sandbox.record("first", &[PROMPT]);
    assert_eq!(session_after("", "nested", "startup"), "first");
    sandbox.record("first", &[END]);

    assert_eq!(session_after(&parent.pid, "p", "startup"), "p");
    assert_eq!(session_after(&child.pid, "c", "resume"), "p");
    assert_eq!(session_after(&parent.pid, "cleared", "clear"), "cleared");
    parent.exit();
    assert_eq!(session_after(&child.pid, "c", "startup"), "c");
}

#[test]
fn every_worktree_sees_the_main_ones_decks_unless_it_has_its_own() {
    let sandbox = Sandbox::new();
    let ran = sandbox.sh(r#"
        cd ~; sidewire deck add home --session h
        rm -r project/.git; cd project; git init -q; mkdir src
        git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m start
        for tree in ../sibling nested ../own; do git worktree add -q --detach $tree; mkdir $tree/src; done
        sidewire deck list
        mkdir -p ../own/.booth/sidewire; (cd ../own; sidewire deck add own --session o)
        sidewire deck add main --pane %7 --tmux-socket $SIDEWIRE_TMP/none
        echo '{"type":"turn.started"}' >~/s1.jsonl
        (cd ../sibling; TMUX_PANE=%7 sidewire hook event >/dev/null <<<"{\"hook_event_name\":\"UserPromptSubmit\",\"session_id\":\"s1\",\"transcript_path\":\"$HOME/s1.jsonl\",\"cwd\":\"$PWD\"}")
        for dir in src ../sibling/src nested/src ../own/src; do (cd $dir; sidewire deck list | cut -d, -f1); done
    "#);
    assert_eq!(ran.to_string(), "main: working\nmain: working\nmain: working\nown: unknown\n");
}

#[test]
fn across_pid_namespaces_neither_a_deck_nor_the_daemon_is_taken_for_dead() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    let mut agent = sandbox.spawn("echo $$; exec sleep 600");
    sandbox.add_deck("auth", "");
    sandbox.record("auth", &[PROMPT]);
    let hook = r#"sidewire hook event >/dev/null <<<'{"hook_event_name":"SessionStart","session_id":"auth"}'"#;
    sandbox.ok(&format!("CLAUDE_PID={} {hook}", agent.line()));
    let _daemon = Daemon::start(&sandbox, "");
    assert!(container.ok("sidewire deck list").starts_with("auth: working"));
    assert_eq!(container.sh("sidewire deck daemon").code, 1);
    drop(agent);
    assert!(sandbox.ok("sidewire deck list").starts_with("auth: gone"));

    let reused = container.ok(&format!(
        "{REUSE_PID} sleep 600 & pid=$!;
         sidewire deck add auth --transcript auth.jsonl --session auth; CLAUDE_PID=$pid {hook}
         sidewire deck list; kill $pid; wait $pid || true; reuse_pid $pid; sidewire deck list"
    ));
    let states: Vec<_> = reused.lines().filter_map(|line| line.split(',').next()).collect();
    assert_eq!(states, ["auth: working", "auth: gone"]);
}
