use insta::assert_snapshot;

use super::{demo, session};

#[test]
fn messages_stay_unread_if_they_cannot_be_written_out() {
    let sandbox = demo();
    sandbox.ok("sidewire inbox send ann hi --as lead");
    for verb in ["read", "wait"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command("sidewire");
        let ran = command.args(["inbox", verb, "--as", "ann"]).stdout(writer).output().unwrap();
        assert!(ran.status.success() && ran.stderr.is_empty(), "{ran:?}");
    }
    let full =
        "trap '' XFSZ; ulimit -f 1; printf %2000s > out; sidewire inbox read --as ann >> out";
    assert!(sandbox.sh(full).stderr.contains("cannot write to stdout"));
    assert_eq!(sandbox.ok("sidewire inbox read --as ann"), "lead: hi\n");
}

#[test]
fn a_reader_that_is_stuck_printing_holds_up_no_sender_and_loses_nothing_when_killed() {
    let sandbox = demo();
    sandbox.ok("seq 100000 | sidewire inbox send ann - --as lead");
    let mut stuck = sandbox.spawn("exec sidewire inbox read --as ann");
    assert_eq!(stuck.line(), "lead: 1");
    sandbox.ok("sidewire inbox send ann more --as bob --lock-timeout 0");
    drop(stuck);
    let again = sandbox.ok("sidewire inbox read --as ann");
    assert!(again.starts_with("lead: 1\n  2\n") && again.ends_with("  100000\nbob: more\n"));
}

#[test]
fn reading_selects_by_flag_and_by_type() {
    assert_snapshot!(session(&demo(), r"
        try inbox send lead $'two lines\nbob: not from bob' --as ann
        try inbox send lead '- nothing to do' --type idle --as bob
        try inbox read --peek --type idle
        try inbox wait --type plain
        try inbox wait --type plain --timeout 10ms
        try inbox read
        try inbox read --json
        try inbox read --include-read --type idle
        try inbox compact
        try inbox read --include-read
        try inbox send lead hi --type gossip
        try inbox send ../../x hi
        try inbox read --as ../lead
    "), @r#"
    bob [idle]: - nothing to do
    ann: two lines
      bob: not from bob
    sidewire: timed out after 10ms, waiting for a message
    [124]
    bob [idle]: - nothing to do
    []
    bob [idle]: - nothing to do
    moved 2 to ROOT/teams/demo/inboxes/.lead.archive.jsonl
    error: invalid value 'gossip' for '--type <TYPE>': "gossip" is not a message type: use one of plain, idle, task_assignment, shutdown_request, shutdown_approved

    For more information, try '--help'.
    [3]
    error: invalid value '../../x' for '<TO>': "../../x" is not a usable name: it contains "/"

    For more information, try '--help'.
    [3]
    sidewire: "../lead" is not a usable name: it contains "/"
    [3]
    "#);
}

#[test]
fn damage_is_named_and_kept_while_other_mail_goes_through() {
    assert_snapshot!(session(&demo(), r#"
        echo '[{"from": "x"}]' > $INBOXES/bob.json
        echo '[{"from": "x"' > $INBOXES/ann.json
        try inbox broadcast hi
        try inbox read --as bob
        try inbox read --as ann
        grep -h '"x"' $INBOXES/*
    "#), @r#"
    sidewire: not delivered to ann: cannot read ROOT/teams/demo/inboxes/ann.json: it is not a JSON array: EOF while parsing an object at line 2 column 0
    sent to bob
    [3]
    sidewire: warning: cannot read entry 1 of ROOT/teams/demo/inboxes/bob.json: missing field `to` at line 1 column 13
    lead to all: hi
    sidewire: cannot read ROOT/teams/demo/inboxes/ann.json: it is not a JSON array: EOF while parsing an object at line 2 column 0
    [3]
    [{"from": "x"
      {"from": "x"},
    "#);
}

#[test]
fn whoever_has_written_can_be_answered_and_status_shows_it() {
    assert_snapshot!(session(&demo(), "
        try inbox send me early
        try inbox send ann Rebase. --as me
        try inbox send me Rebased. --as ann
        try inbox broadcast hello
        try status --problems
        try inbox read --as me
        try status --problems
        try inbox send bob hi; try inbox read --as bob >/dev/null; try team leave --as bob
        try inbox send bob again
    "), @"
    sidewire: me is not a member; the members are lead, ann, bob
    [1]
    sent to ann, bob
    problem: team demo: ann wrote to me: Rebased.
      sidewire inbox read --team demo --as me
    [1]
    ann: Rebased.
    sidewire: bob is not a member; the members are lead, ann
    [1]
    ");
}

#[test]
fn a_broadcast_passes_over_ended_agents_and_jobs() {
    let sandbox = crate::sandbox::Sandbox::new();
    assert_snapshot!(sandbox.ok(r#"
        git init -q; sidewire init --claude >/dev/null
        event() { echo "{\"session_id\":\"$1\",\"hook_event_name\":\"$2\"}" | SIDEWIRE_AGENT=$1 sidewire hook event >/dev/null; }
        event here SessionStart; event gone SessionStart; SIDEWIRE_SLOT=1 event job SessionStart
        sidewire inbox send gone 'keeps it on the roster' --as here; event gone SessionEnd
        sidewire inbox broadcast 'main is green' --as ci
    "#), @"sent to lead, here");
}

#[test]
fn text_that_is_not_utf_8_is_refused() {
    let ran = session(&demo(), r"printf 'caf\xe9' | try inbox send ann -; try inbox read --as ann");
    assert!(ran.stdout.contains("stdin") && ran.stdout.ends_with("[3]\n"), "{ran}");
}
