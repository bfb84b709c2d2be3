//! What a board and an inbox cost as they grow, and as workers are added.

use std::fmt::Write;
use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Bench;
use super::measure::{percent_of_core, time};
use crate::lab::{Lab, Started};

const STORE: &str = ".opencode/opencode-teams";
const TIME: &str = "2026-12-25T05:37:54.351Z";

/// It succeeds only if it ends because no task is left, which is status 1.
const CLAIM_LOOP: &str = r#"while true; do
    id=$(sidewire task claim --next --wait 10m 2>/dev/null) || exit $(($? - 1))
    sidewire task complete "$id"; done"#;
const WORK: &str = "sidewire task work -- true";

/// The time that passed, and the processor time of all the workers.
struct Cost {
    wall: Duration,
    cpu: Duration,
}

pub(super) fn run(bench: &mut Bench, lab: &Lab) -> Result<()> {
    for (name, worker) in [("`claim` and `complete`", CLAIM_LOOP), ("`task work`", WORK)] {
        let one = drain(lab, 1_000, 1, worker)?;
        let work = format!("draining 10,000 tasks by {name}");
        bench.compare(&work, drain(lab, 10_000, 1, worker)?.wall, ("1,000", one.wall), Some(13.0));
        for (workers, target) in [(64, Some(1.5)), (200, None)] {
            let work = format!("draining 1,000 by {name}, {workers} workers, CPU time");
            bench.compare(
                &work,
                drain(lab, 1_000, workers, worker)?.cpu,
                ("1 worker", one.cpu),
                target,
            );
        }
    }
    board(lab, 10_000, "completed")?;
    let work = "`task work -j 4` on a chain of 50, beside 10,000 completed tasks";
    bench.ratio(work, chain(lab, 4), ("`-j 1`", chain(lab, 1)), Some(1.5))?;
    if cfg!(target_os = "linux") {
        let work = "64 idle `claim --next --wait`, 10,000 completed tasks";
        bench.figure(work, idle_waiters(lab)?, 2.0, "% of a core");
    }
    let work = "`inbox send` after 100,000 messages were read";
    bench.ratio(work, send_after(lab, 100_000)?, ("1,000", send_after(lab, 1_000)?), Some(1.2))
}

/// Fails if a worker quits before the board is done.
fn drain(lab: &Lab, tasks: usize, workers: usize, worker: &str) -> Result<Cost> {
    board(lab, tasks, "pending")?;
    let started = Instant::now();
    let printed = lab.sh(&format!(
        "export OPENCODE_TEAM_NAME=drain; pids=
        for n in $(seq {workers}); do
            (export OPENCODE_AGENT_ID=w$n; {worker}) > /dev/null & pids=\"$pids $!\"
        done
        for pid in $pids; do wait $pid; done; times"
    ))?;
    let wall = started.elapsed();
    let done = lab.sh("sidewire task wait --timeout 0 --team drain")?;
    ensure!(done == format!("{tasks} completed\n"), "{done}");

    // The last line has the user and the system time of the children, each as `1m2.345s`.
    let mut seconds = 0.0;
    for time in printed.lines().last().unwrap_or_default().split_whitespace() {
        let (minutes, rest) = time.trim_end_matches('s').split_once('m').context("no time")?;
        seconds += minutes.parse::<f64>()? * 60.0 + rest.parse::<f64>()?;
    }
    Ok(Cost { wall, cpu: Duration::from_secs_f64(seconds) })
}

/// Times a worker on a new chain of 50 tasks, each of which waits for the one before.
fn chain(lab: &Lab, jobs: usize) -> impl FnMut() -> Result<Duration> {
    let mut round = 0;
    move || {
        round += 1;
        let id = |n: usize| format!("j{jobs}r{round}n{n}");
        let task = |n: usize| json!({"id": id(n), "title": id(n), "after": Vec::from_iter((n > 0).then(|| id(n - 1)))});
        let plan = format!("{}.json", id(0));
        fs::write(lab.path(&plan), Value::from_iter((0..50).map(task)).to_string())?;
        lab.sh(&format!("sidewire task import {plan} --team drain"))?;
        time(&mut lab.command(&format!("sidewire task work --team drain -j {jobs} -- true")))
    }
}

fn idle_waiters(lab: &Lab) -> Result<f64> {
    board(lab, 10_000, "completed")?;
    lab.sh("sidewire task add open --id open --team drain; sidewire task claim open --team drain --as a")?;
    let wait = |_| {
        let mut wait = lab.command("sidewire task claim --next --wait 10m --team drain --as b");
        wait.stdout(Stdio::null()).spawn().map(Started)
    };
    let waiters: Vec<_> = (0..64).map(wait).collect::<Result<_, _>>()?;
    // They read the board between them once or twice as they start.
    std::thread::sleep(Duration::from_secs(5));
    let pids = waiters.iter().map(|waiter| waiter.0.id());
    Ok(lab.at_once(pids.map(|pid| move || percent_of_core(pid)))?.iter().sum())
}

/// Makes team `drain` afresh, with tasks that wait for nothing.
fn board(lab: &Lab, tasks: usize, status: &str) -> Result<()> {
    lab.sh(
        "sidewire team delete drain --force 2>/dev/null || true; sidewire team create drain --as a",
    )?;
    for n in 0..tasks {
        let task =
            json!({"id": format!("t{n}"), "title": "Task", "status": status, "createdAt": TIME});
        fs::write(lab.path(format!("{STORE}/tasks/drain/t{n}.json")), task.to_string())?;
    }
    lab.sh("sync").map(drop)
}

/// Times a send to an agent that has read `count` messages, which can all still be listed.
fn send_after(lab: &Lab, count: usize) -> Result<impl FnMut() -> Result<Duration>> {
    let flags = format!("--team read{count} --as a");
    lab.sh(&format!("sidewire team create read{count} --as a"))?;
    let message =
        |n: usize| json!({"from": "b", "to": "a", "message": n.to_string(), "timestamp": TIME});
    let inbox = lab.path(format!("{STORE}/teams/read{count}/inboxes/a.json"));
    fs::write(inbox, Value::from_iter((0..count).map(message)).to_string())?;
    let mut expected = String::new();
    (0..count).try_for_each(|n| writeln!(expected, "b: {n}"))?;
    for read in ["read", "read --include-read"] {
        ensure!(lab.sh(&format!("sidewire inbox {read} {flags}"))? == expected, "mail was lost");
    }
    Ok(move || {
        let took = time(&mut lab.command(&format!("sidewire inbox send a hi {flags}")))?;
        lab.sh(&format!("sidewire inbox read {flags}")).map(|_| took)
    })
}
