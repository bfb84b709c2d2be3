//! Each task is done once, and only after those that it depends on.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::stress::round::RACERS;
use crate::stress::{Outcome, Racer, Round};

const LAYERS: usize = 3;

/// How far the workers have come with a task, which they note before the store can know.
#[derive(Debug, PartialEq)]
enum Work {
    Started,
    Finished,
}

pub(super) fn play(round: &mut Round) -> Result<()> {
    round.alone().ok("sidewire team create t --as lead")?;
    let mut needs = BTreeMap::new();
    for layer in 0..LAYERS {
        needs.extend(round.race(|racer| add(racer, layer))?);
    }

    let work = Mutex::new(BTreeMap::new());
    let work = || work.lock().unwrap_or_else(PoisonError::into_inner);
    round.race(|racer| {
        while let Some(task) = claim(racer)? {
            let before = work().insert(task.clone(), Work::Started);
            ensure!(before.is_none(), "task done twice: {task} was handed out again");
            for need in needs.get(&task).context("a task that nobody added")? {
                let is_met = work().get(need) == Some(&Work::Finished);
                ensure!(is_met, "task ready too early: {task} was handed out before {need} ended");
            }
            racer.call("sidewire task list")?;
            work().insert(task.clone(), Work::Finished);
            let complete = format!("sidewire task complete {task} --as w{}", racer.id);
            ensure!(insist(racer, &complete)?.is_yes(), "write lost: the claim of {task}");
        }
        Ok(())
    })?;

    let mut last = round.alone();
    let done: Vec<Value> =
        serde_json::from_str(&last.ok("sidewire task list --status completed --json")?)?;
    let (done, worked, added) = (done.len(), work().len(), needs.len());
    ensure!(done == added && worked == added, "task lost: {done} of {added} done, {worked} worked");
    last.ok("sidewire task repair").map(drop)
}

/// Adds a task that needs some of the layer before. Returns its id and theirs.
fn add(racer: &mut Racer, layer: usize) -> Result<(String, Vec<String>)> {
    let id = format!("l{layer}r{}", racer.id);
    let earlier = (0..RACERS).filter(|_| layer > 0 && racer.rng.bool());
    let needs: Vec<_> = earlier.map(|other| format!("l{}r{other}", layer - 1)).collect();
    let after: String = needs.iter().map(|need| format!(" --after {need}")).collect();
    // A no means that a killed attempt had added it. The end of the round shows if that is so.
    insist(racer, &format!("sidewire task add work --id {id}{after}"))?;
    Ok((id, needs))
}

/// The next task. What a killed claim may have taken is released, as for a worker that died.
fn claim(racer: &mut Racer) -> Result<Option<String>> {
    let me = format!("w{}", racer.id);
    loop {
        match racer.risk(format!("sidewire task claim --next --as {me}"))? {
            Outcome::Yes(task) => return Ok(Some(task.trim().to_owned())),
            Outcome::No(_) => return Ok(None),
            Outcome::Killed(_) => insist(racer, &format!("sidewire task release --owner {me}"))?,
        };
    }
}

/// Repeats a call until it is not killed.
#[track_caller]
fn insist(racer: &mut Racer, line: &str) -> Result<Outcome> {
    loop {
        match racer.risk(line)? {
            Outcome::Killed(_) => {}
            answer => return Ok(answer),
        }
    }
}
