//! Which store, which team, and who is asking.

use insta::assert_snapshot;

use super::{demo, session};
use crate::sandbox::Sandbox;

const WORKTREES: &str = "git init -q
    git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m start
    git worktree add -q ../sibling; git worktree add -q .trees/nested
    mkdir -p ../sibling/src .trees/nested/src src";

#[test]
fn every_worktree_and_subfolder_sees_the_same_board_and_mail() {
    let sandbox = demo();
    sandbox.ok(&format!("{WORKTREES}; sidewire task add A --id a"));
    for dir in ["src", "../sibling", "../sibling/src", ".trees/nested", ".trees/nested/src"] {
        let seen = sandbox.ok(&format!(
            "sidewire inbox send ann hi --as bob; cd {dir}; sidewire task list; sidewire inbox read --as ann"
        ));
        assert_eq!(seen, "a [ready] A\nbob: hi\n", "{dir}");
    }
}

#[test]
fn a_worktree_that_has_its_own_store_keeps_it() {
    let sandbox = demo();
    sandbox.ok(&format!(
        "{WORKTREES}; cd ../sibling; OPENCODE_PROJECT_ROOT=. sidewire team create own --as a"
    ));
    assert_eq!(
        sandbox.ok("sidewire team list; cd ../sibling/src; sidewire team list"),
        "demo\nown\n"
    );
}

#[test]
fn an_agent_session_need_not_say_who_it_is() {
    assert_snapshot!(session(&Sandbox::new(), "
        unset OPENCODE_AGENT_ID
        SIDEWIRE_AGENT=ann try team create demo
        export CLAUDE_CODE_SESSION_ID=s1
        try team join demo
        try team join demo
        sidewire team show | grep -c '(worker)'
    "), @"1");
}
