use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use agent_formats::{Activity, Client, Doing};
use agents::{Agents, Newcomer, Seen};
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
    assert_eq!(Agents::of(&project.repo).assign(&newcomer).unwrap().name.as_str(), "ann");
}

fn life(project: &Project) -> Life {
    project.store.list().unwrap().reservations[0].life
}

#[test]
fn a_reservation_ends_at_its_time_limit() {
    let project = Project::new();
    assert!(project.reserve("ann", &["a"]));
    project.pass_minutes(14);
    assert!(!project.reserve("bob", &["a"]));
    project.pass_minutes(2);
    assert!(project.held().is_empty());
}

#[test]
fn any_grant_records_what_has_expired() {
    let project = Project::new();
    assert!(project.reserve("ann", &["a"]));
    project.pass_minutes(16);
    assert!(project.reserve("bob", &["unrelated"]) && project.reserve("bob", &["other"]));
    assert_eq!(project.events("ann"), ["Granted a", "Expired a"]);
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
        |project| assert!(Agents::of(&project.repo).forget(&"ann".parse().unwrap()).unwrap()),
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
        assert_eq!(project.events("ann"), ["Granted a", "HolderGone a"]);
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
    let answer = project.store.try_reserve(&Request::new("bob", ["a"])).unwrap();
    let held = &answer.conflicts[0].held;
    assert_eq!((held.life, held.host.as_deref()), (Life::Unknown, Some("far-away")));
}

#[test]
fn a_holder_whose_record_is_damaged_is_not_taken_for_dead() {
    let project = Project::new();
    name_ann(&project, "s1", Process::current());
    assert!(project.reserve("ann", &["a"]));
    std::fs::write(project.path(".git/sidewire/names/ann.json"), "{").unwrap();
    assert_eq!(life(&project), Life::Unknown);
}

fn see_ann(project: &Project, doing: Doing, minutes_ago: u64) {
    let activity = Activity::new(doing, SystemTime::now() - Duration::from_mins(minutes_ago));
    let seen = Seen::new(Client::Codex, activity);
    Agents::of(&project.repo).record_seen(&"ann".parse().unwrap(), &seen).unwrap();
}

#[test]
fn time_runs_out_only_for_an_agent_that_was_not_at_work() {
    let cases = [(Doing::Working, 20, true), (Doing::Working, 0, false), (Doing::Idle, 20, false)];
    for (doing, minutes_ago, keeps_it) in cases {
        let project = Project::new();
        name_ann(&project, "s1", Process::current());
        assert!(project.reserve("ann", &["a"]));
        project.pass_minutes(20);
        see_ann(&project, doing, minutes_ago);
        assert_eq!(project.reserve("bob", &["a"]), !keeps_it, "{doing:?} {minutes_ago}");
    }
}

#[test]
fn an_agent_learns_once_of_what_it_has_lost_and_not_reserved_again() {
    let project = Project::new();
    name_ann(&project, "s1", Process::current());
    assert!(project.reserve("ann", &["a", "b"]));
    project.pass_minutes(16);
    assert!(project.reserve("ann", &["b"]));
    assert_eq!(project.store.take_lost("ann").unwrap(), ["a"]);
    assert_eq!(project.store.take_lost("ann").unwrap(), [""; 0]);
}

#[test]
fn a_resumed_agent_learns_of_what_ended_with_its_process() {
    let project = Project::new();
    let mut ann = start_ann(&project, "s1");
    assert!(project.reserve("ann", &["a"]));
    ann.wait().unwrap();
    name_ann(&project, "s1", Process::current());
    project.store.resume("ann").unwrap();
    assert_eq!(project.store.take_lost("ann").unwrap(), ["a"]);
}
