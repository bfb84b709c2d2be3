use std::fs;

use locks::Lock;
use team_store::{Draft, Env, Error, Filter, Member, NewTask, NewTeam, Store, Vote};

use crate::{Demo, refusal, the};

fn led_by_zoe() -> NewTeam {
    NewTeam::led_by(Member::new(&the("zoe")))
}

#[test]
fn the_root_comes_from_a_variable_or_the_nearest_project() {
    let project = tempfile::tempdir().unwrap();
    fs::write(project.path().join("package.json"), "{}").unwrap();
    let cwd = project.path().join("src/deep");
    let root = |variables: &[(&str, &str)]| {
        Store::from_env(&Env::from_iter(variables.iter().copied()), &cwd).root().to_owned()
    };
    let (dir, other) = (("OPENCODE_TEAMS_DIR", "/d"), ("OPENCODE_PROJECT_ROOT", "/p"));

    assert_eq!(root(&[]), project.path().join(".opencode/opencode-teams"));
    assert_eq!(root(&[other]).to_str(), Some("/p/.opencode/opencode-teams"));
    assert_eq!(root(&[other, dir]).to_str(), Some("/d"));
}

#[test]
fn a_team_exists_exactly_when_its_config_does() {
    let demo = Demo::new();
    demo.write("teams/empty/.lock", "");
    demo.write("teams/stray", "");
    assert_eq!(demo.store.only_team().unwrap().name().as_str(), "demo");
    assert_eq!(refusal(demo.store.team(&the("empty"))), "there is no team empty");
    assert_eq!(refusal(demo.store.create(&the("demo"), led_by_zoe())), "team demo already exists");

    demo.store.create(&the("empty"), led_by_zoe()).unwrap();
    assert!(matches!(demo.store.only_team(), Err(Error::AmbiguousTeam(all)) if all.len() == 2));
}

#[test]
fn joining_twice_changes_nothing_and_the_leader_stays() {
    let demo = Demo::new();
    let before = demo.files();
    assert!(!demo.team.join(Member::new(&the("ann"))).unwrap());
    assert!(refusal(demo.team.leave(&the("lead"))).contains("cannot leave"));
    assert_eq!(demo.files(), before);

    let _ = demo.team.vote(&the("ann"), Vote::Approve).unwrap();
    demo.team.leave(&the("ann")).unwrap();
    let config = demo.team.config().unwrap();
    assert_eq!((config.members.len(), config.shutdown_approvals.len()), (2, 0));
}

#[test]
fn a_deleted_team_leaves_nothing_and_is_not_revived_by_a_late_call() {
    let demo = Demo::new();
    demo.add("a", "");
    demo.write("tasks/demo/bad.json", "");
    demo.team.send(&the("ann"), Draft::new(&the("bob"), "hi")).unwrap();
    assert_eq!(refusal(demo.team.clone().delete()), "the team has unfinished tasks: a, bad");

    demo.team.clone().force_delete().unwrap();
    assert_eq!(refusal(demo.team.board().add(NewTask::titled("t"))), "there is no team demo");
    assert_eq!(refusal(demo.team.join(Member::new(&the("zoe")))), "there is no team demo");
    assert!(demo.files().is_empty() && !demo.path("tasks/demo").exists());
}

#[test]
fn looking_creates_nothing_and_writing_creates_what_is_missing() {
    let demo = Demo::new();
    fs::remove_dir_all(demo.path("tasks")).unwrap();
    fs::remove_dir(demo.path("teams/demo/inboxes")).unwrap();
    fs::remove_file(demo.path("teams/demo/.lock")).unwrap();

    assert_eq!(demo.team.board().list().unwrap().cards, []);
    assert_eq!(demo.team.board().check().unwrap().mendable, []);
    assert_eq!(demo.team.unread().unwrap().len(), 3);
    assert_eq!(demo.files().len(), 1);

    demo.add("a", "");
    demo.team.send(&the("ann"), Draft::new(&the("bob"), "hi")).unwrap();
    assert_eq!(demo.files().len(), 5);
}

#[test]
fn readers_share_a_lock_that_keeps_writers_out() {
    let demo = Demo::new();
    let hold = |file| Lock::fcntl(demo.path(file)).shared().try_acquire().unwrap().unwrap();
    let _held = ["tasks/demo/.lock", "teams/demo/.lock"].map(hold);

    assert!(demo.team.board().list().is_ok() && demo.team.config().is_ok());
    assert!(demo.team.board().add(NewTask::titled("t")).unwrap_err().is_timeout());
    assert!(demo.team.broadcast(Draft::new(&the("bob"), "hi")).unwrap_err().is_timeout());
}

#[test]
fn each_vote_tells_those_whom_it_concerns() {
    let demo = Demo::new();
    let due = |voter, vote| demo.team.vote(&the(voter), vote).unwrap().0.shutdown_is_due();
    let mail = |agent| {
        let messages = demo.team.inbox(&the(agent)).peek(Filter::all()).unwrap().messages;
        Vec::from_iter(messages.iter().map(|it| format!("{}: {}", it.kind, it.text)))
    };
    assert!(!due("ann", Vote::Request));
    assert!(!due("bob", Vote::Approve));
    assert!(!due("ann", Vote::Reject));
    assert!(due("lead", Vote::Request));

    assert_eq!(demo.team.config().unwrap().shutdown_approvals, ["bob", "lead"]);
    assert_eq!(mail("lead"), ["shutdown_request: Agent ann requests team shutdown"]);
    assert_eq!(mail("ann"), ["shutdown_approved: Agent bob approved team shutdown"]);
    assert_eq!(mail("bob"), ["plain: Agent ann rejected team shutdown"]);
    assert!(refusal(demo.team.vote(&the("eve"), Vote::Approve)).contains("not a member"));
}
