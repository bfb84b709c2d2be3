use insta::assert_snapshot;

use super::{demo, session};
use crate::sandbox::Sandbox;

#[test]
fn the_team_is_named_or_is_the_only_one() {
    assert_snapshot!(session(&Sandbox::new(), "
        try task list
        OPENCODE_AGENT_ID= try team create one
        try team create 'no spaces'
        try team create one --topology hierarchical --description 'the first'
        OPENCODE_AGENT_NAME=Ann OPENCODE_AGENT_TYPE=reviewer try team join one --as ann
        mkdir -p src/deep && cd src/deep
        try team show
        try task claim --next --as ann
        try team create two
        try team list
        try team show
        OPENCODE_TEAM_NAME=two try team show
        OPENCODE_TEAM_NAME=two try team show --team three
    "), @r#"
    sidewire: there is no team in ROOT: make one with `sidewire team create NAME`
    [1]
    sidewire: no agent id: give --as or set OPENCODE_AGENT_ID or SIDEWIRE_AGENT
    [3]
    error: invalid value 'no spaces' for '<NAME>': "no spaces" is not a team name: use letters, digits, _ and -

    For more information, try '--help'.
    [3]
    one (hierarchical, led by lead): the first
      lead (leader)
      ann (reviewer, Ann)
    sidewire: ann may not claim: in a hierarchical team only a leader or a task manager may
    [1]
    one
    two
    sidewire: there are several teams: one, two; give --team or set OPENCODE_TEAM_NAME
    [3]
    two (flat, led by lead)
      lead (leader)
    sidewire: there is no team three
    [1]
    "#);
}

#[test]
fn a_shutdown_deletes_nothing() {
    assert_snapshot!(session(&demo(), "
        try task add work --id a
        try team shutdown request --as ann
        try team shutdown approve --force
        try team shutdown reject
        try team shutdown show --json
        try inbox read --as ann
        try team leave
        try team leave --as ann
        try team delete demo
        try team delete demo --force
        find .opencode/opencode-teams/ -mindepth 2
    "), @r#"
    a
    shutdown is not due; approved by ann
    shutdown is due; approved by ann, lead
    shutdown is not due; approved by ann
    {"approvals":["ann"],"due":false}
    lead [shutdown_approved]: Agent lead approved team shutdown
    lead: Agent lead rejected team shutdown
    sidewire: lead leads the team and cannot leave it
    [1]
    sidewire: the team has unfinished tasks: a
    [1]
    deleted team demo
    "#);
}

#[test]
fn deleting_a_team_ends_the_waits_on_it() {
    let sandbox = demo();
    sandbox.ok("sidewire task add work --id a; sidewire task claim a --as bob");
    let waiters = ["task claim --next --wait", "inbox wait --timeout"]
        .map(|wait| sandbox.spawn(&format!("sidewire {wait} 100s --team demo --as ann")));
    sandbox.sh("sidewire inbox wait --timeout 50ms --as ann");
    sandbox.ok("sidewire team delete demo --force");
    for waiter in waiters {
        assert_eq!(
            waiter.finish().to_string(),
            "[stderr] sidewire: there is no team demo\n[exit 1]\n"
        );
    }
}

#[test]
fn a_shutdown_that_would_lose_tasks_needs_force() {
    assert_snapshot!(session(&demo(), "
        try task add Build --id build
        try team shutdown request --as ann
        try team shutdown approve
        try team shutdown show
        try team shutdown approve --force
    "), @"
    build
    shutdown is not due; approved by ann
    sidewire: the team has unfinished tasks: build; opencode-teams would delete them, so this needs --force
    [1]
    shutdown is not due; approved by ann
    shutdown is due; approved by ann, lead
    ");
}
