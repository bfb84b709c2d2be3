//! The commands that hooks call: messages, guards and the workflow.

use super::Case;

pub(super) fn all() -> Vec<Case> {
    [messages(), guards(), workflow()].concat()
}

fn messages() -> Vec<Case> {
    let envelope = Case::new(
        "envelopes",
        "interband-write n c k v=old",
        "sidewire interband show n c k --field v",
    );
    let stale = Case::new(
        "envelopes",
        "interband-write n c k v=old; touch -d '-2 days' ~/.interband/n/c/k.json",
        envelope.look,
    );
    let signal = Case::new(
        "signals",
        "sidewire signal emit message old --as a",
        "sidewire signal show --as a --json | jq -r .text",
    );
    let telemetry =
        Case::new("telemetry", "sidewire telemetry old", "jq -r .event ~/.clavain/telemetry.jsonl");
    vec![
        envelope.of("sidewire interband write n c k v=new", &["old", "new"]),
        stale.of("sidewire interband prune n c --force", &["old", ""]),
        signal.of("sidewire signal emit message new --as a", &["old", "new"]).in_linked_worktree(),
        telemetry.of("sidewire telemetry new", &["old", "old new"]).never_fails(),
    ]
}

fn guards() -> Vec<Case> {
    let markers = Case::new(
        "markers",
        "sidewire sentinel claim old; touch -d '-2 days' $SIDEWIRE_TMP/old",
        "for name in old new; do sidewire sentinel check $name && echo $name; done",
    );
    let throttle = markers.looking("sidewire throttle old --every 1h --peek && echo due");
    let cache =
        Case::new("caches", "sidewire cache get c --ttl 1h -- echo old", "cat $SIDEWIRE_TMP/c");
    let mutex = Case::new(
        "markers",
        "sidewire mutex acquire held --pid 1",
        "sidewire mutex list '*' --json | jq -r '.[] | select(.pid == 1) | .path' | sed 's|.*/||' | sort",
    );
    let ran = Case::new("markers", "", "ls");
    let abandoned = Case::new(
        "markers",
        "mkdir $SIDEWIRE_TMP/sprint-lock-1; touch -d '-1 day' $SIDEWIRE_TMP/sprint-lock-1",
        "ls $SIDEWIRE_TMP",
    );
    vec![
        markers.of("sidewire sentinel claim new", &["old", "old new"]),
        markers.of("sidewire sentinel clear old", &["old", ""]),
        markers.of("sidewire sweep old", &["old", ""]),
        throttle.of("sidewire throttle old --every 1h", &["due", ""]),
        cache
            .of("sidewire cache get c --ttl 0 -- echo new", &["old", "new"])
            .fails_with_any_status()
            .may_only_warn(),
        cache.of("sidewire cache clear c", &["old", ""]),
        mutex.of("sidewire mutex acquire new --pid 1", &["held", "held new"]),
        mutex.of("sidewire mutex release held --pid 1", &["held", ""]),
        ran.of("sidewire mutex run m -- touch ran", &["", "ran"]).fails_with_any_status(),
        ran.of("sidewire lock run .lock -- touch ran", &["", "ran"]).fails_with_any_status(),
        abandoned.of("sidewire doctor --fix", &["sprint-lock-1", ""]).fails_with_any_status(),
    ]
}

fn workflow() -> Vec<Case> {
    let checkpoint = Case::new(
        "checkpoints",
        "sidewire checkpoint write --bead b --phase p --step old",
        "sidewire checkpoint show | jq -r '.completed_steps[]'",
    );
    let first_checkpoint = Case { setup: "", ..checkpoint };
    let phase = Case::new(
        "phase artifacts",
        "mkdir -p docs/plans; printf '# Plan\\n**Phase:** planned\\nEnd\\n' >docs/plans/p.md",
        "cut -d' ' -f1,2 docs/plans/p.md",
    );
    let handoff = Case::new(
        "handoffs",
        "echo new >../notes; echo old | sidewire handoff write --session a",
        "sidewire handoff show",
    );
    let inflight = Case::new(
        "agents in flight",
        "sidewire inflight write a=old",
        "jq -r '.agents[].task' .clavain/scratch/inflight-agents.json",
    );
    let dispatch =
        Case::new("envelopes", r#"echo '{"type":"turn.started"}' >../events"#, "head -1 summary");
    vec![
        first_checkpoint
            .of("sidewire checkpoint write --bead b --phase p --step first", &["", "first"]),
        checkpoint
            .of("sidewire checkpoint write --bead b --phase p --step new", &["old", "old new"])
            .in_subfolder(),
        checkpoint.of("sidewire checkpoint clear", &["old", ""]),
        phase
            .of(
                "sidewire phase set b executing --artifact docs/plans/p.md --session s",
                &["# Plan **Phase:** planned End", "# Plan **Phase:** executing End"],
            )
            .may_only_warn(),
        handoff.of("sidewire handoff write --session b <../notes", &["old", "new"]),
        inflight.of("sidewire inflight write a=new", &["old", "new"]).in_subfolder(),
        inflight.of("sidewire inflight take", &["old", ""]),
        dispatch.of(
            "sidewire dispatch track --name d --summary summary <../events",
            &["", "Dispatch: d"],
        ),
    ]
}
