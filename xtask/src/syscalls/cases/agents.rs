//! The commands that run agents and watch them: swarms, decks, reservations and sessions.

use super::Case;

pub(super) fn all() -> Vec<Case> {
    [swarms(), decks(), reservations(), sessions()].concat()
}

fn swarms() -> Vec<Case> {
    let swarm = Case::new(
        "signal files",
        "echo findings >w.md; swarm-signal s/.signals/w --status fail --error late",
        "swarm-verify status s --json | jq -r '.workers[] | .name, .state'",
    );
    let mapped = Case::new(
        "signal files",
        "swarm-verify expect s w",
        "swarm-verify status s --strict --json | jq -r '.workers[].state'",
    );
    let finished = Case::new(
        "signal files",
        "swarm-verify map tmp/swarm/s w -- true",
        "ls tmp/swarm/s/.signals | grep done",
    );
    let running = Case {
        before:
            "swarm-verify run s w --path w.md -- sh -c 'touch ../up; exec sleep 60' &>/dev/null &
            until [ -e ../up ]; do kill -0 $!; sleep 0.01; done",
        ..mapped
    };
    vec![
        swarm.of(
            "sidewire swarm signal s/.signals/w --status success --path w.md",
            &["w failed", "w done"],
        ),
        swarm.of("sidewire swarm expect s x", &["w failed", "w failed x missing"]),
        swarm.of("sidewire swarm expect s w --fresh", &["w failed", "w missing"]),
        swarm
            .of(
                "sidewire swarm run s w --path w.md -- sh -c 'echo more >>w.md'",
                &["w failed", "w missing", "w dead", "w done"],
            )
            .fails_with_any_status(),
        mapped
            .of(
                "sidewire swarm map s w --stdout w.md -- echo findings",
                &["missing", "dead", "failed", "done"],
            )
            .restarts_itself()
            .fails_with_any_status(),
        running.of("sidewire swarm cancel s", &["missing", "running", "failed"]),
        finished.of("sidewire swarm clean --older-than 0", &["w.done", ""]),
    ]
}

fn decks() -> Vec<Case> {
    let decks = Case::new(
        "decks",
        "sidewire deck add old --transcript t.jsonl",
        "sidewire deck list --json | jq -r '.[].name'",
    );
    let alerts = Case::new(
        "alerts",
        r#"sidewire deck add dj --dj --session s1; sidewire deck add d --transcript t.jsonl
        echo '{"hook_event_name":"Stop","session_id":"s1"}' >../event
        echo '{"type":"user","message":{"content":"go"}}' >t.jsonl
        timeout 1m sidewire deck daemon >../log &
        echo '{"type":"assistant","isApiErrorMessage":true}' >>t.jsonl
        until grep -qs alert ../log; do kill -0 $!; sleep 0.01; done
        kill $!; wait"#,
        "sidewire deck alerts --peek --json | jq -r '.[].deck'",
    );
    let unnoticed = Case {
        setup: r#"sidewire deck add d --transcript t.jsonl
        echo '{"type":"assistant","isApiErrorMessage":true}' >t.jsonl"#,
        look: "sidewire deck alerts --peek --json | jq -r '.[].deck'",
        ..alerts
    };
    let moved = Case::new(
        "decks",
        r#"sidewire deck add d --session s1 --transcript t.jsonl
        echo '{"hook_event_name":"SessionStart","session_id":"s1","transcript_path":"'$PWD'/u.jsonl"}' >../event"#,
        "sidewire deck list --json | jq -r '.[].transcript' | xargs basename",
    );
    vec![
        decks
            .of("sidewire deck add young --transcript t.jsonl", &["old", "old young"])
            .in_subfolder()
            .in_linked_worktree(),
        decks.of("sidewire deck remove old", &["old", ""]),
        unnoticed.of("sidewire deck daemon | (grep -m1 alert || true)", &["", "d"]),
        alerts.of("sidewire deck alerts", &["d", ""]),
        alerts.of("sidewire hook event <../event", &["d", ""]).never_fails().unsynced(&[".seen"]),
        moved
            .of("sidewire hook event <../event", &["t.jsonl", "u.jsonl"])
            .never_fails()
            .unsynced(&[".seen"]),
    ]
}

fn reservations() -> Vec<Case> {
    let held = Case::new(
        "reservations",
        "sidewire files reserve old --as bob",
        "sidewire files list | grep -oE '^(old|new|newer)\\b' | sort",
    )
    .unsynced(&["renewed", ".gitignore"]);
    let none = Case { setup: "", ..held };
    vec![
        none.of("sidewire files reserve new", &["", "new"]),
        held.of("sidewire files reserve new newer", &["old", "new newer old"]),
        held.of("sidewire files release --as bob", &["old", ""]).in_linked_worktree(),
    ]
}

fn sessions() -> Vec<Case> {
    let fresh = Case::new(
        "the set-up",
        "git init --quiet",
        "grep -lrs 'hook event' .claude ~/.claude | sed 's/.*/hooked/'",
    );
    let set_up = Case {
        setup: r#"git init --quiet; sidewire init --claude --team t
            echo '{"hook_event_name":"SessionStart","session_id":"s1"}' >../event"#,
        ..fresh
    };
    let members = Case {
        data: "names",
        look: "sidewire team show --json | jq -r '.members[].agentId' | grep ann",
        ..set_up
    };
    let idle = Case {
        data: "messages",
        setup: r#"git init --quiet; sidewire init --claude --team t
            echo '{"hook_event_name":"SessionStart","session_id":"s1"}' >../event
            sidewire hook event <../event; sidewire inbox send ann news --as bob"#,
        // Only a client that can be followed is woken.
        variable: Some(("CLAUDE_PID", "1")),
        look: "sidewire inbox read --peek --json | jq -r '.[].message'",
        ..fresh
    };
    vec![
        idle.of("sidewire hook wake <../event", &["news", ""])
            .exiting(2)
            .fails_with_any_status()
            .unsynced(&[".turn"]),
        fresh.of("sidewire init --claude --team t", &["", "hooked"]).unsynced(&[".gitignore"]),
        set_up.of("sidewire init --undo", &["hooked", ""]),
        members
            .of("sidewire hook event <../event", &["", "ann"])
            .never_fails()
            .unsynced(&[".seen"]),
    ]
}
