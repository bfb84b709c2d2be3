use std::fs;
use std::path::Path;

use chrono::{DateTime, Utc};
use proptest::prelude::*;
use workflow_state::{Agent, Cancel, Error, ErrorKind, InFlight, Until, Workflow};

use crate::{Site, noon, seeded};

const DIR: &str = "project/.clavain/scratch";

fn hand_off(workflow: &Workflow, notes: &str) -> String {
    let path = workflow.write_handoff(notes.as_bytes(), DateTime::<Utc>::from(noon()).naive_utc());
    path.unwrap().file_name().unwrap().to_str().unwrap().to_owned()
}

#[test]
fn handoffs_of_one_minute_get_their_own_files_and_ten_are_kept() {
    let site = Site::new();
    let mine = site.write(&format!("{DIR}/handoff-ideas.md"), "not a dated handoff");
    let workflow = site.session("0123456789");
    let names: Vec<_> = (1..=13).map(|n| hand_off(&workflow, &format!("notes {n}"))).collect();

    assert_eq!(names[0], "handoff-2026-02-17T1200-01234567.md");
    assert_eq!(names[12], "handoff-2026-02-17T1200-01234567-13.md");
    let kept = names.iter().filter(|name| site.path(DIR).join(name).exists());
    assert!(kept.eq(&names[3..]) && mine.exists());
    let link = site.path(DIR).join("handoff-latest.md").read_link().unwrap();
    assert_eq!(link, Path::new(&names[12]));
}

#[test]
fn the_latest_handoff_falls_back_to_the_undated_file_and_then_the_newest() {
    let site = Site::new();
    let workflow = site.workflow();
    let latest = || workflow.latest_handoff().unwrap().map(|handoff| handoff.text);
    assert_eq!(latest(), None);

    let [_, _, third] = ["first", "second", "third"].map(|notes| hand_off(&workflow, notes));
    let undated = site.write(&format!("{DIR}/handoff.md"), "undated");
    assert_eq!(latest().unwrap(), "third");
    fs::remove_file(site.path(DIR).join(third)).unwrap();
    assert_eq!(latest().unwrap(), "undated");
    fs::remove_file(undated).unwrap();
    assert_eq!(latest().unwrap(), "second");
}

#[test]
fn notes_saved_in_place_of_the_link_are_kept() {
    let site = Site::new();
    site.write(&format!("{DIR}/handoff-latest.md"), "typed");
    hand_off(&site.workflow(), "new");
    assert_eq!(site.read(&format!("{DIR}/handoff-2026-02-17T1200-unknown.md")), "typed");
    assert_eq!(site.read(&format!("{DIR}/handoff-latest.md")), "new");
}

fn take(workflow: &Workflow) -> Result<Option<InFlight>, Error> {
    workflow.hold_inflight()?.map_or(Ok(None), |held| held.remove())
}

#[test]
fn a_session_replaces_its_own_agents_in_flight_and_no_others() {
    let site = Site::new();
    for (session, id) in [("s1", "old"), ("s2", "theirs"), ("s1", "new")] {
        site.session(session).write_inflight(vec![Agent::new(id, "")], noon()).unwrap();
    }
    for id in ["a", "b", "a"] {
        site.workflow().write_inflight(vec![Agent::new(id, "")], noon()).unwrap();
    }
    let agents = take(&site.workflow()).unwrap().unwrap().agents;
    let seen: Vec<_> = agents.iter().map(|it| (it.id.as_str(), it.session_id.as_deref())).collect();
    assert_eq!(seen, [("theirs", Some("s2")), ("new", Some("s1")), ("b", None), ("a", None)]);
}

#[test]
fn a_cancelled_wait_for_a_held_record_takes_nothing() {
    let site = Site::new();
    site.workflow().write_inflight(vec![Agent::new("a1", "review")], noon()).unwrap();
    let held = site.workflow().hold_inflight().unwrap().unwrap();

    let cancel = Cancel::new();
    let workflow = site.workflow().until(&Until::forever().or_cancelled(&cancel));
    let waiter = std::thread::spawn(move || take(&workflow));
    cancel.cancel();
    assert_eq!(waiter.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);

    drop(held);
    assert!(take(&site.workflow()).unwrap().is_some());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn agents_in_flight_are_taken_once(id in "[^=]+", task: String) {
        let site = Site::new();
        let agent: Agent = format!("{id}={task}").parse().unwrap();
        site.session("s1").write_inflight(vec![agent], noon()).unwrap();

        let taken = take(&site.workflow()).unwrap().unwrap();
        prop_assert_eq!((taken.session_id, taken.agents), ("s1".into(), vec![Agent::new(id, task)]));
        prop_assert_eq!(take(&site.workflow()).unwrap(), None);
    }

    #[test]
    fn a_damaged_record_of_agents_is_named_and_kept(bytes: Vec<u8>) {
        let site = Site::new();
        let path = site.write(&format!("{DIR}/inflight-agents.json"), bytes);
        let refusal = take(&site.workflow()).unwrap_err();
        prop_assert!(refusal.to_string().contains("inflight-agents.json") && path.exists());
    }

    #[test]
    fn any_text_is_an_agent_if_it_has_an_id(text in "(?s)(=|.){0,6}") {
        prop_assert_eq!(text.parse::<Agent>().is_ok(), text.find('=').is_some_and(|at| at > 0));
    }

    #[test]
    fn a_handoff_reads_back_beside_files_of_any_name(
        notes in r"[a-z]{2}\PC*",
        ending in r"(2026-02-17T1200-s1-?[0-9]{0,12})?[^/\pC]{0,4}(\.md)?",
    ) {
        let site = Site::new();
        site.write(&format!("{DIR}/handoff-{ending}"), "other notes");
        let now = DateTime::<Utc>::from(noon()).naive_utc();
        site.session("s1").write_handoff(notes.as_bytes(), now).unwrap();
        prop_assert_eq!(site.workflow().latest_handoff().unwrap().unwrap().text, notes);
    }
}
