//! Each command that writes, with the states that it may leave.

/// Scripts run in a fresh project, as the agent `ann`.
#[derive(Clone, Copy, Default)]
pub(super) struct Case {
    /// What it writes, in the words of the power-loss table.
    pub(super) data: &'static str,
    pub(super) setup: &'static str,
    /// One of our programs with its arguments, and perhaps a file for its stdin.
    pub(super) command: &'static str,
    /// A script that prints the store's state. Each run of white space counts as one space.
    pub(super) look: &'static str,
    /// The state before the command, any that a command cut short may leave, and the state after.
    pub(super) states: &'static [&'static str],
    /// Parts of the paths in the project that it writes, and that are not promised to last.
    pub(super) unsynced: &'static [&'static str],
    /// It exits 0 whatever goes wrong, as a hook must.
    pub(super) never_fails: bool,
    /// It may exit 0 with a warning that it could not write, having done the rest of its job.
    pub(super) may_only_warn: bool,
    /// It exits as the command that it runs does, and a fault may strike that one as it starts.
    pub(super) runs_a_command: bool,
}

impl Case {
    fn new(data: &'static str, setup: &'static str, look: &'static str) -> Self {
        Self { data, setup, look, ..Self::default() }
    }

    fn of(self, command: &'static str, states: &'static [&'static str]) -> Self {
        Self { command, states, ..self }
    }

    fn looking(self, look: &'static str) -> Self {
        Self { look, ..self }
    }

    fn unsynced(self, unsynced: &'static [&'static str]) -> Self {
        Self { unsynced, ..self }
    }

    fn never_fails(self) -> Self {
        Self { never_fails: true, ..self }
    }

    fn may_only_warn(self) -> Self {
        Self { may_only_warn: true, ..self }
    }

    fn runs_a_command(self) -> Self {
        Self { runs_a_command: true, ..self }
    }
}

pub(super) fn all() -> Vec<Case> {
    [messages(), swarms(), guards(), workflow(), teams(), tasks(), inboxes(), decks()].concat()
}

fn messages() -> Vec<Case> {
    let envelope = Case::new(
        "envelopes",
        "interband-write n c k v=old",
        "sidewire interband read n c k --field v",
    );
    let stale = Case::new(
        "envelopes",
        "interband-write n c k v=old; touch -d '-2 days' ~/.interband/n/c/k.json",
        envelope.look,
    );
    let signal = Case::new(
        "signals",
        "sidewire signal emit message old --agent a",
        "sidewire signal latest --agent a --json | jq -r .text",
    );
    let telemetry =
        Case::new("telemetry", "sidewire telemetry old", "jq -r .event ~/.clavain/telemetry.jsonl");
    vec![
        envelope.of("sidewire interband write n c k v=new", &["old", "new"]),
        stale.of("sidewire interband prune n c --force", &["old", ""]),
        signal.of("sidewire signal emit message new --agent a", &["old", "new"]),
        telemetry.of("sidewire telemetry new", &["old", "old new"]).never_fails(),
    ]
}

fn swarms() -> Vec<Case> {
    let swarm = Case::new(
        "swarm signals",
        "echo findings >w.md; swarm-signal s/.signals/w --status fail --error late",
        "swarm-verify status s --json | jq -r '.workers[] | .name, .state'",
    );
    vec![
        swarm.of(
            "sidewire swarm signal s/.signals/w --status success --path w.md",
            &["w failed", "w done"],
        ),
        swarm.of("sidewire swarm expect s x", &["w failed", "x missing"]),
        swarm.of("sidewire swarm expect s w --fresh", &["w failed", "w missing"]),
        swarm
            .of(
                "sidewire swarm run s w --path w.md -- sh -c 'echo more >>w.md'",
                &["w failed", "w missing", "w dead", "w done"],
            )
            .runs_a_command(),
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
    vec![
        markers.of("sidewire sentinel claim new", &["old", "old new"]),
        markers.of("sidewire sentinel clear old", &["old", ""]),
        markers.of("sidewire sweep old", &["old", ""]),
        throttle.of("sidewire throttle old --every 1h", &["due", ""]),
        cache
            .of("sidewire cache get c --ttl 0 -- echo new", &["old", "new"])
            .runs_a_command()
            .may_only_warn(),
        cache.of("sidewire cache clear c", &["old", ""]),
        mutex.of("sidewire mutex acquire new --pid 1", &["held", "held new"]),
        mutex.of("sidewire mutex release held --pid 1", &["held", ""]),
        ran.of("sidewire mutex run m -- touch ran", &["", "ran"]).runs_a_command(),
        ran.of("sidewire lock run .lock -- touch ran", &["", "ran"]).runs_a_command(),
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
        "sidewire handoff latest",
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
            .of("sidewire checkpoint write --bead b --phase p --step new", &["old", "old new"]),
        checkpoint.of("sidewire checkpoint clear", &["old", ""]),
        phase
            .of(
                "sidewire phase set b executing --artifact docs/plans/p.md --session s",
                &["# Plan **Phase:** planned End", "# Plan **Phase:** executing End"],
            )
            .may_only_warn(),
        handoff.of("sidewire handoff write --session b <../notes", &["old", "new"]),
        inflight.of("sidewire inflight write a=new", &["old", "new"]),
        inflight.of("sidewire inflight take", &["old", ""]),
        dispatch.of(
            "sidewire dispatch track --name d --summary summary <../events",
            &["", "Dispatch: d"],
        ),
    ]
}

fn teams() -> Vec<Case> {
    let members = Case::new(
        "teams",
        "sidewire team create t --as ann; sidewire team join t --as bob",
        "sidewire team show --team t --json | jq -r '.members[].agentId'",
    );
    let no_team = Case { setup: "", ..members };
    let approvals = members.looking("sidewire team show --json | jq -r '.shutdownApprovals[]?'");
    let approved = Case {
        setup: "sidewire team create t --as ann; sidewire team join t --as bob
            sidewire team shutdown approve --as bob",
        ..approvals
    };
    let asked = members.looking("sidewire inbox read --peek --as ann --json | jq -r '.[].type'");
    vec![
        no_team.of("sidewire team create t --as ann", &["", "ann"]),
        members.of("sidewire team join t --as cy", &["ann bob", "ann bob cy"]),
        members.of("sidewire team leave --as bob", &["ann bob", "ann"]),
        members.of("sidewire team delete t --force --as ann", &["ann bob", ""]),
        asked.of("sidewire team shutdown request --as bob", &["", "shutdown_request"]),
        approvals.of("sidewire team shutdown approve --as bob", &["", "bob"]),
        approved.of("sidewire team shutdown reject --as bob", &["bob", ""]),
    ]
}

/// Task `a` is claimed, `b` waits for it, and `c` is ready.
fn tasks() -> Vec<Case> {
    let board = Case::new(
        "tasks",
        "export OPENCODE_AGENT_ID=ann; sidewire team create t
        sidewire task add A --id a; sidewire task add B --id b --after a; sidewire task add C --id c
        sidewire task claim a",
        r#"sidewire task list --json | jq -r '.[] | .title + ":" + .status'
        echo ready; sidewire task list --ready --json | jq -r '.[].id'"#,
    );
    const BEFORE: &str = "A:in_progress B:pending C:pending ready c";
    vec![
        board.of(
            "sidewire task add D --id d --after c --as ann",
            &[BEFORE, "A:in_progress B:pending C:pending D:pending ready c"],
        ),
        board.of(
            "sidewire task claim --next --as ann",
            &[BEFORE, "A:in_progress B:pending C:in_progress ready"],
        ),
        board.of(
            "sidewire task complete a --as ann",
            &[BEFORE, "A:completed B:pending C:pending ready b c"],
        ),
        board.of(
            "sidewire task release a --as ann",
            &[BEFORE, "A:pending B:pending C:pending ready a c"],
        ),
        board.of(
            "sidewire task update c --after b --as ann",
            &[BEFORE, "A:in_progress B:pending C:pending ready"],
        ),
        board.of("sidewire task delete b --as ann", &[BEFORE, "A:in_progress C:pending ready c"]),
    ]
}

/// Bob has read `seen`, and has yet to read `old`.
fn inboxes() -> Vec<Case> {
    let unread = Case::new(
        "messages",
        "sidewire team create t --as ann; sidewire team join t --as bob; sidewire team join t --as cy
        sidewire inbox send bob seen --as ann; sidewire inbox read --as bob
        sidewire inbox send bob old --as ann",
        "for name in bob cy; do sidewire inbox read --peek --as $name --json | jq -r '.[].message' | uniq; done",
    );
    let in_file =
        unread.looking("jq -r '.[].message' .opencode/opencode-teams/teams/t/inboxes/bob.json");
    vec![
        unread.of("sidewire inbox send bob new --as ann", &["old", "old new"]),
        unread.of("sidewire inbox broadcast new --as ann", &["old", "old new", "old new new"]),
        unread.of("sidewire inbox read --as bob", &["old", ""]),
        unread.of("sidewire inbox wait --as bob", &["old", ""]),
        in_file.of("sidewire inbox compact --as bob", &["seen old", "old"]),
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
        r#"sidewire deck add dj --dj --session-id s1; sidewire deck add d --transcript t.jsonl
        echo '{"session_id":"s1"}' >../event
        echo '{"type":"user","message":{"content":"go"}}' >t.jsonl
        timeout 1m sidewire deck daemon >../log &
        echo '{"type":"assistant","isApiErrorMessage":true}' >>t.jsonl
        until grep -qs alert ../log; do kill -0 $!; sleep 0.01; done
        kill $!; wait"#,
        "sidewire deck alerts --peek --json | jq -r '.[].deck'",
    );
    let hooks = Case::new(
        "decks",
        r#"mkdir .claude; echo '{"model":"opus"}' >.claude/settings.json"#,
        "jq -r 'keys[]' .claude/settings.json",
    );
    vec![
        decks.of("sidewire deck add young --transcript t.jsonl", &["old", "old young"]),
        decks.of("sidewire deck remove old", &["old", ""]),
        alerts.of("sidewire deck alerts", &["d", ""]),
        alerts.of("sidewire hook stop <../event", &["d", ""]).never_fails(),
        hooks.of("sidewire hook install", &["model", "hooks model"]).unsynced(&[".gitignore"]),
    ]
}
