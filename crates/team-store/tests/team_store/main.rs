//! Tests of the public API.
#![cfg(test)]

mod demo;

use std::fs;

use demo::{Demo, the};
use serde_json::json;
use team_store::{Env, Error, Member, NewTeam, Scope, Store};

#[track_caller]
fn refusal(result: Result<impl std::fmt::Debug, team_store::Error>) -> String {
    demo::refusal_by(team_store::Error::kind, result)
}

fn led_by_zoe() -> NewTeam {
    NewTeam::led_by(Member::new(&the("zoe")))
}

#[test]
fn the_root_comes_from_a_variable_or_the_nearest_project() {
    let project = tempfile::tempdir().unwrap();
    fs::write(project.path().join("package.json"), "{}").unwrap();
    let cwd = project.path().join("src/deep");
    let root = |variables: &[(&str, &str)]| {
        let env = Env::from_iter(variables.iter().copied());
        Store::of_repo(&env, &team_store::Repo::find(&env, &cwd).unwrap())
            .unwrap()
            .root()
            .to_owned()
    };
    let (dir, other) = (("OPENCODE_TEAMS_DIR", "/d"), ("OPENCODE_PROJECT_ROOT", "/p"));

    assert_eq!(root(&[]), project.path().canonicalize().unwrap().join(".sidewire/opencode-teams"));
    assert_eq!(root(&[other]).to_str(), Some("/p/.sidewire/opencode-teams"));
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

    demo.edit("teams/demo/config.json", |team| team["shutdownApprovals"] = json!(["ann"]));
    demo.team.leave(&the("ann")).unwrap();
    let config = demo.team.config().unwrap();
    assert_eq!((config.members.len(), config.shutdown_approvals.len()), (2, 0));
}

#[test]
fn the_team_that_a_project_was_set_up_with_is_the_default() {
    let demo = Demo::new();
    let (env, repo) = demo.project();
    let scope = Scope::new(&env, &repo).unwrap().acting_as(Some("zoe"));
    scope.store().create(&the("other"), NewTeam::led_by(scope.member().unwrap())).unwrap();
    scope.team().unwrap_err();

    repo.initialize(Some("other")).unwrap();
    assert_eq!(scope.team().unwrap().name().as_str(), "other");
    assert_eq!(scope.team_of(&the("ann")).unwrap().unwrap().name().as_str(), "demo");
    assert_eq!(scope.in_team(Some("demo")).team().unwrap().name().as_str(), "demo");
}
