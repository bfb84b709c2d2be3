//! The commands of teams, their tasks and their inboxes.

use super::Case;

pub(super) fn all() -> Vec<Case> {
    [teams(), tasks(), inboxes()].concat()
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
    let requests = members.looking("sidewire inbox read --peek --as ann --json | jq -r '.[].from'");
    let requested = Case {
        setup: "sidewire team create t --as ann
            sidewire team join t --request --timeout 0 --as cy || true",
        ..members
    };
    let answered = requested.looking("sidewire inbox read --peek --as cy | grep -o full");
    vec![
        no_team.of("sidewire team create t --as ann", &["", "ann"]).in_subfolder(),
        members.of("sidewire team join t --as cy", &["ann bob", "ann bob cy"]),
        members.of("sidewire team leave --as bob", &["ann bob", "ann"]),
        members.of("sidewire team delete t --force --as ann", &["ann bob", ""]),
        asked.of("sidewire team shutdown request --as bob", &["", "shutdown_request"]),
        approvals.of("sidewire team shutdown approve --as bob", &["", "bob"]),
        approved.of("sidewire team shutdown reject --as bob", &["bob", ""]),
        requests.of("sidewire team join t --request --timeout 0 --as cy", &["", "cy"]).exiting(124),
        requested.of("sidewire team admit cy --as ann", &["ann", "ann cy"]),
        answered.of("sidewire team refuse cy --reason full --as ann", &["", "full"]),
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
    let failed = Case::new(
        "tasks",
        "sidewire team create t; sidewire task add A --id a; sidewire task claim a
        sidewire task fail a --reason red",
        "for state in failed ready; do sidewire task list --status $state --json | jq length; done",
    );
    let claimed = Case {
        setup: "sidewire team create t; sidewire task add A --id a; sidewire task claim a",
        ..failed
    };
    let result = claimed.looking(
        "sidewire task show a --json | jq -r 'select(.status == \"completed\") | .result'",
    );
    let ready = Case { setup: "sidewire team create t; sidewire task add A --id a", ..result };
    // A task is completed only with its one commit, and the user's edit is there throughout.
    let landing = Case::new(
        "tasks",
        "git init -q --template=; git config user.name a; git config user.email a@example.org
        touch mine notes; git add -A; git commit -qm Start; echo edit > mine
        sidewire team create t; sidewire task add A --id a",
        "cat mine; git log --format=%s
        sidewire task show a --json | jq -r 'select(.status == \"completed\") | .result'
        git diff --quiet HEAD notes || [ -e .git/index.lock ] || echo unguarded",
    );
    let plan = Case::new(
        "tasks",
        "sidewire team create t; printf -- '- [ ] a: A\\n- [ ] b: B (after: a)\\n' >../plan.md",
        "sidewire task list --json | jq -r '.[].id'",
    );
    let unlinked = Case::new(
        "tasks",
        r#"sidewire team create t; sidewire task add A --id a
        echo '{"id":"b","title":"B","status":"pending","dependencies":["a"],
            "createdAt":"2026-01-01T00:00:00.000Z"}' >.opencode/opencode-teams/tasks/t/b.json"#,
        "jq -r '.blocks[]' .opencode/*/tasks/t/a.json",
    );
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
        // Notes that come back count for nothing without their task.
        board
            .of("sidewire task delete b --as ann", &[BEFORE, "A:in_progress C:pending ready c"])
            .unsynced(&["/notes/"]),
        result.of("sidewire task complete a --result green", &["", "green"]),
        claimed.of("sidewire task fail a --reason red", &["0 0", "1 0"]),
        failed.of("sidewire task retry a", &["1 0", "0 1"]),
        plan.of("sidewire task import ../plan.md", &["", "a b"]),
        ready
            .of("sidewire task work --backoff 0 -- echo green", &["", "green"])
            .supervisor_alone()
            .unsynced(&["/holds", "/logs", "/attempts"])
            .fails_with_any_status(),
        landing
            .of(
                "sidewire task work --land --backoff 0 -- sh -c 'echo green | tee notes'",
                &["edit Start", "edit A Start", "edit A Start green"],
            )
            .supervisor_alone()
            .unsynced(&["/holds", "/logs", "/attempts", "/landing", "/worktrees", ".git/index"])
            .fails_with_any_status(),
        unlinked.of("sidewire task repair", &["", "b"]).fails_with_any_status(),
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
    let asked = Case::new(
        "messages",
        "sidewire team create t --as ann; sidewire team join t --as bob
        sidewire inbox ask bob Port --timeout 0 --as ann || true
        sidewire inbox read --as bob | grep -o 'reply [^ ]*' | cut -d' ' -f2 >../id",
        "sidewire inbox read --peek --as ann | grep -o 8080 | uniq",
    );
    let questions = unread.looking("sidewire inbox read --peek --as cy | grep -o Port | uniq");
    vec![
        unread.of("sidewire inbox send bob new --as ann", &["old", "old new"]).in_linked_worktree(),
        unread.of("sidewire inbox broadcast new --as ann", &["old", "old new", "old new new"]),
        unread.of("sidewire inbox read --as bob", &["old", ""]),
        unread.of("sidewire inbox wait --as bob", &["old", ""]),
        in_file.of("sidewire inbox compact --as bob", &["seen old", "old"]),
        questions.of("sidewire inbox ask cy Port --timeout 0 --as ann", &["", "Port"]).exiting(124),
        asked.of("sidewire inbox reply $(<../id) 8080 --as bob", &["", "8080"]),
    ]
}
