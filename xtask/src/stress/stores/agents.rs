//! Each session has one name of its own. Mail that hooks deliver comes again only if the hook was
//! killed, and an agent that has gone stays on the roster while it has unread mail.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::stress::Round;
use crate::stress::checks::delivered;

pub(super) fn play(round: &mut Round) -> Result<()> {
    round.alone().ok("sidewire init --claude")?;
    let reader = {
        let mut alone = round.alone();
        let start = hook(alone.lab, "SessionStart", "reader");
        name_in(alone.call(start)?.output())?
    };

    let steps = round.steps(2, |racer, mark| {
        let first = racer.risk(hook(racer.lab, "SessionStart", mark))?;
        let name = name_in(racer.call(hook(racer.lab, "SessionStart", mark))?.output())?;
        ensure!(first.is_killed() || name_in(first.output())? == name, "{mark} changed its name");

        let sent = racer.risk(format!("sidewire inbox send {reader} {mark} --as {name}"))?;
        let read = racer.risk(hook(racer.lab, "PostToolUse", "reader"))?;

        // It may be dropped from the roster before a message is accepted for it, but not after.
        let send = format!("sidewire inbox send {name} late --as lead");
        let mut has_mail = racer.rng.bool() && racer.call(send.as_str())?.is_yes();
        racer.risk(hook(racer.lab, "SessionEnd", mark))?;
        has_mail |= racer.call(send)?.is_yes();
        Ok((name, sent, read, has_mail))
    })?;

    let mut alone = round.alone();
    let mut reads = vec![alone.call(hook(alone.lab, "PostToolUse", "reader"))?];
    alone.call(hook(alone.lab, "SessionStart", "last"))?;
    let roster = alone.ok("sidewire team show")?;
    let listing: Value = serde_json::from_str(&alone.ok("sidewire agents --json")?)?;
    ensure!(listing["warnings"] == json!([]), "damaged: {}", listing["warnings"]);

    let (mut names, mut acknowledged) = (BTreeSet::from([reader]), Vec::new());
    for (mark, (name, sent, read, has_mail)) in steps {
        let is_member = roster.split_whitespace().any(|word| word == name);
        ensure!(is_member || !has_mail, "{name} was dropped with unread mail");
        ensure!(names.insert(name.clone()), "two sessions were named {name}");
        acknowledged.extend((!sent.is_killed()).then_some(mark));
        reads.push(read);
    }
    delivered(acknowledged.iter().map(String::as_str), &reads)
}

/// The shell gives way to the hook, so that a kill hits the hook.
fn hook(lab: &Lab, event: &str, session: &str) -> Command {
    let json = json!({"hook_event_name": event, "session_id": session});
    lab.bash(&format!("exec sidewire hook event <<<'{json}'"))
}

fn name_in(greeting: &str) -> Result<String> {
    let rest = greeting.split_once("in this repository is ").map(|(_, rest)| rest);
    let name = rest.and_then(|rest| rest.split('.').next());
    name.map(str::to_owned).with_context(|| format!("no name in {greeting:?}"))
}
