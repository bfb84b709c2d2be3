use serde_json::json;

use super::{Agent, agents, project};

const SEND: &str = "sidewire inbox send ann hello --as bob";

#[test]
fn the_newest_waiter_alone_wakes_the_agent_with_its_mail() {
    let sandbox = project();
    let ann = Agent::named(&sandbox, "ann");
    let (older, newer) = (ann.waiter(), ann.waiter());
    assert_eq!(older.finish().to_string(), "");

    sandbox.ok(SEND);
    let ran = newer.finish();
    assert!(ran.code == 2 && ran.stderr.contains("From agent \"bob\":\n| hello\n"), "{ran}");
    assert_eq!(ann.told("Stop", json!({})), "");
}

#[test]
fn a_waiter_ends_with_its_agent_and_takes_no_mail() {
    let sandbox = project();
    let mut ann = Agent::named(&sandbox, "ann");
    let waiter = ann.waiter();
    ann.kill();
    sandbox.ok(SEND);
    assert_eq!(waiter.finish().to_string(), "");
    let listed = &agents(&sandbox, "")[0];
    assert_eq!((&listed["unread"], &listed["undelivered"]), (&json!(1), &json!("it has gone")));
}

#[test]
fn a_headless_run_is_not_held_up() {
    let sandbox = project();
    let ann = Agent::launch(&sandbox, "s", "export CLAUDE_CODE_SESSION_ATTENDED=0");
    assert_eq!(sandbox.sh(&ann.hook_script("wake", "SessionStart", json!({}))).to_string(), "");
}

#[test]
fn mail_waits_for_a_dialog_or_a_turn_to_end_even_if_no_hook_says_so() {
    for status in ["waiting:dialog open", "busy"] {
        let sandbox = project();
        let ann = Agent::named(&sandbox, "ann");
        ann.told("UserPromptSubmit", json!({}));
        ann.set_status(status);
        sandbox.ok(SEND);
        // A waiter looks before it waits, so one that was replaced has passed the mail over.
        let (first, second) = (ann.waiter(), ann.waiter());
        assert_eq!(first.finish().to_string(), "");

        ann.set_status("idle");
        assert_eq!(second.finish().code, 2);
    }
}

#[test]
fn the_waiter_takes_nothing_while_the_stop_hook_keeps_the_turn_going() {
    let sandbox = project();
    let ann = Agent::named(&sandbox, "ann");
    ann.set_status("busy");
    ann.told("UserPromptSubmit", json!({}));
    let waiter = ann.waiter();
    for n in 0..20 {
        sandbox.ok(&format!("sidewire inbox send ann mail-{n} --as bob"));
        let told = ann.told("Stop", json!({}));
        assert!(told.contains(&format!("| mail-{n}\n")), "{told:?}");
    }
    let _newer = ann.waiter();
    assert_eq!(waiter.finish().to_string(), "");
}

#[test]
fn an_idle_agent_with_no_waiter_is_shown_to_have_undelivered_mail() {
    let sandbox = project();
    let _ann = Agent::named(&sandbox, "ann");
    let listed = sandbox.ok(&format!("{SEND}; sidewire agents"));
    assert!(listed.contains("1 unread, waiting because it is idle"), "{listed}");
}

#[test]
fn an_idle_dj_is_woken_with_its_alert() {
    let sandbox = project();
    let dj = Agent::named(&sandbox, "dj");
    sandbox
        .ok("sidewire deck add dj --dj --session s-dj; sidewire deck add w --transcript w.jsonl");
    let waiter = dj.waiter();
    sandbox.write("w.jsonl", "{\"type\":\"assistant\",\"isApiErrorMessage\":true}\n");
    let _daemon = sandbox.spawn("exec sidewire deck daemon");

    let ran = waiter.finish();
    assert!(ran.code == 2 && ran.stderr.contains("not from your user"), "{ran}");
    assert!(ran.stderr.contains("Deck \"w\" hit an error"), "{ran}");
    assert_eq!(dj.told("Stop", json!({})), "");
}
