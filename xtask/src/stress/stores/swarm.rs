//! A worker always has one whole signal, one live `run` at most, and a true state after a kill.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::stress::checks::{Latest, holder, one_at_a_time, page, whole};
use crate::stress::{Outcome, Racer, Round};

pub(super) fn signals(round: &mut Round) -> Result<()> {
    fs::write(round.lab.path("out.md"), "findings")?;
    round.alone().ok(&signal("shared", "done"))?;
    round.race(|racer| {
        let own = format!("own{}", racer.id);
        racer.ok(&signal(&own, "done"))?;
        let mut latest = Latest("done".into());
        for step in 0..5 {
            let claim = if racer.rng.bool() { "done".into() } else { racer.mark(step) };
            racer.risk(signal("shared", &claim))?;
            claim_of(racer, "shared")?;
            let written = racer.risk(signal(&own, &claim))?;
            latest.check(&written, &claim, &claim_of(racer, &own)?)?;
        }
        Ok(())
    })?;
    Ok(())
}

pub(super) fn runs(round: &mut Round) -> Result<()> {
    fs::write(round.lab.path("shared.md"), "findings")?;
    let shared = round.steps(4, |racer, mark| {
        rerun_own_worker(racer, mark)?;
        run(racer, "shared", &holder(mark))
    })?;
    // The command of a killed `run` may live on beside the next, so only the others must not meet.
    let was_watched = |note: &&str| shared.iter().any(|(mark, run)| mark == note && run.is_yes());
    let notes = fs::read_to_string(round.lab.path("holders.log")).unwrap_or_default();
    one_at_a_time(notes.lines().filter(was_watched))
}

/// Each attempt makes the output longer, so an earlier attempt's signal would show as `invalid`.
fn rerun_own_worker(racer: &mut Racer, mark: &str) -> Result<()> {
    let own = format!("own{}", racer.id);
    let ran = run(racer, &own, &format!("echo {mark} | tee -a {own}.md"))?;
    let worker = status(racer, &own)?;
    let possible: &[&str] = match &ran {
        Outcome::Yes(_) => &["done"],
        Outcome::Killed(output) if output.contains(mark) => &["done", "dead"],
        Outcome::Killed(_) => &["done", "dead", "missing"],
        Outcome::No(_) => &[],
    };
    ensure!(possible.iter().any(|state| worker["state"] == *state), "{worker} after {ran:?}");
    Ok(())
}

#[track_caller]
fn run(racer: &mut Racer, worker: &str, script: &str) -> Result<Outcome> {
    let mut run = racer.lab.command(&format!("swarm-verify run s {worker} --path {worker}.md"));
    run.args(["--", "sh", "-c", script]);
    racer.risk(run)
}

/// A success for the claim `done`, and otherwise a failure whose error is that claim's page.
fn signal(worker: &str, claim: &str) -> String {
    let status = match claim {
        "done" => "success".to_owned(),
        mark => format!("fail --error {}", page(mark)),
    };
    format!("swarm-signal s/.signals/{worker} --path out.md --status {status}")
}

fn claim_of(racer: &mut Racer, worker: &str) -> Result<String> {
    let worker = status(racer, worker)?;
    match worker["error"].as_str() {
        Some(error) => whole(error).map(str::to_owned),
        None => {
            ensure!(worker["state"] == "done", "partial file read, or signal lost: {worker}");
            Ok("done".into())
        }
    }
}

fn status(racer: &mut Racer, worker: &str) -> Result<Value> {
    let status = racer.call(format!("swarm-verify status s {worker} --strict --json"))?;
    Ok(serde_json::from_str::<Value>(status.output())?["workers"][0].take())
}
