use std::process::{Child, Command, Stdio};

use agents::{Agents, Newcomer};
use serde_json::json;
use task_board::{Authority, Board, Finding, Next, Process};
use team_mail::{Draft, Inbox};
use team_store::Store;

use crate::{Demo, the};

/// A process that lives until its stdin is closed.
fn start() -> (Child, Process) {
    let child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let process = Process::find(child.id()).unwrap();
    (child, process)
}

#[test]
fn a_plain_claim_stands_after_its_agent_has_gone_until_it_is_fixed() {
    let demo = Demo::new();
    let ((env, repo), (mut child, process)) = (demo.project(), start());
    let name = Agents::of(&repo).assign(&Newcomer::new("s1").process(Some(process))).unwrap().name;
    let team = Store::of_repo(&env, &repo).unwrap().only_team().unwrap();
    Board::of(&team).claim(&demo.add("a", "").id, &the(name.as_str())).unwrap();
    assert_eq!(Board::of(&team).check().unwrap().remaining, []);

    child.wait().unwrap();
    assert_eq!(Board::of(&team).claim_next(&the("bob")).unwrap().next, Next::NoneReady);
    assert!(matches!(Board::of(&team).check().unwrap().remaining[..], [Finding::OwnerGone(_)]));
    Board::of(&team).fix().unwrap();
    assert!(Board::of(&team).get(&the("a")).unwrap().is_ready());
}

#[test]
fn a_claim_that_is_tied_to_a_process_ends_with_it() {
    let demo = Demo::new();
    let (board, (mut child, process)) = (demo.board(), start());
    for id in ["a", "b"] {
        board.claims_ending_with(&process).claim(&demo.add(id, "").id, &the("ann")).unwrap();
    }
    // Another program gives one of them to someone else, and knows nothing of its holder.
    demo.edit("tasks/demo/b.json", |task| task["owner"] = json!("zoe"));
    assert_eq!(board.claim_next(&the("bob")).unwrap().next, Next::NoneReady);

    child.wait().unwrap();
    assert_eq!(board.claim_next(&the("bob")).unwrap().into_task().unwrap().id, the("a"));
    assert_eq!(board.get(&the("a")).unwrap().attempts, 1);
    assert_eq!(demo.task("b").agent(), Some("zoe"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_reused_pid_is_not_the_holder_and_a_pid_from_elsewhere_proves_nothing() {
    let demo = Demo::new();
    let board = demo.board();
    let earlier = Process::current().started(1);
    let elsewhere = earlier.clone().in_namespace("pid:[1]");
    for (id, process) in [("a", &elsewhere), ("b", &earlier)] {
        board.claims_ending_with(process).claim(&demo.add(id, "").id, &the("ann")).unwrap();
    }
    assert_eq!(board.claim_next(&the("bob")).unwrap().into_task().unwrap().id, the("b"));
}

#[test]
fn a_file_of_a_newer_version_is_refused_and_kept() {
    let demo = Demo::new();
    demo.add("a", "");
    demo.write("tasks/demo/.extra/notes/a", r#"{"version": 2}"#);
    let before = demo.files();
    let error = demo.board().fail(&the("a"), &Authority::Force, "red").unwrap_err();
    assert!(error.to_string().contains("upgrade sidewire"), "{error}");
    assert_eq!(demo.files(), before);
}

#[test]
fn only_a_member_with_neither_mail_nor_a_claim_is_removed() {
    let demo = Demo::new();
    demo.team.join(team_store::Member::new(&the("zoe"))).unwrap();
    team_mail::send(&demo.team, &the("ann"), Draft::new(&the("lead"), "hi")).unwrap();
    demo.board().claim(&demo.add("a", "").id, &the("bob")).unwrap();
    let everyone = ["lead", "ann", "bob", "zoe", "stranger"].map(the);
    let has_mail = |agent: &_| Inbox::of(&demo.team, agent).may_have_unread();
    assert_eq!(demo.board().remove_idle_members(&everyone, has_mail).unwrap(), [the("zoe")]);
    assert_eq!(demo.team.config().unwrap().members.len(), 3);
}
