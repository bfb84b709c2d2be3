//! What it costs to give each job a worktree, and to land it through the queue.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Bench;
use super::measure::{peak_mib, time};
use crate::lab::Lab;

const ONE_LINE: &str = r#"echo "$SIDEWIRE_TASK" > "$SIDEWIRE_TASK.txt""#;

const SERIAL_LOOP: &str = r#"for n in $(seq 100); do
    git worktree add -q -b job$n ../job$n
    (cd ../job$n; echo $n > $n.txt; git add -A; git commit -qm "Job $n")
    git merge -q job$n; git worktree remove ../job$n
done"#;

/// Does a one-line job as ralphy expects of Claude Code, which must commit its own work there.
const STAND_IN: &str = r#"#!/bin/sh
name=${PWD##*/}; echo "$name" > "$name.txt"; git add "$name.txt"; git commit -qm "$name"
echo '{"type":"result","result":"done","usage":{"input_tokens":1,"output_tokens":1}}'
"#;

pub(super) fn run(bench: &mut Bench, lab: &Lab) -> Result<()> {
    // A clean-up in the background would race with the removal of the repository.
    lab.sh("git config --global user.name a; git config --global user.email a@example.org
        git config --global gc.auto 0")?;

    let serial = || in_new_repository(lab, 100, &mut lab.bash(SERIAL_LOOP));
    let ours = || in_new_repository(lab, 100, &mut work(lab, "-j 8", ONE_LINE));
    bench.ratio("landing 100 one-line jobs, `-j 8`", ours, ("a serial loop", serial), Some(1.5))?;

    against_ralphy(bench, lab)?;

    let mut slow = lab.command("sidewire task work --land --plan plan.md -j 8 --check");
    slow.args(["sleep 2", "--", "sh", "-c", &format!("sleep 1; {ONE_LINE}")]);
    let took = in_new_repository(lab, 32, &mut slow)?;
    let in_turn = ("their checks in turn", Duration::from_secs(64));
    bench.compare("32 jobs of 1 s with a check of 2 s, `-j 8`", took, in_turn, Some(0.3));

    let hundred = ours()?;
    let thousand = in_new_repository(lab, 1_000, &mut work(lab, "-j 8", ONE_LINE))?;
    bench.compare("landing 1,000 jobs", thousand, ("100", hundred), Some(13.0));
    new_repository(lab, 1_000)?;
    bench.figure("its memory", peak_mib(&work(lab, "-j 8", ONE_LINE), 0)?, 64.0, " MiB");

    in_a_large_repository(bench, lab)
}

/// This row needs `ralphy` on `PATH` (npm's `ralphy-cli` 4.7.2), and the right to take its network.
fn against_ralphy(bench: &mut Bench, lab: &Lab) -> Result<()> {
    let row = "landing 40 one-line jobs, `-j 4`";
    if lab.sh("command -v ralphy && unshare --net true").is_err() {
        println!("| {row} | skipped: no `ralphy`, or no network namespace | | | |");
        return Ok(());
    }
    std::fs::write(lab.path("../home/claude"), STAND_IN)?;
    let script = r#"chmod +x ~/claude
        PATH=$HOME:$PATH exec unshare --net ralphy --parallel --max-parallel 4 --prd plan.md 2>&1"#;
    let ralphy = || in_new_repository(lab, 40, &mut lab.bash(script));
    let ours = || in_new_repository(lab, 40, &mut work(lab, "-j 4", ONE_LINE));
    bench.ratio(row, ours, ("ralphy", ralphy), Some(0.5))
}

/// The cost of one more job is the time from the start of one to the start of the next.
fn in_a_large_repository(bench: &mut Bench, lab: &Lab) -> Result<()> {
    new_repository(lab, 0)?;
    lab.sh("for dir in $(seq 200); do
            mkdir $dir; for file in $(seq 100); do echo $dir $file > $dir/$file.c; done
        done; git add -A; git commit -qm Files; git repack -adq")?;
    let job = format!("[ -e ~/first ] || touch ~/first; touch ~/last; {ONE_LINE}");
    let mut added = 0;
    let one_more = || {
        added += 21;
        let plan = format!("seq -f '- [ ] Job %g' {added} > plan.md; git commit -qam Plan");
        lab.sh(&format!("rm -f ~/first; {plan}"))?;
        time(&mut work(lab, "", &job))?;
        let started = |mark: &str| lab.path("../home").join(mark).metadata()?.modified();
        Ok(started("last")?.duration_since(started("first")?)? / 20)
    };
    let add_worktree = || {
        let took = time(&mut lab.command("git worktree add -q --detach ../more"))?;
        lab.sh("git worktree remove ../more").map(|_| took)
    };
    let row = "one more job, in a repository of 20,000 files";
    bench.ratio(row, one_more, ("`git worktree add`", add_worktree), Some(0.5))
}

fn work(lab: &Lab, flags: &str, job: &str) -> Command {
    let mut work = lab.command(&format!("sidewire task work --land --plan plan.md {flags}"));
    work.args(["--", "sh", "-c", job]);
    work
}

/// Times a command that must leave the file of each of `jobs` on the branch.
fn in_new_repository(lab: &Lab, jobs: usize, command: &mut Command) -> Result<Duration> {
    new_repository(lab, jobs)?;
    let took = time(command)?;
    let landed = lab.sh("git ls-tree --name-only main")?.matches(".txt\n").count();
    ensure!(landed == jobs, "{landed} of {jobs} jobs landed");
    Ok(took)
}

fn new_repository(lab: &Lab, jobs: usize) -> Result<()> {
    let script = format!(
        "find . -mindepth 1 -delete; git init -qb main; seq -f '- [ ] Job %g' {jobs} > plan.md
        git add -A; git commit -qm Plan; sync"
    );
    lab.sh(&script).map(drop)
}
