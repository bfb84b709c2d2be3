use std::process::{Child, Command, Stdio};

use agents::Newcomer;
use locks::Lock;
use serde_json::json;
use team_store::{
    Authority, Draft, Env, NewQuestion, Next, ProblemKind, Process, Repo, Scope, Store, Team,
};

use crate::{Demo, the};

/// A process that lives until its stdin is closed.
fn start() -> (Child, Process) {
    let child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let process = Process::find(child.id()).unwrap();
    (child, process)
}

fn kinds(team: &Team) -> Vec<ProblemKind> {
    team.health().problems.iter().map(|problem| problem.kind).collect()
}

impl Demo {
    pub(crate) fn project(&self) -> (Env, Repo) {
        let env = Env::from_iter([
            ("OPENCODE_TEAMS_DIR", self.root.path()),
            ("SIDEWIRE_PROJECT", self.root.path()),
        ]);
        let repo = Repo::find(&env, self.root.path()).unwrap();
        (env, repo)
    }
}

#[test]
fn failures_and_questions_are_problems_with_their_words() {
    let demo = Demo::new();
    demo.add("a b", "");
    demo.team.board().fail(&the("a b"), &Authority::Force, "tests\nare red").unwrap();
    let new = NewQuestion::new(&the("ann"), "Which port?");
    let id = demo.team.questions().ask(&the("lead"), new).unwrap().id;

    let problems = demo.team.health().problems;
    assert_eq!(
        Vec::from_iter(problems.iter().flat_map(|it| [
            it.text.replace(id.as_str(), "ID"),
            it.remedy.replace(id.as_str(), "ID")
        ])),
        [
            "team demo: ann asks lead (ID): Which port?",
            "sidewire inbox reply ID --team demo --as lead 'TEXT'",
            "team demo: task a b has failed: tests are red",
            "sidewire task retry 'a b' --team demo",
        ]
    );
    assert_eq!(demo.team.fix().unwrap(), [""; 0]);
}

#[test]
fn a_plain_claim_stands_after_its_agent_has_gone_until_it_is_fixed() {
    let demo = Demo::new();
    let ((env, repo), (mut child, process)) = (demo.project(), start());
    let name =
        agents::Agents::of(&repo).assign(&Newcomer::new("s1").process(Some(process))).unwrap().name;
    let team = Store::of_repo(&env, &repo).only_team().unwrap();
    team.board().claim(&demo.add("a", "").id, &the(name.as_str())).unwrap();
    assert_eq!(kinds(&team), []);

    child.wait().unwrap();
    assert_eq!(team.board().claim_next(&the("bob")).unwrap().next, Next::NoneReady);
    assert_eq!(kinds(&team), [ProblemKind::OwnerGone]);
    assert_eq!(team.fix().unwrap(), ["released task a, whose owner had gone"]);
    assert!(team.board().get(&the("a")).unwrap().is_ready());
}

#[test]
fn a_claim_that_is_tied_to_a_process_ends_with_it() {
    let demo = Demo::new();
    let (board, (mut child, process)) = (demo.team.board(), start());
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
    let board = demo.team.board();
    let earlier = Process::current().started(1);
    let elsewhere = earlier.clone().in_namespace("pid:[1]");
    for (id, process) in [("a", &elsewhere), ("b", &earlier)] {
        board.claims_ending_with(process).claim(&demo.add(id, "").id, &the("ann")).unwrap();
    }
    assert_eq!(board.claim_next(&the("bob")).unwrap().into_task().unwrap().id, the("b"));
}

#[test]
fn a_held_lock_is_not_damage_and_names_its_holder() {
    let demo = Demo::new();
    let _held = Lock::fcntl(demo.path("tasks/demo/.lock")).try_acquire().unwrap();
    let problems = demo.team.health().problems;
    assert_eq!(kinds(&demo.team), [ProblemKind::LockHeld]);
    let pid = format!("pid {}", std::process::id());
    assert!(problems[0].text.contains(&pid) || !cfg!(target_os = "linux"), "{problems:?}");
}

#[test]
fn a_file_of_a_newer_version_is_refused_and_kept() {
    let demo = Demo::new();
    demo.add("a", "");
    demo.write("tasks/demo/.extra/notes/a", r#"{"version": 2}"#);
    let before = demo.files();
    let error = demo.team.board().fail(&the("a"), &Authority::Force, "red").unwrap_err();
    assert!(error.to_string().contains("newer sidewire"), "{error}");
    assert_eq!(demo.files(), before);
}

#[test]
fn only_a_member_with_neither_mail_nor_a_claim_is_removed() {
    let demo = Demo::new();
    demo.team.join(team_store::Member::new(&the("zoe"))).unwrap();
    demo.team.send(&the("ann"), Draft::new(&the("lead"), "hi")).unwrap();
    demo.team.board().claim(&demo.add("a", "").id, &the("bob")).unwrap();
    let everyone = ["lead", "ann", "bob", "zoe", "stranger"].map(the);
    assert_eq!(demo.team.remove_if_idle(&everyone).unwrap(), [the("zoe")]);
    assert_eq!(demo.team.config().unwrap().members.len(), 3);
}

#[test]
fn the_team_that_a_project_was_set_up_with_is_the_default() {
    let demo = Demo::new();
    let (env, repo) = demo.project();
    let scope = Scope::new(&env, &repo).acting_as(Some("zoe"));
    scope
        .store()
        .create(&the("other"), team_store::NewTeam::led_by(scope.member().unwrap()))
        .unwrap();
    scope.team().unwrap_err();

    repo.initialize(Some("other")).unwrap();
    assert_eq!(scope.team().unwrap().name().as_str(), "other");
    assert_eq!(scope.team_of(&the("ann")).unwrap().unwrap().name().as_str(), "demo");
    assert_eq!(scope.in_team(Some("demo")).team().unwrap().name().as_str(), "demo");
}
