//! Workers that are killed at random finish a board, and an import adds all of a plan or nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::stress::{Outcome, Racer, Round};

const TASKS: usize = 200;
/// A call on a shared mount takes many times as long.
const TASKS_ACROSS_HOSTS: usize = 24;
const WORKTREES: usize = 4;

/// Keeps its input under the time of its claim, and puts that time in its result. `lock run` exits
/// 124 if another command for the same task is still running.
///
/// A random kill reaches only the launcher, so every tenth task kills the supervisor too, once.
const JOB: &str = r#"claim=${SIDEWIRE_CLAIM%%/*}
case $1 in *7)
    [ "$(ps -o ppid= -p $PPID)" -ne "$LAUNCHER" ] || ! mkdir "../locks/$1.killed" 2>/dev/null ||
        kill -9 "$LAUNCHER" $PPID
esac
sidewire lock run "../locks/$1" --timeout 0 -- sh -c 'cat > "$1.part"; sleep 0.01; mv "$1.part" "$1"' \
    sh "../inputs/$1.$claim"
status=$?
[ $status != 124 ] || touch "../inputs/$1.overlap"
echo "made $1.$claim"
exit $status
"#;

/// A command that a killed worker left on another host cannot be ended, and is waited for.
const WORKER: &str = "LAUNCHER=$$ exec sidewire task work -j 4 --attempts 1000000 --backoff 0 -- sh ../job {id} \
    2> >(grep -v 'cannot be run again yet' >&2)";

pub(super) fn work(round: &mut Round) -> Result<()> {
    let mut alone = round.alone();
    let mut needs = BTreeMap::new();
    let tasks = if alone.lab.has_hosts() { TASKS_ACROSS_HOSTS } else { TASKS };
    for n in 0..tasks {
        let earlier = (0..n.min(3)).map(|_| format!("t{}", alone.rng.usize(..n)));
        needs.insert(format!("t{n}"), BTreeSet::from_iter(earlier));
    }
    let plan = needs.iter().map(|(id, after)| json!({"id": id, "title": "work", "after": after}));
    fs::write(alone.lab.path("plan.json"), Value::from_iter(plan).to_string())?;
    fs::write(alone.lab.path("job"), JOB)?;
    alone.lab.sh(&format!(
        "git init -q; git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m a
        for n in $(seq {WORKTREES}); do git worktree add -q w$n; done; mkdir locks inputs
        sidewire team create t --as lead; sidewire task import plan.json"
    ))?;

    let outputs = round.race_of(WORKTREES, work_until_done)?.concat();
    let mut reported = BTreeSet::new();
    for line in outputs.lines().filter_map(|line| line.strip_prefix("completed ")) {
        let id = line.split(';').next().unwrap_or_default();
        ensure!(reported.insert(id), "task done twice: two workers completed {id}");
    }
    check_inputs(&mut round.alone(), &needs)
}

/// Starts a worker again after each kill. Each may live a little longer, so that the round ends
/// however slow the machine is.
fn work_until_done(racer: &mut Racer) -> Result<String> {
    let (mut printed, mut life) = (String::new(), Duration::from_millis(300));
    loop {
        let worker = racer.lab.bash(&format!("cd w{}; {WORKER}", racer.id + 1));
        let outcome = racer.kill_within(life, worker)?;
        printed += outcome.output();
        if !outcome.is_killed() {
            ensure!(outcome.is_yes(), "task lost: a worker gave up after {printed}");
            return Ok(printed);
        }
        life = life.mul_f64(1.05);
    }
}

/// Every attempt must have had the final result of each dependency. That also shows that none began
/// early, and that no result was replaced.
fn check_inputs(racer: &mut Racer, needs: &BTreeMap<String, BTreeSet<String>>) -> Result<()> {
    let mut results = BTreeMap::new();
    for id in needs.keys() {
        let task: Value =
            serde_json::from_str(&racer.ok(&format!("sidewire task show {id} --json"))?)?;
        let result = task["result"].as_str().with_context(|| format!("task lost: {task}"))?;
        let input = racer.lab.path("inputs").join(result.trim_start_matches("made "));
        ensure!(input.exists(), "task lost: {id} was completed by an attempt that did not finish");
        results.insert(id.as_str(), result.to_owned());
    }
    let files: Vec<_> = fs::read_dir(racer.lab.path("inputs"))?.collect::<Result<_, _>>()?;
    for file in files {
        let name = file.file_name().to_string_lossy().into_owned();
        let (id, claim) = name.split_once('.').context("a stray file")?;
        ensure!(claim != "overlap", "two holders: two commands ran for {id} at once");
        if claim.ends_with(".part") {
            continue;
        }
        let input = fs::read_to_string(file.path())?;
        for need in &needs[id] {
            let has_result = input.contains(&format!("> {}\n", results[need.as_str()]));
            ensure!(has_result, "task ready too early: {name} lacks the result of {need}");
        }
    }
    racer.ok("sidewire task repair").map(drop)
}

pub(super) fn import(round: &mut Round) -> Result<()> {
    const LENGTH: usize = 8;
    round.alone().ok("sidewire team create t --as lead")?;
    round.alone().ok("sidewire task add base --id base")?;
    round.steps(2, |racer, mark| {
        // A chain in which each task waits for the one on the next line.
        let next = |n| if n == LENGTH { "base".to_owned() } else { format!("{mark}-{}", n + 1) };
        let plan: String =
            (1..=LENGTH).map(|n| format!("- [ ] {mark}-{n}: w (after: {})\n", next(n))).collect();
        fs::write(racer.lab.path(mark), plan)?;
        loop {
            let outcome = racer.risk(format!("sidewire task import {mark}"))?;
            let board = racer.ok("sidewire task list --all")?;
            let is_listed = |n: &usize| {
                board.contains(&format!("{mark}-{n} [blocked] w (waits for {})", next(*n)))
            };
            let (whole, any) = ((1..=LENGTH).filter(is_listed).count(), board.contains(mark));
            match outcome {
                Outcome::Killed(_) if whole == LENGTH || !any => {}
                Outcome::Yes(_) if whole == LENGTH => return Ok(()),
                _ => bail!("partial import: {whole} of {LENGTH} tasks after {outcome:?}"),
            }
        }
    })?;
    round.alone().ok("sidewire task repair").map(drop)
}
