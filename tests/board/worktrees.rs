//! Every store together, as it is seen from each kind of worktree.

use super::{EVENT, steady};
use crate::sandbox::Sandbox;

const REPOSITORY: &str = "
    git init -q; git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m 1
";

/// Puts a team, mail, a deck, a signal, a swarm, a reservation and an agent in the project.
fn use_everything() -> String {
    format!(
        r#"{EVENT}
        sidewire team create shop --as lead; sidewire task add Ship --id ship
        sidewire inbox send lead hello --as lead
        echo '{{"type":"system","subtype":"turn_duration"}}' >~/t.jsonl
        sidewire deck add w --transcript ~/t.jsonl
        sidewire signal emit message hi --as a1
        sidewire files reserve docs/ --as ann
        event web UserPromptSubmit"#
    )
}

fn view_from(sandbox: &Sandbox, dir: &str) -> String {
    let script = format!(
        "mkdir -p {dir}; cd {dir}
        sidewire task list; sidewire inbox read --peek --as lead --json; sidewire deck list | cut -c-6
        sidewire signal tail | sort; sidewire status | cut -d: -f1 | sed 's|^swarm .*tmp/|swarm |' | sort"
    );
    steady(sandbox, &sandbox.ok(&script))
}

#[test]
fn a_sibling_worktree_a_nested_one_and_their_subfolders_see_what_the_main_one_sees() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "{REPOSITORY} git worktree add -q ../sibling; git worktree add -q trees/nested
        swarm-verify expect tmp/swarm/s1 api
        {}",
        use_everything()
    ));
    let main = view_from(&sandbox, ".");
    for part in ["Ship", "hello", "deck w", "signal a1", "swarm swarm/s1", "file docs", "agent web"]
    {
        assert!(main.contains(part), "{part} is not in:\n{main}");
    }
    for dir in ["../sibling", "../sibling/src", "trees/nested", "trees/nested/src"] {
        assert_eq!(view_from(&sandbox, dir), main, "{dir}");
    }
}

#[test]
fn the_worktrees_of_a_bare_repository_share_everything() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "{REPOSITORY} git clone -q --bare . ../hub.git; cd ../hub.git
        git worktree add -q ../one; git worktree add -q ../two; cd ../one
        {}",
        use_everything()
    ));
    let one = view_from(&sandbox, "../one");
    assert!(one.contains("Ship") && one.contains("signal a1"), "{one}");
    assert_eq!(view_from(&sandbox, "../two/src"), one);
}

#[test]
fn a_submodule_sees_nothing_of_the_project_around_it() {
    let sandbox = Sandbox::new();
    let inside = sandbox.ok(&format!(
        "{REPOSITORY} git clone -q . ../lib; git -c protocol.file.allow=always submodule add -q ../lib
        {{ {}; }} >/dev/null
        cd lib; sidewire status",
        use_everything()
    ));
    assert!(inside.starts_with("Nothing is in use here yet."), "{inside}");
}

#[test]
fn a_worktree_keeps_a_store_of_its_own_and_after_init_the_doctor_says_so() {
    let sandbox = Sandbox::new();
    let ran = sandbox.sh(&format!(
        "{REPOSITORY} git worktree add -q ../side
        OPENCODE_PROJECT_ROOT=../side sidewire team create own --as lead >/dev/null
        sidewire team create shop --as lead >/dev/null
        sidewire doctor; sidewire init --claude >/dev/null
        cd ../side; sidewire status; sidewire doctor"
    ));
    insta::assert_snapshot!(ran, @"
    no problems
    tasks own: 0 completed
    the teams in /home/me/project/.git/sidewire/worktrees/side/opencode-teams hide the repository's (when they are finished, remove them)
    1 problem
    [exit 1]
    ");
}

#[test]
fn a_project_that_is_out_of_reach_is_not_silently_replaced() {
    let sandbox = Sandbox::new();
    let named = sandbox.sh("SIDEWIRE_PROJECT=~/typo sidewire files reserve a --as ann");
    assert!(named.code == 3 && !sandbox.path("/home/me/typo").exists(), "{named}");
    let cut_off = sandbox
        .sh("mkdir ~/w; cd ~/w; echo gitdir: ~/gone/.git/worktrees/w >.git; sidewire doctor");
    assert!(cut_off.code == 1 && cut_off.stdout.contains("is not there"), "{cut_off}");
}
