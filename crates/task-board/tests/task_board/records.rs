//! What is written must suit opencode-teams; what is read may be anything.

use std::fmt::{Debug, Display};
use std::fs;
use std::str::FromStr;
use std::time::{Duration, UNIX_EPOCH};

use proptest::prelude::*;
use serde_json::json;
use task_board::{Authority, Edit, NewTask, Priority, Status, TaskId};
use team_mail::{Draft, Filter, Inbox, MessageType};
use team_store::{AgentId, Member, TeamName, Timestamp, Topology};

use crate::{Demo, NOON, seeded, the};

const TASK: &str = "tasks/demo/a.json";
const CONFIG: &str = "teams/demo/config.json";
const INBOX: &str = "teams/demo/inboxes/ann.json";

fn one_of_each() -> Demo {
    let demo = Demo::new();
    demo.add("a", "");
    team_mail::send(&demo.team, &the("ann"), Draft::new(&the("bob"), "hi")).unwrap();
    demo
}

#[test]
fn a_loosely_written_task_is_rewritten_strictly() {
    let demo = Demo::new();
    let loose = "\u{feff}{\"x-cost\": 0.1, \"id\": \"a\", \"status\": \" Pending\", \"title\": null,\r\n\
        \"owner\": null, \"blocks\": null, \"createdAt\": \"2026-01-01T01:00:00.123456+0100\"}\r\n";
    demo.write(TASK, Vec::from_iter(loose.encode_utf16().flat_map(u16::to_le_bytes)));
    demo.board().claim(&the("a"), &the("ann")).unwrap();

    let strict = r#"{
  "id": "a",
  "title": "Untitled Task",
  "priority": "normal",
  "status": "in_progress",
  "createdAt": "2026-01-01T00:00:00.123Z",
  "updatedAt": "2026-02-17T12:00:00.000Z",
  "owner": "ann",
  "claimedAt": "2026-02-17T12:00:00.000Z",
  "dependencies": [],
  "blocks": [],
  "x-cost": 0.1
}"#;
    assert_eq!(fs::read_to_string(demo.path(TASK)).unwrap(), strict);
}

#[test]
fn a_config_and_a_message_hold_only_what_they_must() {
    let demo = one_of_each();
    let member =
        |id, kind| json!({"agentId": id, "agentName": id, "agentType": kind, "joinedAt": NOON});
    let members = [member("lead", "leader"), member("ann", "worker"), member("bob", "worker")];
    let config = json!({"name": "demo", "created": NOON, "leader": "lead", "members": members});
    assert_eq!(demo.json(CONFIG), config);
    let message = json!({
        "from": "bob", "to": "ann", "message": "hi", "type": "plain", "timestamp": NOON, "read": false,
    });
    assert_eq!(demo.json(INBOX), json!([message]));
}

#[test]
fn unknown_fields_survive_in_every_record() {
    let demo = one_of_each();
    let extra = r#"{"text":"ü","list":[18446744073709551617,-1,0.30000000000000004,1.10,null]}"#;
    let places = [(TASK, ""), (CONFIG, ""), (CONFIG, "/members/0"), (INBOX, "/0")];
    for (file, at) in places {
        demo.edit(file, |record| record.pointer_mut(at).unwrap()["extra"] = json!("@"));
    }
    let text = |file| fs::read_to_string(demo.path(file)).unwrap();
    for file in [TASK, CONFIG, INBOX] {
        demo.write(file, text(file).replace(r#""@""#, extra));
    }
    demo.board().update(&the("a"), Edit::default()).unwrap();
    demo.team.join(Member::new(&the("zoe"))).unwrap();
    Inbox::of(&demo.team, &the("ann")).take(Filter::unread()).unwrap().mark_read().unwrap();
    for (file, count) in [(TASK, 1), (CONFIG, 2), (INBOX, 1)] {
        assert_eq!(text(file).replace([' ', '\n'], "").matches(extra).count(), count, "{file}");
    }
}

#[test]
fn no_id_leads_out_of_its_directory() {
    for text in ["../a", "/a", "..", ".lock", "", "a\0"] {
        assert!(text.parse::<TaskId>().is_err() && text.parse::<TeamName>().is_err(), "{text}");
    }
    for (field, value) in [("id", json!("../a")), ("id", json!("b")), ("blocks", json!(["../a"]))] {
        let demo = one_of_each();
        demo.write("tasks/a.json", fs::read(demo.path(TASK)).unwrap());
        demo.edit(TASK, |task| task[field] = value);
        let before = demo.files();
        let error = demo.board().complete(&the("a"), &Authority::Force, None).unwrap_err();
        assert!(error.to_string().contains(TASK), "{error}");
        assert_eq!(demo.files(), before);
    }
}

#[test]
fn a_link_or_a_directory_is_not_a_task() {
    let demo = one_of_each();
    fs::rename(demo.path(TASK), demo.path("elsewhere.json")).unwrap();
    std::os::unix::fs::symlink(demo.path("elsewhere.json"), demo.path(TASK)).unwrap();
    fs::create_dir(demo.path("tasks/demo/b.json")).unwrap();
    let listing = demo.board().list().unwrap();
    assert_eq!((listing.cards.len(), listing.damaged.len()), (0, 2));
}

fn is_refused_or_reads_back<T: FromStr + Display + Debug + PartialEq>(text: &str) -> bool {
    text.parse::<T>().ok().is_none_or(|value| value.to_string().parse().ok() == Some(value))
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_text_comes_back(text in "(?s).*") {
        let demo = Demo::new();
        let task = demo.board().add(NewTask::titled(format!("t{text}"))).unwrap();
        prop_assert_eq!(demo.task(task.id.as_str()), task);
        let sent = team_mail::send(&demo.team, &the("ann"), Draft::new(&the("bob"), text)).unwrap();
        prop_assert_eq!(Inbox::of(&demo.team, &the("ann")).peek(Filter::all()).unwrap().messages, [sent]);
    }

    #[test]
    fn a_file_with_noise_in_it_is_read_or_named(
        splices in prop::collection::vec((any::<prop::sample::Index>(), any::<Vec<u8>>()), 16),
    ) {
        let demo = one_of_each();
        let clean = demo.files();
        for (at, noise) in splices {
            for file in [TASK, INBOX, CONFIG] {
                let mut bytes = clean[&demo.path(file)].clone();
                let at = at.index(bytes.len());
                bytes.splice(at..=at, noise.iter().copied().take(noise.len() % 8));
                demo.write(file, bytes);
            }
            let listing = demo.board().list().unwrap();
            prop_assert_eq!(listing.cards.len() + listing.damaged.len(), 1);
            let inbox = Inbox::of(&demo.team, &the("ann")).peek(Filter::all());
            for (file, error) in [(INBOX, inbox.err()), (CONFIG, demo.team.config().err().map(Into::into))] {
                prop_assert!(error.is_none_or(|error| error.to_string().contains(file)));
            }
        }
    }

    #[test]
    fn any_word_is_refused_or_reads_back(word in "(?s).{0,9}|(?i:high|in.?progress|flat|idle).?") {
        prop_assert!(is_refused_or_reads_back::<TeamName>(&word));
        prop_assert!(is_refused_or_reads_back::<TaskId>(&word));
        prop_assert!(is_refused_or_reads_back::<AgentId>(&word));
        prop_assert!(is_refused_or_reads_back::<Priority>(&word));
        prop_assert!(is_refused_or_reads_back::<Status>(&word));
        prop_assert!(is_refused_or_reads_back::<Topology>(&word));
        prop_assert!(is_refused_or_reads_back::<MessageType>(&word));
    }

    #[test]
    fn any_time_that_is_read_or_made_reads_back(
        text in r"(?s).*|(0000|9999|[+-]?[0-9]{4,6})-(01-01|12-31)[T ]23:59:(59|60)(\.[0-9]{1,12})?(Z|[+-][01][0-9]:?30)",
        nanos: u64,
    ) {
        let made = Timestamp::from(UNIX_EPOCH + Duration::from_nanos(nanos));
        for time in Timestamp::try_from(text).into_iter().chain([made]) {
            prop_assert_eq!(Timestamp::try_from(time.to_string()).unwrap(), time);
        }
    }

    #[test]
    fn noise_in_an_agent_s_profile_gives_it_no_rights(noise: Vec<u8>) {
        let demo = one_of_each();
        demo.edit(CONFIG, |config| config["topology"] = json!("hierarchical"));
        fs::create_dir_all(demo.path("agents")).unwrap();
        demo.write("agents/zed.json", noise);
        prop_assert!(demo.board().claim_next(&the("zed")).is_err());
    }
}
