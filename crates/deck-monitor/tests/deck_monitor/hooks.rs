use std::path::Path;
use std::time::{Duration, SystemTime};

use deck_monitor::{Env, HookInput, Pane, Project, Timings};
use serde_json::json;

use crate::records::*;
use crate::{append, deck, project};

fn input(session: &str, transcript: &Path) -> HookInput {
    serde_json::from_value(json!({"session_id": session, "transcript_path": transcript})).unwrap()
}

fn glance(project: &Project, later: Duration) -> String {
    let glances = project.glances(SystemTime::now() + later, &Timings::default()).unwrap();
    glances[0].glance.as_ref().unwrap().to_string()
}

#[test]
fn a_session_is_found_in_the_config_directory_and_silence_is_a_stall() {
    let (dir, project) = project();
    project.add(deck("s1")).unwrap();
    assert_eq!(glance(&project, Duration::ZERO), "unknown");

    append(&dir.path().join(".claude/projects/-shop/s1.jsonl"), jsonl(&[PROMPT]));
    assert_eq!(glance(&project, Duration::ZERO), "working");
    assert_eq!(glance(&project, Duration::from_mins(11)), "working stalled");
}

#[test]
fn a_session_start_binds_the_deck_in_that_pane_of_that_server() {
    let (dir, project) = project();
    let mut deck = deck("old");
    deck.pane = Some(Pane::new("%4".parse().unwrap(), Some(dir.path().join("a")), &Env::empty()));
    project.add(deck).unwrap();
    let in_pane = |pane: &str, server: &str| {
        let tmux = format!("{},1,0", dir.path().join(server).display());
        Env::from_iter([("TMUX_PANE", pane), ("TMUX", &tmux)])
    };
    let resumed = input("new", &dir.path().join("new.jsonl"));

    assert_eq!(project.session_started(&resumed, &in_pane("%5", "a")).unwrap(), None);
    assert_eq!(project.session_started(&resumed, &in_pane("%4", "b")).unwrap(), None);
    // A program that the deck runs inherits its pane.
    assert_eq!(project.turn_stopped(&resumed, &in_pane("%4", "a")).unwrap(), None);

    project.session_started(&resumed, &in_pane("%4", "a")).unwrap();
    let bound = project.decks().unwrap().remove(0);
    assert_eq!((bound.session_id, bound.transcript), (resumed.session_id, resumed.transcript_path));
}

#[test]
fn the_stop_hook_ends_the_work_before_it_and_no_later_work() {
    let (dir, project) = project();
    let path = dir.path().join("t.jsonl");
    project.add(deck("s1")).unwrap();
    append(&path, jsonl(&[PROMPT, THINKING]));

    project.turn_stopped(&input("s1", &path), &Env::empty()).unwrap();
    assert_eq!(glance(&project, Duration::ZERO), "idle answered");
    append(&path, jsonl(&[FEEDBACK]));
    assert_eq!(glance(&project, Duration::ZERO), "working");
}

#[test]
fn a_hook_finds_its_project_after_the_agent_has_left_it() {
    let ((dir, project), elsewhere) = (project(), tempfile::tempdir().unwrap());
    project.add(deck("s1")).unwrap();
    let input = serde_json::from_value(json!({"cwd": elsewhere.path()})).unwrap();
    let env = Env::from_iter([("CLAUDE_PROJECT_DIR", dir.path())]);
    assert_eq!(Project::from_hook(&env, elsewhere.path(), &input).root(), dir.path());
}
