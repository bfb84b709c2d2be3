//! Who is asking.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;

use agent_formats::{Activity, Client, Doing};
use agents::{Caller, Life, Newcomer, Process, Seen, session_id};
use repo_context::{Env, Name, Repo};

fn project() -> (tempfile::TempDir, Repo) {
    let dir = tempfile::tempdir().unwrap();
    repo_context::Git::new(dir.path(), "init").run().unwrap();
    let repo = Repo::find(&Env::empty(), dir.path()).unwrap();
    (dir, repo)
}

fn env(pairs: &[(&str, &str)]) -> Env {
    pairs.iter().copied().collect()
}

fn dead() -> Option<Process> {
    Some(Process::current().started(1))
}

#[test]
fn the_session_id_is_that_of_either_client() {
    let id = |pairs| session_id(&env(pairs));
    assert_eq!(id(&[("CLAUDE_CODE_SESSION_ID", "a")]).unwrap(), "a");
    assert_eq!(id(&[("CODEX_THREAD_ID", "b")]).unwrap(), "b");
    assert_eq!(id(&[("CLAUDE_SESSION_ID", "c"), ("CODEX_THREAD_ID", "b")]).unwrap(), "c");
    assert_eq!(id(&[]), None);
}

#[test]
fn of_two_clients_variables_the_nearer_client_s_counts() {
    let parent = std::os::unix::process::parent_id().to_string();
    let id = |pid: &str| {
        session_id(&env(&[
            ("CLAUDE_CODE_SESSION_ID", "a"),
            ("CODEX_THREAD_ID", "b"),
            ("CLAUDE_PID", pid),
        ]))
    };
    assert_eq!([id(&parent).unwrap(), id("0").unwrap()], ["a", "b"]);
}

#[test]
fn a_flag_comes_before_a_store_s_variable_and_that_before_ours() {
    let (_dir, repo) = project();
    let caller = Caller::new(&env(&[("STORE", "store"), ("SIDEWIRE_AGENT", "ours")]), &repo);
    assert_eq!(caller.name(None).unwrap().unwrap(), "ours");
    assert_eq!(caller.name(Some("STORE")).unwrap().unwrap(), "store");
    assert_eq!(caller.named(Some("flag")).name(Some("STORE")).unwrap().unwrap(), "flag");
    assert_eq!(Caller::new(&Env::empty(), &repo).name_or_assign(None).unwrap(), None);
    assert!(!repo.state_dir().exists());
}

#[test]
fn a_name_is_kept_across_a_clear_and_a_resume() {
    let (_dir, repo) = project();
    let assign = |newcomer| agents::Agents::of(&repo).assign(&newcomer).unwrap().name;
    let first = assign(Newcomer::new("s1").process(dead()));
    assert_eq!(assign(Newcomer::new("s2").process(dead()).replacing_session()), first);
    assert_eq!(agents::Agents::of(&repo).life(first.as_str()), Life::Dead);

    assert_eq!(assign(Newcomer::new("s2").process(Some(Process::current()))), first);
    assert_eq!(agents::Agents::of(&repo).life(first.as_str()), Life::Alive);
    assert_ne!(assign(Newcomer::new("s1").process(dead())), first);
    assert!(!agents::Agents::of(&repo).forget(&first).unwrap());
}

#[test]
fn an_agent_that_inherits_a_name_is_still_another_agent() {
    let (_dir, repo) = project();
    let wanted = || Name::parse("lead").ok();
    for (session, process) in [("outer", Some(Process::current())), ("inner", dead())] {
        agents::Agents::of(&repo)
            .assign(&Newcomer::new(session).process(process).wanting(wanted()))
            .unwrap();
    }
    let name = |session| {
        let inherited = [("SIDEWIRE_AGENT", "lead"), ("CLAUDE_SESSION_ID", "outer")];
        let env = env(&[inherited[0], inherited[1], ("CLAUDE_CODE_SESSION_ID", session)]);
        Caller::new(&env, &repo).name(None).unwrap().unwrap()
    };
    assert_eq!(name("outer"), "lead");
    let inner = Name::parse(name("inner")).unwrap();
    assert_ne!(inner.as_str(), "lead");

    assert!(agents::Agents::of(&repo).forget(&inner).unwrap());
    assert_eq!(agents::Agents::of(&repo).of_session("inner").unwrap(), None);
}

#[test]
fn racers_get_one_name_for_each_session() {
    let (_dir, repo) = project();
    let names: BTreeSet<_> = std::thread::scope(|scope| {
        let assign = |n: usize| {
            let names = agents::Agents::of(&repo);
            scope.spawn(move || names.assign(&Newcomer::new((n % 4).to_string())).unwrap().name)
        };
        let racers: Vec<_> = (0..16).map(assign).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    assert_eq!(names.len(), 4);
}

#[test]
fn an_ended_session_is_dead_until_it_is_resumed_and_its_files_go_with_its_name() {
    let (_dir, repo) = project();
    let names = agents::Agents::of(&repo);
    let name = names.assign(&Newcomer::new("s1")).unwrap().name;
    let ended = Seen::new(Client::Codex, Activity::new(Doing::Ended, std::time::UNIX_EPOCH));
    names.record_seen(&name, &ended).unwrap();
    assert_eq!(names.life(name.as_str()), Life::Dead);

    names.assign(&Newcomer::new("s1").process(Some(Process::current()))).unwrap();
    assert_eq!(names.life(name.as_str()), Life::Alive);

    names.record_seen(&name, &ended).unwrap();
    assert!(names.forget(&name).unwrap());
    assert!(!names.file_of(&name, "seen").exists());
}

#[test]
fn a_clear_in_a_process_with_two_agents_takes_the_name_of_neither() {
    let (_dir, repo) = project();
    let assign = |newcomer: Newcomer| {
        agents::Agents::of(&repo).assign(&newcomer.process(Some(Process::current()))).unwrap().name
    };
    let both = [assign(Newcomer::new("a")), assign(Newcomer::new("b"))];
    assert!(!both.contains(&assign(Newcomer::new("c").replacing_session())));
}

#[test]
fn a_subagent_of_codex_has_the_name_of_its_parent() {
    let (_dir, repo) = project();
    let parent = agents::Agents::of(&repo).assign(&Newcomer::new("root")).unwrap().name;
    let env = env(&[("CODEX_THREAD_ID", "sub"), ("CODEX_SESSION_ID", "root")]);
    assert_eq!(Caller::new(&env, &repo).name(None).unwrap().unwrap(), parent.as_str());
}
