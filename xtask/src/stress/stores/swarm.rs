//! A worker always has one whole signal, one attempt at a time, and a true state after a kill.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::stress::checks::{Latest, holder, one_at_a_time, page, whole};
use crate::stress::racer::PATIENCE;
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
    round.steps(4, |racer, mark| {
        rerun_own_worker(racer, mark)?;
        run(racer, "shared", &format!("{}; echo {mark} >shared.md", holder(mark)))
    })?;
    // This ends whatever a killed `run` has left, so that the notes are final.
    round.alone().call("swarm-verify cancel s")?;
    let notes = fs::read_to_string(round.lab.path("holders.log")).unwrap_or_default();
    one_at_a_time(notes.lines())
}

/// However often `map` is killed and started again, each input is run exactly once.
pub(super) fn maps(round: &mut Round) -> Result<()> {
    // One job in the second session kills its supervisor. That loses the exit statuses of the
    // attempts under way, so they are repeated, but never while they still run.
    const JOB: &str = "echo $$ >>$1/$2; sleep 0.005
        test $1 = twice && test $2 = c && mkdir killed 2>/dev/null && kill -9 $PPID && sleep 0.05
        echo $$ >>$1/$2; echo findings";
    const INPUTS: &str = "a b c d e f g h";
    fs::write(round.lab.path("job.sh"), JOB)?;
    let map = |session| {
        let flags = format!("-j 2 --stdout {session}/{{name}}.md");
        format!("swarm-verify map {session} {INPUTS} {flags} -- sh job.sh {session} {{}}")
    };
    let expecting_a_kill = format!("{} 2>/dev/null || exit 1", map("twice"));
    round.race(|racer| {
        for _ in 0..4 {
            racer.kill_within(Duration::from_millis(40), map("once"))?;
        }
        racer.ok(&map("once"))?;
        racer.call(racer.lab.bash(&expecting_a_kill))
    })?;
    let again = round.lab.bash(&expecting_a_kill);
    let resumed = round.alone().call(again)?;
    ensure!(resumed.is_yes(), "map did not resume: {resumed:?}");

    for input in INPUTS.split(' ') {
        let notes = |session: &str| fs::read_to_string(round.lab.path(session).join(input));
        let once = notes("once")?;
        ensure!(once.lines().count() == 2, "{input} was not run exactly once: {once:?}");
        one_at_a_time(notes("twice")?.lines())?;
    }
    Ok(())
}

/// Each attempt makes the output longer, so an earlier attempt's signal would show as `invalid`.
fn rerun_own_worker(racer: &mut Racer, mark: &str) -> Result<()> {
    let own = format!("own{}", racer.id);
    let ran = run(racer, &own, &format!("echo {mark} | tee -a {own}.md"))?;
    let (mut worker, started) = (status(racer, &own)?, Instant::now());
    // A command that was being started at the kill shares its supervisor's lock until its `exec`.
    while ran.is_killed() && worker["state"] == "running" && started.elapsed() < PATIENCE {
        worker = status(racer, &own)?;
    }
    let possible: &[&str] = match &ran {
        Outcome::Yes(_) => &["done"],
        Outcome::Killed(output) if output.contains(mark) => &["done", "dead"],
        Outcome::Killed(_) => &["done", "dead", "missing"],
        // The command of a `run` that was killed just as it started it has not ended yet.
        Outcome::No(_) => &["dead"],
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
