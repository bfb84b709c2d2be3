//! Workflow files are old or new, and racing changes to them are all kept.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::stress::checks::{Latest, each_once, one_winner, page, whole};
use crate::stress::racer::Call;
use crate::stress::{Outcome, Racer, Round};

pub(super) fn checkpoint(round: &mut Round) -> Result<()> {
    let write = |step: &str| format!("sidewire checkpoint write --bead b --phase p --step {step}");
    let show = |racer: &mut Racer| -> Result<Vec<String>> {
        let mut shown: Value = serde_json::from_str(&racer.ok("sidewire checkpoint show")?)?;
        Ok(serde_json::from_value(shown["completed_steps"].take())?)
    };
    round.alone().ok(&write(&page("first")))?;
    let writes = round.steps(5, |racer, mark| {
        let written = risk(racer, write(mark))?;
        show(racer).map(|_| written)
    })?;
    each_once(&writes, show(&mut round.alone())?.iter().map(String::as_str))
}

pub(super) fn phase(round: &mut Round) -> Result<()> {
    const PHASES: [&str; 4] = ["planned", "executing", "shipping", "done"];
    let lab = round.lab;
    let plan = |bead: &str| format!("docs/plans/{bead}.md");
    let create = |bead: &str| {
        let text = format!("# Plan\n**Phase:** planned\n{}\n", page("plan"));
        fs::write(lab.path(plan(bead)), text)
    };
    let set = |bead: &str, to: &str| {
        let mut set = lab.command(&format!("sidewire phase set {bead} {to} --force"));
        // No search path, so that a `bd` on this machine is not called.
        set.args(["--artifact", &plan(bead)]).env_remove("PATH");
        set
    };
    // As its author would see it: one phase line, and every other byte as it was.
    let read = |bead: &str| -> Result<String> {
        let text = fs::read_to_string(lab.path(plan(bead)))?;
        let parts = text.strip_prefix("# Plan\n**Phase:** ").and_then(|rest| rest.split_once('\n'));
        let (phase, body) = parts.context("partial file read: the plan has no phase")?;
        whole(body)?;
        Ok(phase.split(' ').next().unwrap_or_default().to_owned())
    };

    fs::create_dir_all(lab.path("docs/plans"))?;
    create("shared")?;
    round.race(|racer| {
        let own = format!("own{}", racer.id);
        create(&own)?;
        let mut latest = Latest("planned".into());
        for phase in PHASES.iter().rev() {
            risk(racer, set("shared", phase))?;
            read("shared")?;
            let written = risk(racer, set(&own, phase))?;
            latest.check(&written, phase, &read(&own)?)?;
        }
        Ok(())
    })?;
    Ok(())
}

pub(super) fn handoff(round: &mut Round) -> Result<()> {
    let write = |racer: &mut Racer, mark: &str| {
        let notes = racer.lab.path(format!("notes-of-{}", racer.id));
        fs::write(&notes, page(mark))?;
        let mut write = racer.lab.command("sidewire handoff write --session s");
        write.stdin(File::open(notes)?);
        let written = risk(racer, write)?;
        if written.is_yes() {
            whole(&racer.ok("sidewire handoff show")?)?;
        }
        Ok(written)
    };
    // Fewer than the ten that are kept, and then enough to prune.
    let writes = round.steps(2, write)?;
    let files = fs::read_dir(round.lab.path(".clavain/scratch")).into_iter().flatten().flatten();
    let dated = files.filter(|file| file.file_name().to_string_lossy().starts_with("handoff-2"));
    let texts = dated.map(|file| fs::read_to_string(file.path())).collect::<Result<Vec<_>, _>>()?;
    each_once(&writes, texts.iter().map(|text| whole(text)).collect::<Result<Vec<_>>>()?)?;
    round.steps(4, write).map(drop)
}

pub(super) fn inflight(round: &mut Round) -> Result<()> {
    for _ in 0..4 {
        let writes = round.steps(1, |racer, mark| {
            risk(racer, format!("sidewire inflight write agent={}", page(mark)))
        })?;
        let mut takes = round.race(|racer| risk(racer, "sidewire inflight take"))?;
        takes.push(round.alone().call("sidewire inflight take")?);
        if writes.iter().any(|(_, write)| write.is_yes()) {
            one_winner(&takes)?;
        }
        for take in takes.iter().filter(|take| take.is_yes()) {
            let record: Value = serde_json::from_str(take.output())?;
            let mark = whole(record["agents"][0]["task"].as_str().unwrap_or_default())?;
            ensure!(writes.iter().any(|(written, _)| written == mark), "nobody wrote {mark}");
        }
    }
    Ok(())
}

/// A caller that is killed before it has written the owner file of its mutex holds up the rest for five seconds. So
/// each kill ages every mutex by that much, which must not free one whose holder lives.
#[track_caller]
fn risk(racer: &mut Racer, call: impl Call) -> Result<Outcome> {
    let outcome = racer.risk(call)?;
    if outcome.is_killed() {
        let past = SystemTime::now() - Duration::from_secs(6);
        for mutex in fs::read_dir(racer.lab.path("../tmp"))? {
            // It may have been released meanwhile.
            let _ = File::open(mutex?.path()).and_then(|dir| dir.set_modified(past));
        }
    }
    Ok(outcome)
}
