//! Tests of the public API.
#![cfg(test)]

#[path = "../../team-store/tests/team_store/demo.rs"]
mod demo;

use std::fs;

use serde_json::json;
use team_mail::{Draft, Error, Filter, Inbox, Mail, MessageType, Vote};

use demo::{Demo, NOON, the};

#[track_caller]
fn refusal(result: Result<impl std::fmt::Debug, team_mail::Error>) -> String {
    demo::refusal_by(team_mail::Error::kind, result)
}

const ANN: &str = "teams/demo/inboxes/ann.json";

fn draft(text: &str) -> Draft {
    Draft::new(&the("lead"), text)
}

fn texts(mail: &Mail) -> Vec<&str> {
    mail.messages.iter().map(|message| message.text.as_str()).collect()
}

impl Demo {
    fn tell_ann(&self, text: &str) {
        team_mail::send(&self.team, &the("ann"), draft(text)).unwrap();
    }

    fn take(&self, agent: &str, filter: Filter) -> Mail {
        let inbox = Inbox::of(&self.team, &the(agent));
        let delivery = inbox.take(filter).unwrap();
        let mail = delivery.mail().clone();
        delivery.mark_read().unwrap();
        mail
    }
}

#[test]
fn a_stranger_gets_no_mail_and_no_files() {
    let demo = Demo::new();
    let before = demo.files();
    let expected = "eve is not a member; the members are lead, ann, bob";
    assert_eq!(refusal(team_mail::send(&demo.team, &the("eve"), draft("hi"))), expected);
    assert_eq!(refusal(Inbox::of(&demo.team, &the("eve")).take(Filter::unread())), expected);
    assert_eq!(demo.files(), before);
}

#[test]
fn only_what_was_delivered_is_marked() {
    let demo = Demo::new();
    let inbox = Inbox::of(&demo.team, &the("ann"));
    demo.tell_ann("old");
    demo.take("ann", Filter::unread());
    demo.tell_ann("same");
    drop(inbox.take(Filter::unread()).unwrap());

    let delivery = inbox.take(Filter::unread()).unwrap();
    assert_eq!(texts(delivery.mail()), ["same"]);
    assert_eq!(inbox.compact().unwrap().archived, 1);
    demo.tell_ann("same");
    demo.tell_ann("new");
    delivery.mark_read().unwrap();

    assert_eq!(texts(&demo.take("ann", Filter::unread())), ["same", "new"]);
    assert_eq!(texts(&demo.take("ann", Filter::all())), ["same", "same", "new"]);
}

#[test]
fn readers_of_one_inbox_take_turns() {
    let demo = Demo::new();
    demo.tell_ann("hi");
    let inbox = Inbox::of(&demo.team, &the("ann"));
    let _first = inbox.take(Filter::unread()).unwrap();

    assert_eq!(inbox.take(Filter::unread()).unwrap_err().kind(), team_store::ErrorKind::Timeout);
    assert_eq!(texts(&inbox.peek(Filter::unread()).unwrap()), ["hi"]);
    assert_eq!(demo.take("bob", Filter::unread()).messages, []);
}

#[test]
fn reading_one_type_leaves_the_others_unread() {
    let demo = Demo::new();
    demo.tell_ann("plain");
    team_mail::send(&demo.team, &the("ann"), draft("idle").kind(MessageType::Idle)).unwrap();
    assert_eq!(texts(&demo.take("ann", Filter::unread().kind(MessageType::Idle))), ["idle"]);
    assert_eq!(texts(&demo.take("ann", Filter::unread())), ["plain"]);
}

#[test]
fn malformed_entries_are_reported_and_kept_beside_their_neighbours() {
    let demo = Demo::new();
    let good = json!({"from": "x", "to": "ann", "message": "good", "timestamp": NOON}).to_string();
    let with = |field: String| good.replacen('{', &format!("{{{field},"), 1);
    let bad = [
        "7".to_owned(),
        with(r#""type":"gossip""#.to_owned()),
        with(format!(r#""deep":{}{}"#, "[".repeat(500), "]".repeat(500))),
        with(format!(r#""summary":"{}""#, "x".repeat(1 << 20))),
    ];
    demo.write(ANN, format!("[{},{good}]", bad.join(",")));
    demo.tell_ann("later");

    let mail = demo.take("ann", Filter::unread());
    assert_eq!((texts(&mail), mail.damaged.len()), (vec!["good", "later"], 4));
    let second = &mail.damaged[1].problem;
    assert!(second.contains("entry 2 of") && second.contains("gossip"), "{second}");

    let compaction = Inbox::of(&demo.team, &the("ann")).compact().unwrap();
    assert_eq!(fs::read_to_string(compaction.archive).unwrap().lines().count(), 2);
    assert!(
        fs::read_to_string(demo.path(ANN)).unwrap() == format!("[\n  {}\n]", bad.join(",\n  "))
    );
}

#[test]
fn a_broadcast_passes_a_damaged_inbox_and_an_id_that_leads_outside() {
    let demo = Demo::new();
    demo.write(ANN, "{");
    demo.edit("teams/demo/config.json", |team| {
        let mut outsider = team["members"][1].clone();
        outsider["agentId"] = json!("../out");
        team["members"].as_array_mut().unwrap().insert(0, outsider);
    });
    let mut expected = demo.files();

    let (message, sent) = team_mail::broadcast(&demo.team, draft("hi")).unwrap();
    assert_eq!(message.to, "broadcast");
    assert_eq!(message.recipients.as_deref().unwrap(), ["../out", "lead", "ann", "bob"]);
    assert_eq!(Vec::from_iter(sent.missed.iter().map(|(id, _)| id)), ["../out", "ann"]);
    assert_eq!(sent.reached, ["bob"]);
    let bob = demo.path("teams/demo/inboxes/bob.json");
    expected.insert(bob, serde_json::to_vec_pretty(&[message]).unwrap());
    assert_eq!(demo.files(), expected);

    let unread = team_mail::unread(&demo.team).unwrap();
    let counts = Vec::from_iter(unread.iter().map(|it| (it.count, it.damaged.len())));
    assert_eq!(counts, [(0, 1), (0, 0), (0, 1), (1, 0)]);
}

#[test]
fn the_largest_message_that_is_accepted_can_be_read() {
    let demo = Demo::new();
    demo.tell_ann("");
    let room = (1 << 20) - fs::read(demo.path(ANN)).unwrap().len();
    let too_large = team_mail::send(&demo.team, &the("ann"), draft(&"x".repeat(room + 1)));
    assert!(matches!(too_large, Err(Error::Store(team_store::Error::TooLarge { .. }))));
    demo.tell_ann(&"x".repeat(room));
    assert_eq!(demo.take("ann", Filter::unread()).messages.len(), 2);
}

#[cfg(feature = "watch")]
#[test]
fn a_wait_ends_with_a_message_or_at_its_deadline() {
    let demo = Demo::new();
    let inbox = Inbox::of(&demo.team, &the("ann"));
    let wait = |until| inbox.wait(Filter::unread(), &until).unwrap();
    assert_eq!(wait(until::Until::after(std::time::Duration::from_millis(20))).mail().messages, []);
    demo.tell_ann("hi");
    assert_eq!(texts(wait(until::Until::forever()).mail()), ["hi"]);
}

#[test]
fn held_mail_can_move_to_another_thread_and_be_marked_in_part() {
    let demo = Demo::new();
    let inbox = Inbox::of(&demo.team, &the("ann"));
    assert!(!inbox.may_have_unread());
    ["one", "two", "three"].into_iter().for_each(|text| demo.tell_ann(text));
    let held = inbox.take(Filter::unread()).unwrap();
    std::thread::spawn(|| held.mark_first_read(2)).join().unwrap().unwrap();

    assert!(inbox.may_have_unread());
    assert_eq!(texts(&demo.take("ann", Filter::unread())), ["three"]);
    assert!(!inbox.may_have_unread());
}

#[test]
fn read_mail_leaves_the_inbox_and_is_still_listed_once() {
    let demo = Demo::new();
    let message = |n: usize| json!({"from": "x", "to": "ann", "message": n.to_string(), "timestamp": NOON, "read": true});
    let full = json!(Vec::from_iter((0..150).map(message))).to_string();
    // The second time is as if the first send had been killed before it rewrote the inbox.
    for _ in 0..2 {
        demo.write(ANN, &full);
        demo.tell_ann("150");
        assert_eq!(demo.json(ANN).as_array().unwrap().len(), 1);
    }
    let all = demo.take("ann", Filter::all());
    assert_eq!(texts(&all), Vec::from_iter((0..=150).map(|n| n.to_string())));

    Inbox::of(&demo.team, &the("ann")).compact().unwrap();
    assert_eq!(demo.take("ann", Filter::all()).messages, []);
}

#[test]
fn each_vote_tells_those_whom_it_concerns() {
    let demo = Demo::new();
    let due =
        |voter, vote| team_mail::vote(&demo.team, &the(voter), vote).unwrap().0.shutdown_is_due();
    let mail = |agent| {
        let messages = Inbox::of(&demo.team, &the(agent)).peek(Filter::all()).unwrap().messages;
        Vec::from_iter(messages.iter().map(|it| format!("{}: {}", it.kind, it.text)))
    };
    assert!(!due("ann", Vote::Request));
    assert!(!due("bob", Vote::Approve));
    assert!(!due("ann", Vote::Reject));
    assert!(due("lead", Vote::Request));

    assert_eq!(demo.team.config().unwrap().shutdown_approvals, ["bob", "lead"]);
    assert_eq!(mail("lead"), ["shutdown_request: Agent ann requests team shutdown"]);
    assert_eq!(mail("ann"), ["shutdown_approved: Agent bob approved team shutdown"]);
    assert_eq!(mail("bob"), ["plain: Agent ann rejected team shutdown"]);
    assert!(
        refusal(team_mail::vote(&demo.team, &the("eve"), Vote::Approve)).contains("not a member")
    );
}

#[test]
fn broadcasts_stop_piling_up_for_a_leader_who_has_never_read_any() {
    let demo = Demo::new();
    let message = json!({"from": "x", "to": "broadcast", "message": "hi", "timestamp": NOON});
    for member in ["lead", "ann"] {
        let inbox = format!("teams/demo/inboxes/{member}.json");
        demo.write(&inbox, json!(vec![&message; 100]).to_string());
    }
    let reached =
        || team_mail::broadcast(&demo.team, Draft::new(&the("bob"), "hi")).unwrap().1.reached;
    assert_eq!(reached(), ["ann"]);
    assert_eq!(demo.take("lead", Filter::unread()).messages.len(), 100);
    assert_eq!(reached(), ["lead", "ann"]);
}

#[test]
fn only_the_inbox_of_a_former_member_without_direct_mail_is_discarded() {
    let demo = Demo::new();
    let _ = team_mail::broadcast(&demo.team, draft("to all")).unwrap();
    demo.tell_ann("to ann");
    let is_kept = |agent: &str| {
        Inbox::of(&demo.team, &the(agent)).discard().unwrap();
        demo.path(&format!("teams/demo/inboxes/{agent}.json")).exists()
    };
    assert!(is_kept("bob"));
    demo.team.remove_members(&[the("ann"), the("bob")], |_| true).unwrap();
    assert!(is_kept("ann") && !is_kept("bob"));
}
