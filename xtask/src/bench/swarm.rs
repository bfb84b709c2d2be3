use std::cell::Cell;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Bench;
use super::measure::{answers_no, peak_mib, time};
use crate::fixtures::large_session;
use crate::lab::{Lab, Started};

pub(super) fn run(bench: &mut Bench, lab: &Lab) -> Result<()> {
    lab.sh("echo findings >out.md")?;
    let signal = lab.command("swarm-signal s/.signals/w1.done --path out.md --status success");
    bench.hook_call("`swarm-signal`", lab, signal)?;

    for workers in [20, 1_000, 10_000, 100_000] {
        large_session(&lab.path(workers.to_string()), &lab.path(""), workers)?;
    }
    lab.sh("sync")?;
    let summary = |workers| lab.command(&format!("swarm-verify summary {workers}"));
    bench.short_call("`summary` of 20", lab, summary(20))?;
    let grep = || ("`grep -rc`", lab.command("grep -rc status 100000"));
    bench.ratio("`summary` of 100,000", summary(100_000), grep(), Some(1.1))?;
    let trusting = lab.command("swarm-verify summary 100000 --trust");
    bench.ratio("the same with `--trust`", trusting, grep(), Some(0.75))?;
    bench.memory("its memory", &summary(100_000), 64.0)?;
    bench.growth("`summary` of 100,000", summary(100_000), summary(10_000))?;

    let status = |workers| answers_no(lab.command(&format!("swarm-verify status {workers}")));
    bench.growth("`swarm status` of 10,000", status(10_000), status(1_000))?;

    let wait = |workers: usize| {
        let mut wait =
            lab.command(&format!("swarm-verify wait {workers} --expected {}", workers + 1));
        wait.stdout(Stdio::null()).spawn().map(Started)
    };
    let last_signal_to_exit = || {
        let mut waiting = wait(20)?;
        std::thread::sleep(Duration::from_millis(100));
        ensure!(waiting.0.try_wait()?.is_none(), "the wait ended too soon");
        let (signal, started) = (lab.path("20/.signals/last.fail"), Instant::now());
        std::fs::write(&signal, "status: fail\n")?;
        waiting.0.wait()?;
        let took = started.elapsed();
        std::fs::remove_file(signal)?;
        Ok(took)
    };
    bench.latency("signal written to `swarm wait` exited", last_signal_to_exit, 20.0)?;
    bench.idle("`swarm wait`, idle", wait(20)?.0.id())?;
    fan_out(bench, lab)
}

/// Each job starts a shell, prints a line and writes a file. `map` logs the one and verifies the other.
fn fan_out(bench: &mut Bench, lab: &Lab) -> Result<()> {
    lab.sh("echo 'echo working; echo findings >out/$1' >job.sh; seq 2000 >2000.txt; seq 20000 >20000.txt")?;
    // Each run gets a new folder. Removing the last one's files would slow it, because ext4
    // without a journal steps over every inode that was freed in the last few seconds.
    let runs = Cell::new(0);
    let in_new_folder = |line: &str| -> Result<Command> {
        let folder = lab.path(format!("run-{}", runs.replace(runs.get() + 1)));
        std::fs::create_dir_all(folder.join("out"))?;
        let mut command = lab.bash(&format!("exec {line}"));
        command.current_dir(folder);
        Ok(command)
    };
    let afresh = |line: String| {
        let in_new_folder = &in_new_folder;
        move || -> Result<Duration> { time(&mut in_new_folder(&line)?) }
    };
    let map = |jobs: usize| {
        format!(
            "swarm-verify map s --inputs ../{jobs}.txt -j 8 --path out/{{}} -- sh ../job.sh {{}}"
        )
    };
    let xargs = || ("`xargs -P8`", afresh("xargs -P8 -n1 sh ../job.sh <../2000.txt".into()));

    bench.ratio("`swarm map` of 2,000 short jobs", afresh(map(2_000)), xargs(), Some(1.5))?;
    if lab.sh("parallel --version 2>/dev/null | grep 'GNU parallel'").is_ok() {
        let parallel = "parallel -j8 --joblog joblog sh ../job.sh <../2000.txt";
        bench.ratio("the same with GNU parallel", afresh(parallel.into()), xargs(), None)?;
    }
    let tenth = ("a tenth of it", afresh(map(2_000)));
    bench.ratio("`swarm map` of 20,000", afresh(map(20_000)), tenth, Some(12.0))?;
    let limit = (12.0 * peak_mib(&in_new_folder(&map(2_000))?, 0)?).round();
    bench.memory("its memory, against 12 times a tenth's", &in_new_folder(&map(20_000))?, limit)
}
