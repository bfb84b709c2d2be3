use std::process::{Child, Command, Stdio};
use std::time::Duration;

use agents::Newcomer;
use liveness::Process;
use reservations::{Life, Request};

use crate::Project;

/// A process that has the name `ann`. It ends with its stdin.
fn start_ann(project: &Project, session: &str) -> Child {
    let child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    name_ann(project, session, Process::find(child.id()).unwrap());
    child
}

fn name_ann(project: &Project, session: &str, process: Process) {
    let newcomer = Newcomer::new(session).wanting("ann".parse().ok()).process(Some(process));
    assert_eq!(agents::Agents::of(&project.repo).assign(&newcomer).unwrap().name.as_str(), "ann");
}

fn life(project: &Project) -> Life {
    project.store.list().unwrap().reservations[0].life
}

#[test]
fn a_reservation_ends_at_its_time_limit_and_that_is_signalled_once() {
    let project = Project::new();
    assert!(project.reserve("ann", &["a"]));
    project.pass_minutes(14);
    assert!(!project.reserve("bob", &["a"]));
    project.pass_minutes(2);
    assert!(project.held().is_empty() && project.held().is_empty());
    assert_eq!(project.signals("ann"), ["reserved a", "released (expired) a"]);
}

#[test]
fn any_grant_records_what_has_expired() {
    let project = Project::new();
    assert!(project.reserve("ann", &["a"]));
    project.pass_minutes(16);
    assert!(project.reserve("bob", &["unrelated"]));
    assert_eq!(project.signals("ann"), ["reserved a", "released (expired) a"]);
}

#[test]
fn a_renewal_keeps_what_stands_and_does_not_bring_back_what_has_run_out() {
    let project = Project::new();
    assert!(project.reserve("ann", &["long"]));
    assert!(project.is_granted(&Request::new("ann", ["short"]).ttl(Duration::from_mins(5))));
    for minutes in [4, 4, 4, 4] {
        project.pass_minutes(minutes);
        project.store.renew("ann").unwrap();
    }
    assert_eq!(project.held(), ["ann long", "ann short"]);
    for minutes in [6, 14] {
        project.pass_minutes(minutes);
        project.store.renew("ann").unwrap();
    }
    assert_eq!(project.held(), ["ann long"]);
}

#[test]
fn reserving_one_pattern_does_not_renew_another() {
    let project = Project::new();
    assert!(project.reserve("ann", &["a"]));
    project.pass_minutes(10);
    assert!(project.is_granted(&Request::new("ann", ["b"]).ttl(Duration::from_mins(10))));
    project.pass_minutes(6);
    assert_eq!(project.held(), ["ann b"]);
}

#[test]
fn a_reservation_ends_with_its_agent_whatever_becomes_of_the_name() {
    let afterwards: [fn(&Project); 3] = [
        |_| {},
        |project| {
            assert!(agents::Agents::of(&project.repo).forget(&"ann".parse().unwrap()).unwrap())
        },
        |project| name_ann(project, "s2", Process::current()),
    ];
    for afterwards in afterwards {
        let project = Project::new();
        let mut ann = start_ann(&project, "s1");
        assert!(project.reserve("ann", &["a"]));
        assert_eq!(life(&project), Life::Alive);
        ann.wait().unwrap();
        afterwards(&project);
        assert!(project.reserve("bob", &["a"]));
        assert_eq!(project.signals("ann"), ["reserved a", "released (agent gone) a"]);
    }
}

#[test]
fn a_grant_under_a_dead_agents_name_stands_until_its_next_agent_ends() {
    let project = Project::new();
    start_ann(&project, "s1").wait().unwrap();
    assert!(project.reserve("ann", &["a"]));
    assert_eq!(life(&project), Life::Unknown);
    let mut next = start_ann(&project, "s2");
    assert_eq!(life(&project), Life::Alive);
    next.wait().unwrap();
    assert_eq!(project.held(), [""; 0]);
}

#[test]
fn a_holder_on_another_host_is_named_and_is_not_taken_for_dead() {
    let project = Project::new();
    name_ann(&project, "s1", Process::with_pid(u32::MAX >> 2).on_host("far-away"));
    assert!(project.reserve("ann", &["a"]));
    let answer = project.store.reserve(&Request::new("bob", ["a"])).unwrap();
    let held = &answer.conflicts[0].held;
    assert_eq!((held.life, held.host.as_deref()), (Life::Unknown, Some("far-away")));
}

#[test]
fn a_holder_whose_record_is_damaged_is_not_taken_for_dead() {
    let project = Project::new();
    name_ann(&project, "s1", Process::current());
    assert!(project.reserve("ann", &["a"]));
    std::fs::write(project.path(".sidewire/names/ann.json"), "{").unwrap();
    assert_eq!(life(&project), Life::Unknown);
}
