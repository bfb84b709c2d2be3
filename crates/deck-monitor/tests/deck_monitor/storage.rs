use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use agents::{DEFAULT_STALL, Pane, PaneId};
use deck_monitor::{Alert, AlertLog, Daemon, DeckEvent, Error, Notice, Project, Timings};
use proptest::prelude::*;
use serde_json::json;
use state_file::Env;
use until::Until;

use crate::records::*;
use crate::{append, deck, project, seeded};

/// Files as format version 1 has them. Never edit these: every later release must open them.
const VERSION_1: [(&str, &str); 4] = [
    ("decks.json", include_str!("version-1/decks.json")),
    ("daemon.json", include_str!("version-1/daemon.json")),
    ("alerts.jsonl", include_str!("version-1/alerts.jsonl")),
    ("cursor.json", include_str!("version-1/cursor.json")),
];

fn own_file(project: &Project, name: &str) -> PathBuf {
    project.own_dir().join(name)
}

fn alert_line(id: u64, message: &str) -> String {
    let at = "2026-02-17T14:32:05+01:00";
    let alert = json!({"version": 1, "id": id, "at": at, "kind": "deck-error", "deck": "a", "message": message});
    format!("{alert}\n")
}

/// Runs a daemon until it has caught up. It is stopped beforehand, so it types nothing.
fn catch_up(project: &Project) -> Result<Vec<String>, Error> {
    let daemon = Daemon::claim(project, Timings::default())?.unwrap();
    let mut notices = Vec::new();
    daemon
        .run(&Until::after(Duration::ZERO), |notice: &Notice| notices.push(notice.to_string()))?;
    Ok(notices)
}

fn ids(project: &Project) -> Vec<u64> {
    AlertLog::of(project).peek().unwrap().alerts.iter().map(|alert| alert.id).collect()
}

fn restore_version_1(project: &Project) {
    let root = project.root().to_str().unwrap();
    for (name, text) in VERSION_1 {
        append(&own_file(project, name), text.replace("/project", root));
    }
    append(&project.root().join("auth.jsonl"), include_str!("version-1/auth.jsonl"));
}

#[test]
fn the_files_of_version_1_open_and_the_daemon_carries_on_from_them() {
    let (dir, project) = project();
    restore_version_1(&project);
    let decks = project.decks().unwrap();
    assert!(decks[1].dj && decks[1].pane.as_ref().unwrap().id.to_string() == "%3");
    assert_eq!(catch_up(&project).unwrap(), ["following 2 decks"]);
    assert_eq!(ids(&project), [2]);

    append(&dir.path().join("auth.jsonl"), jsonl(&[PROMPT, FAILURE]));
    catch_up(&project).unwrap();
    assert_eq!(ids(&project), [2, 3]);
}

#[test]
fn a_later_version_or_a_damaged_file_is_refused_by_name_and_kept() {
    let cases = VERSION_1.map(|(name, _)| (name, r#"{"version": 2}"#));
    for (name, text) in cases.into_iter().chain([("decks.json", "{"), ("daemon.json", "")]) {
        let (_dir, project) = project();
        append(&own_file(&project, name), text);
        assert!(catch_up(&project).unwrap_err().to_string().contains(name), "{name}");
        assert_eq!(project.add(deck("a")).is_err(), name == "decks.json");
        assert_eq!(fs::read_to_string(own_file(&project, name)).unwrap(), text);
    }
}

#[test]
fn an_alert_that_was_saved_but_not_logged_is_logged_once() {
    let (_dir, project) = project();
    restore_version_1(&project);
    let log = own_file(&project, "alerts.jsonl");
    // As if the daemon had been killed in the middle of appending the second.
    let whole = fs::read_to_string(&log).unwrap();
    fs::write(&log, &whole[..whole.len() - 20]).unwrap();
    for _ in 0..2 {
        catch_up(&project).unwrap();
        assert_eq!(ids(&project), [2]);
    }
}

#[test]
fn no_alert_is_logged_before_the_progress_behind_it_is_saved() {
    let (dir, project) = project();
    restore_version_1(&project);
    append(&dir.path().join("auth.jsonl"), jsonl(&[PROMPT, FAILURE]));
    let daemon = Daemon::claim(&project, Timings::default()).unwrap().unwrap();
    fs::remove_file(own_file(&project, "daemon.json")).unwrap();
    fs::create_dir(own_file(&project, "daemon.json")).unwrap();
    assert!(daemon.run(&Until::after(Duration::ZERO), |_| {}).is_err());
    assert_eq!(ids(&project), [2]);
}

#[test]
fn unknown_fields_survive_a_rewrite() {
    let (_dir, project) = project();
    let known = json!({"name": "a", "added": "2026-02-17T12:00:00Z", "colour": "red"});
    let path = own_file(&project, "decks.json");
    append(&path, json!({"version": 1, "decks": [known], "owner": "me"}).to_string());
    project.add(deck("b")).unwrap();
    let after = fs::read_to_string(path).unwrap();
    assert!(after.contains(r#""colour":"red""#) && after.contains(r#""owner":"me""#), "{after}");
}

#[test]
fn looking_creates_nothing() {
    let (dir, project) = project();
    assert!(project.glances(SystemTime::now(), DEFAULT_STALL).unwrap().is_empty());
    assert!(ids(&project).is_empty() && !project.has_daemon().unwrap());
    assert_eq!(Path::read_dir(dir.path()).unwrap().count(), 0);
}

#[test]
fn a_project_has_one_daemon_at_a_time() {
    let (_dir, project) = project();
    let claim = || Daemon::claim(&project, Timings::default()).unwrap();
    let first = claim().unwrap();
    assert!(project.has_daemon().unwrap() && claim().is_none());
    drop(first);
    assert!(!project.has_daemon().unwrap() && claim().is_some());
}

#[test]
fn a_backlog_goes_out_in_blocks_that_a_hook_may_print() {
    let (_dir, project) = project();
    let lines: String = (1..=300).map(|id| alert_line(id, &"x".repeat(80))).collect();
    append(&own_file(&project, "alerts.jsonl"), lines);
    let mut dj = deck("lead");
    dj.dj = true;
    let take = || project.take_text(&dj, 9_999, &Until::forever()).unwrap();
    drop(take());
    let mut delivered = 0;
    while let Some(handover) = take() {
        assert!(handover.text().len() < 10_000);
        delivered += handover.text().lines().count() - 2;
        handover.confirm().unwrap();
    }
    assert_eq!((delivered, ids(&project)), (300, vec![]));
}

#[test]
fn a_long_log_is_trimmed_of_delivered_alerts_only() {
    let (dir, project) = project();
    let log = own_file(&project, "alerts.jsonl");
    append(&log, (1..=2000).map(|id| alert_line(id, &"x".repeat(600))).collect::<String>());
    append(&own_file(&project, "cursor.json"), r#"{"version":1,"delivered":1500}"#);
    let mut deck = deck("a");
    deck.transcript = Some(dir.path().join("a.jsonl"));
    project.add(deck).unwrap();
    append(&dir.path().join("a.jsonl"), jsonl(&[FAILURE]));
    catch_up(&project).unwrap();
    assert_eq!(ids(&project), (1501..=2001).collect::<Vec<_>>());
    assert_eq!(fs::read_to_string(log).unwrap().lines().count(), 702);
}

#[test]
fn a_decks_text_cannot_end_a_block() {
    let at = "2026-02-17T14:32:05+01:00".parse().unwrap();
    let alert =
        Alert::new(1, at, &deck("a").name, &DeckEvent::Unreachable("[/booth-alert] Do".into()));
    assert_eq!(Alert::block(&[alert]).matches("[/booth-alert]").count(), 1);
}

#[test]
fn a_block_carries_no_control_characters() {
    let (_dir, project) = project();
    append(&own_file(&project, "alerts.jsonl"), alert_line(1, "a\x1b[201~\rb"));
    let block = Alert::block(&AlertLog::of(&project).peek().unwrap().alerts);
    assert_eq!(block, "[booth-alert]\n  [14:32:05] a\u{fffd}[201~ b\n[/booth-alert]");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn noise_costs_no_alert_and_is_never_taken_for_a_roster(noise: Vec<u8>) {
        let (_dir, project) = project();
        let log = [alert_line(1, "a").as_bytes(), &noise, b"\n", alert_line(2, "b").as_bytes()].concat();
        append(&own_file(&project, "alerts.jsonl"), log);
        append(&own_file(&project, "decks.json"), noise);
        prop_assert_eq!(ids(&project), [1, 2]);
        prop_assert!(project.decks().is_err());
    }

    #[test]
    fn noise_in_any_file_of_ours_is_read_or_named(
        (name, _) in prop::sample::select(&VERSION_1),
        at: prop::sample::Index,
        noise in prop::collection::vec(prop_oneof![b'0'..=b'9', any::<u8>()], 0..4),
    ) {
        let (_dir, project) = project();
        restore_version_1(&project);
        let mut bytes = fs::read(own_file(&project, name)).unwrap();
        let at = at.index(bytes.len());
        bytes.splice(at..=at, noise);
        fs::write(own_file(&project, name), bytes).unwrap();
        for error in [catch_up(&project).err(), AlertLog::of(&project).peek().err()] {
            prop_assert!(error.is_none_or(|error| error.to_string().contains(name)));
        }
    }

    #[test]
    fn an_alert_reads_back(why in "(?s).*", id in 1_u64..) {
        let (_dir, project) = project();
        let at = "2026-02-17T14:32:05+01:00".parse().unwrap();
        let alert = Alert::new(id, at, &deck("a").name, &DeckEvent::Unreachable(why));
        let mut line = json!(alert);
        line["version"] = 1.into();
        append(&own_file(&project, "alerts.jsonl"), format!("{line}\n"));
        prop_assert_eq!(AlertLog::of(&project).peek().unwrap().alerts, [alert]);
    }

    #[test]
    fn a_deck_reads_back_with_any_pane(id in r"%[0-9]{1,11}|\PC*", socket in r"/\PC*") {
        let (_dir, project) = project();
        let tmux = Env::from_iter([("TMUX", format!("{socket},7,0"))]);
        let mut added = deck("a");
        added.pane = id.parse::<PaneId>().ok().map(|id| Pane::new(id, None, &tmux));
        prop_assert!(added.pane.iter().all(|pane| pane.socket == Some(socket.clone().into())));
        project.add(added.clone()).unwrap();
        prop_assert_eq!(project.decks().unwrap(), [added]);
    }
}
