//! The figures of `docs/hosts.md`, against their targets.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::project::{Project, finish};
use crate::bench::Bench;
use crate::build::Build;
use crate::host::Host;

/// A command that waits on one host, and what ends its wait from another.
struct Wait {
    name: &'static str,
    /// Runs on the other host before each wait.
    before: &'static str,
    command: &'static str,
    event: &'static str,
}

const WAITS: [Wait; 4] = [
    Wait {
        name: "`inbox wait`",
        before: "",
        command: "sidewire inbox wait --timeout 1m",
        event: "sidewire inbox send host1 hi",
    },
    Wait {
        name: "`task claim --wait`",
        before: "id=$(sidewire task add First); sidewire task claim $id; echo $id >~/id
            sidewire task add Next --after $id",
        command: "sidewire task claim --next --wait 1m",
        event: "sidewire task complete $(<~/id)",
    },
    Wait {
        name: "`swarm wait`",
        before: "swarm-verify expect s w --fresh; echo findings >w.md",
        command: "swarm-verify wait s --timeout 1m",
        event: "swarm-signal s/.signals/w --status success --path w.md",
    },
    Wait {
        name: "`files reserve --wait`",
        before: "sidewire files release --as host1 || true; sidewire files reserve src",
        command: "sidewire files reserve src --wait 1m",
        event: "sidewire files release src",
    },
];

pub(super) fn run(hosts: &[Arc<Host>]) -> Result<()> {
    let mut bench = Bench::new(Build::Release);
    for wait in &WAITS {
        wait.measure(&mut bench, &Project::new(hosts)?)?;
    }

    let (on_three, on_one) = (fan_out(hosts)?, fan_out(&hosts[..1])?);
    bench.compare(
        "`swarm map`, 48 jobs of 2 s, `-j 4`, three hosts",
        on_three,
        ("one host", on_one),
        Some(0.4),
    );

    for (name, call) in [
        ("`inbox send`, all to one inbox", "sidewire inbox send host1 hi"),
        ("`task add`, all to one team", "sidewire task add Job"),
        (
            "`swarm-signal`, all in one swarm",
            "swarm-signal s/.signals/$HOST-$n --status fail --error no",
        ),
    ] {
        println!(
            "| {name}, from three hosts | {:.0} a second | | | |",
            calls_a_second(hosts, call)?
        );
    }
    ensure!(bench.missed() == 0, "{} of the targets were missed", bench.missed());
    Ok(())
}

impl Wait {
    fn measure(&self, bench: &mut Bench, project: &Project) -> Result<()> {
        make_team(project)?;
        let start_waiting = || {
            project.sh(1, self.before)?;
            project.start(0, self.command)
        };
        let event_to_exit = || {
            let mut waiting = start_waiting()?;
            // At random, so as not to keep step with its polls.
            std::thread::sleep(Duration::from_millis(fastrand::u64(500..1500)));
            ensure!(waiting.0.try_wait()?.is_none(), "the wait ended too soon: {}", project.log(0));
            project.sh(1, self.event)?;
            let happened = Instant::now();
            ensure!(finish(waiting)?.success(), "the wait failed: {}", project.log(0));
            Ok(happened.elapsed())
        };
        let name = self.name;
        bench.latency(
            &format!("an event on one host, to {name} exited on another"),
            event_to_exit,
            300.0,
        )?;

        let waiting = start_waiting()?;
        // For its first second or so, a wait looks at everything on each poll.
        std::thread::sleep(Duration::from_secs(1));
        bench.idle(&format!("{name}, idle"), waiting.0.id())
    }
}

fn fan_out(hosts: &[Arc<Host>]) -> Result<Duration> {
    let project = Project::new(hosts)?;
    let started = Instant::now();
    project.on_every_host("swarm-verify map s $(seq 48) -j 4 -- sh -c 'sleep 2' {}")?;
    Ok(started.elapsed())
}

/// Each host makes one call after another.
fn calls_a_second(hosts: &[Arc<Host>], call: &str) -> Result<f64> {
    const CALLS: usize = 100;
    let project = Project::new(hosts)?;
    make_team(&project)?;
    let started = Instant::now();
    project.on_every_host(&format!("bash -ec 'for n in {{1..{CALLS}}}; do {call}; done'"))?;
    Ok((CALLS * hosts.len()) as f64 / started.elapsed().as_secs_f64())
}

fn make_team(project: &Project) -> Result<()> {
    project.sh(0, "sidewire team create t")?;
    project.sh(1, "sidewire team join t").map(drop)
}
