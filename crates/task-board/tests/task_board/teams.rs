use std::fs;

use locks::Lock;
use task_board::NewTask;
use team_mail::Draft;
use team_store::{ErrorKind, Member};

use crate::{Demo, refusal, the};

#[test]
fn a_deleted_team_leaves_nothing_and_is_not_revived_by_a_late_call() {
    let demo = Demo::new();
    demo.add("a", "");
    demo.write("tasks/demo/bad.json", "");
    team_mail::send(&demo.team, &the("ann"), Draft::new(&the("bob"), "hi")).unwrap();
    assert_eq!(refusal(demo.board().delete_team()), "the team has unfinished tasks: a, bad");

    demo.team.force_delete().unwrap();
    assert_eq!(refusal(demo.board().add(NewTask::titled("t"))), "there is no team demo");
    assert_eq!(
        demo.team.join(Member::new(&the("zoe"))).unwrap_err().to_string(),
        "there is no team demo"
    );
    assert!(demo.files().is_empty() && !demo.path("tasks/demo").exists());
}

#[test]
fn looking_creates_nothing_and_writing_creates_what_is_missing() {
    let demo = Demo::new();
    fs::remove_dir_all(demo.path("tasks")).unwrap();
    fs::remove_dir(demo.path("teams/demo/inboxes")).unwrap();
    fs::remove_file(demo.path("teams/demo/.lock")).unwrap();

    assert_eq!(demo.board().list().unwrap().cards, []);
    assert_eq!(demo.board().check().unwrap().mendable, []);
    assert_eq!(team_mail::unread(&demo.team).unwrap().len(), 3);
    assert_eq!(demo.files().len(), 1);

    demo.add("a", "");
    team_mail::send(&demo.team, &the("ann"), Draft::new(&the("bob"), "hi")).unwrap();
    assert_eq!(demo.files().len(), 5);
}

#[test]
fn readers_share_a_lock_that_keeps_writers_out() {
    let demo = Demo::new();
    let hold = |file| Lock::fcntl(demo.path(file)).shared().try_acquire().unwrap().unwrap();
    let _held = ["tasks/demo/.lock", "teams/demo/.lock"].map(hold);

    assert!(demo.board().list().is_ok() && demo.team.config().is_ok());
    assert_eq!(demo.board().add(NewTask::titled("t")).unwrap_err().kind(), ErrorKind::Timeout);
    let sent = team_mail::broadcast(&demo.team, Draft::new(&the("bob"), "hi"));
    assert_eq!(sent.unwrap_err().kind(), ErrorKind::Timeout);
}
