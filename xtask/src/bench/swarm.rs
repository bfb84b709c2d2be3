use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Bench;
use crate::fixtures::large_session;
use crate::lab::{Lab, Started};

pub(super) fn run(bench: &mut Bench, lab: &Lab) -> Result<()> {
    lab.sh("echo findings >out.md")?;
    let signal = lab.command("swarm-signal s/.signals/w1.done --path out.md --status success");
    bench.hook_call("`swarm-signal`", lab, signal)?;

    for workers in [20, 1_000, 10_000, 100_000] {
        large_session(&lab.path(workers.to_string()), workers)?;
    }
    lab.sh("sync")?;
    let summary = |workers| lab.command(&format!("swarm-verify summary {workers}"));
    bench.hook_call("`summary` of 20", lab, summary(20))?;
    let grep = ("`grep -rc`", lab.command("grep -rc status 100000"));
    bench.ratio("`summary` of 100,000", summary(100_000), grep, Some(0.75))?;
    bench.memory("its memory", &summary(100_000), 64.0)?;
    bench.growth("`summary` of 100,000", summary(100_000), summary(10_000))?;

    let status = |workers| lab.command(&format!("swarm-verify status {workers}"));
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
    bench.idle("`swarm wait`, idle", wait(20)?.0.id())
}
