//! Workers land a graph of tasks while they and their git are killed, and a user goes on working.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::stress::{Racer, Round};

const TASKS: usize = 100;
/// A call on a shared mount takes many times as long.
const TASKS_ACROSS_HOSTS: usize = 8;
const WORKERS: usize = 4;

/// The user has a stash, a staged file and an ignored one, none of which may change.
const SET_UP: &str = r#"git init -q; git config user.name a; git config user.email a@example.org
git config gc.auto 0; echo '*.local' > .gitignore; touch mine; git add -A; git commit -qm Start
echo stashed > mine; git stash -q; echo ignored > mine.local; echo staged > staged; git add staged
sidewire team create t --as lead; sidewire task import ../plan.json
mkdir ../bin; sed "s|GIT|$(command -v git)|" ../git > ../bin/git; chmod +x ../bin/git"#;

/// Stands for git, and kills one call in fifty within its first milliseconds.
const MORTAL_GIT: &str = r#"#!/bin/sh
[ $(($$ % 50)) != 0 ] || exec timeout -s KILL 0.00$(($$ / 50 % 9 + 1)) GIT "$@"
exec GIT "$@"
"#;

/// Writes a file of its own. Every tenth also adds a line to a shared one, and so may conflict.
const JOB: &str = r#"echo "$1" > "$1.txt"; case $1 in *0) echo "$1" >> shared; esac"#;

const WORKER: &str = r#"PATH=$PWD/../bin:$PATH exec sidewire task work --land --attempts 1000000 \
    --backoff 0 --check 'test -s "$SIDEWIRE_TASK.txt"' -- sh -c "$JOB" sh {id} \
    2> >(grep -v 'cannot be run again yet' >&2)"#;

type Needs = BTreeMap<String, BTreeSet<String>>;

pub(super) fn play(round: &mut Round) -> Result<()> {
    let mut alone = round.alone();
    let lab = alone.lab;
    let mut needs = Needs::new();
    for n in 0..if lab.has_hosts() { TASKS_ACROSS_HOSTS } else { TASKS } {
        let earlier = (0..n.min(2)).map(|_| format!("t{}", alone.rng.usize(..n)));
        needs.insert(format!("t{n}"), BTreeSet::from_iter(earlier));
    }
    let plan = needs.iter().map(|(id, after)| json!({"id": id, "title": id, "after": after}));
    fs::write(lab.path("../plan.json"), Value::from_iter(plan).to_string())?;
    fs::write(lab.path("../git"), MORTAL_GIT)?;
    lab.sh(SET_UP)?;

    let working = AtomicUsize::new(WORKERS);
    let written = round.race_of(WORKERS + 1, |racer| {
        if racer.id == WORKERS {
            return edit_and_commit(racer, &working);
        }
        let worked = work_until_done(racer);
        working.fetch_sub(1, Ordering::Relaxed);
        worked.map(|()| String::new())
    })?;
    check_branch(lab, &needs)?;
    check_checkout(lab, &written.concat())
}

/// Starts a worker again after each kill. Each may live a little longer, so that the round ends
/// however slow the machine is.
fn work_until_done(racer: &mut Racer) -> Result<()> {
    let mut life = Duration::from_millis(600);
    loop {
        let mut worker = racer.lab.bash(WORKER);
        worker.env("JOB", JOB);
        let outcome = racer.kill_within(life, worker)?;
        if !outcome.is_killed() {
            ensure!(outcome.is_yes(), "task lost: a worker gave up after {}", outcome.output());
            return Ok(());
        }
        life = life.mul_f64(1.1);
    }
}

/// Adds lines to the user's file, and commits now and then. A commit may lose a race, as it would
/// with any other git. Returns all that was written.
fn edit_and_commit(racer: &mut Racer, working: &AtomicUsize) -> Result<String> {
    let mut written = String::new();
    while working.load(Ordering::Relaxed) > 0 {
        let line = format!("line {}\n", written.len());
        let commit =
            ["true", "git commit -qm Mine mine", "git commit -qam Mine"][racer.rng.usize(..3)];
        racer.lab.sh(&format!("printf '{line}' >> mine; {commit} &> /dev/null || true"))?;
        written += &line;
        std::thread::sleep(Duration::from_millis(if racer.lab.has_hosts() { 5_000 } else { 300 }));
    }
    Ok(written)
}

fn check_branch(lab: &Lab, needs: &Needs) -> Result<()> {
    let mut landed = BTreeSet::new();
    let log = lab.sh("git log --reverse --format='%H %s' --grep Sidewire-Job: main")?;
    for (commit, id) in log.lines().filter_map(|line| line.split_once(' ')) {
        ensure!(needs[id].is_subset(&landed), "task ready too early: {id} is before its needs");
        ensure!(landed.insert(id.to_owned()), "task done twice: {id} has two commits");
        let task = lab.sh(&format!("sidewire task show {id} --json"))?;
        ensure!(task.contains(commit), "task lost: {id} does not name its commit: {task}");
        let file = lab.sh(&format!("git show {commit}:{id}.txt main:{id}.txt"))?;
        ensure!(file.starts_with(id), "write lost: the file of {id} has {file:?}");
    }
    ensure!(landed.len() == needs.len(), "task lost: only {landed:?} landed");

    let mut shared: Vec<_> = lab.sh("git show main:shared")?.lines().map(str::to_owned).collect();
    shared.sort();
    let expected = needs.keys().filter(|id| id.ends_with('0'));
    ensure!(shared.iter().eq(expected), "write lost or repeated: the shared file has {shared:?}");
    Ok(())
}

fn check_checkout(lab: &Lab, written: &str) -> Result<()> {
    ensure!(lab.sh("cat mine")? == written, "write lost: the user's file has changed");
    let kept = lab.sh("git show stash:mine :staged; cat mine.local")?;
    ensure!(kept == "stashed\nstaged\nignored\n", "write lost: the user is left with {kept:?}");
    let litter = lab
        .sh("git status --short -- . :!mine :!staged; git worktree list | tail -n +2
        find .git/index.lock .git/refs/heads -name '*.lock' 2> /dev/null || true")?;
    ensure!(litter.is_empty(), "the run left this behind:\n{litter}");
    Ok(())
}
