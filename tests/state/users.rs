//! Who may read and write the state.

use super::FILL;
use crate::container::User;
use crate::release::sandbox_with_stores_of;
use crate::sandbox::Sandbox;

/// Takes the group's right to write away again, so that the other users may only read the project.
const READ_ONLY: &str = "chmod -R g-w .; chmod -R a+rX .";

#[test]
fn a_user_who_may_only_read_the_project_finds_no_secret() {
    let sandbox = Sandbox::new();
    let Some([stranger, _]) = User::two(&sandbox) else { return };
    sandbox.ok(&format!("{READ_ONLY}; umask 022; echo SECRET >published\n{FILL}"));
    let found = stranger.sh("cd ../../..; grep -Rls SECRET .");
    assert_eq!(found.stdout, "./home/me/project/published\n");
}

#[test]
fn the_stores_of_an_earlier_release_become_private() {
    let sandbox = sandbox_with_stores_of("c850d28");
    let Some([stranger, _]) = User::two(&sandbox) else { return };
    let search = "grep -Rls -e 'still unread' -e 'renaming the parser' -e session-ann .";
    sandbox.ok(READ_ONLY);
    assert_ne!(stranger.sh(search).stdout, "");
    sandbox.sh("sidewire status");
    assert_eq!(stranger.sh(search).stdout, "");
}

#[test]
fn two_users_of_a_group_writable_project_work_together_whatever_their_umask() {
    let sandbox = Sandbox::new();
    let Some([ann, bob]) = User::two(&sandbox) else { return };
    let as_user = |user: &User, name: &str, script: &str| {
        user.ok(&format!("umask 077; export SIDEWIRE_AGENT={name}\n{script}"))
    };
    let round = |other: &str| {
        format!(
            r#"sidewire task add Work; sidewire task work -- echo done
            sidewire inbox send {other} "from $SIDEWIRE_AGENT"; sidewire inbox read
            sidewire files reserve "$SIDEWIRE_AGENT.rs"; sidewire files list
            echo '{{"hook_event_name":"SessionStart","session_id":"not-{other}"}}' | sidewire hook event
            swarm-verify map tmp/swarm/s $SIDEWIRE_AGENT -- true
            echo notes | sidewire handoff write --session s"#
        )
    };
    ann.ok("mkdir -p tmp/swarm/s");
    as_user(&ann, "ann", "sidewire team create shop; sidewire team join shop --as bob");
    as_user(&ann, "ann", &round("bob"));
    let seen = as_user(&bob, "bob", &round("ann"));
    for fact in ["from ann", "ann.rs", "is bob"] {
        assert!(seen.contains(fact), "{fact}: {seen}");
    }
    assert!(as_user(&ann, "ann", &round("bob")).contains("from bob"));
}
