//! A host is lost in the middle of a job, and another takes the job over.
//!
//! The lost host's job must have stopped by then, and if the host comes back it must not complete
//! the job. Every case has a host of its own to lose, and all run at once, since each must wait a
//! minute or two for MooseFS to give up on its host.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;

use super::late_writes::WRITES;
use super::network::{self, Cluster};
use super::project::{Project, eventually, finish};
use crate::host::{Host, join};

/// The places of a case's two hosts in its project.
const SURVIVOR: usize = 0;
const LOST: usize = 1;

/// Adds its host to the note `ticks` five times a second, until it is let go. Its output names its
/// host. It keeps off the shared mount, and so would run on when that is cut off.
const JOB: &str = r#"bash -c 'cd /
    for _ in {1..2000}; do
        [[ -e $NOTES/let-go-$HOST ]] && echo "done by $HOST" && exit
        echo $HOST >>$NOTES/ticks; sleep 0.2
    done; false'"#;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outage {
    /// The power fails: nothing is closed, and nobody is told.
    Killed,
    /// Every process stops, and later goes on, as in a suspended virtual machine.
    Frozen,
    /// Its processes run on, and its packets are lost until it is let back.
    CutOff,
}

/// A kind of work that hosts share, with one job.
struct Work {
    name: &'static str,
    setup: &'static str,
    /// Does the job that follows it.
    runner: &'static str,
    /// Prints the job's output if it is complete.
    result: &'static str,
    /// Something that is acknowledged on the host just before it is lost, and what shows it.
    last_write: (&'static str, &'static str),
}

const WORK: [Work; 2] = [
    Work {
        name: "swarm map",
        setup: "",
        runner: "swarm-verify map s job --stdout out.md --retries 3 --backoff 0 --",
        result: "cat out.md 2>/dev/null || if swarm-verify status s >/dev/null; then echo no output; fi",
        last_write: (
            "sidewire checkpoint write --bead b --phase p --step last-words",
            "sidewire checkpoint show",
        ),
    },
    Work {
        name: "task work",
        setup: "sidewire team create t; sidewire task add Job --id job",
        runner: "sidewire task work --backoff 0 --",
        result: "sidewire task show job | grep 'done by' || true",
        last_write: ("sidewire inbox send host1 last-words", "sidewire inbox read"),
    },
];

/// The loss of power tells nothing of these, since they leave no job to take over.
const GUARDS: [Work; 2] = [
    Work { name: "lock run", runner: "sidewire lock run ./guard --timeout 10m --", ..GUARDED },
    Work { name: "mutex run", runner: "sidewire mutex run ./guard --timeout 10m --", ..GUARDED },
];

const GUARDED: Work = Work { result: r#"grep -h 'done by' "$NOTES"/*.log || true"#, ..WORK[0] };

/// What is tried, and the trial, which is given a host to lose and says what came of it.
type Case<'a> = (String, Box<dyn Fn(&Arc<Host>) -> Result<String> + Sync + 'a>);

pub(super) fn run(cluster: &Cluster, survivor: &Arc<Host>) -> Result<()> {
    let mut cases: Vec<Case> = Vec::new();
    for outage in [Outage::Killed, Outage::Frozen, Outage::CutOff] {
        for work in WORK.iter().chain(GUARDS.iter().filter(|_| outage != Outage::Killed)) {
            let trial = move |lost: &Arc<Host>| {
                let held = lose(lost, survivor, outage, work)?;
                Ok(format!("taken over after {} s", held.as_secs()))
            };
            cases.push((format!("{} during `{}`", outage.name(), work.name), Box::new(trial)));
        }
    }
    for write in &WRITES {
        let trial =
            |lost: &Arc<Host>| write.interrupt(lost, survivor).map(|()| "nothing lost".into());
        cases.push((format!("cut off inside `{}`", write.name), Box::new(trial)));
    }

    let hosts = (1..=cases.len()).map(|number| cluster.add_host(&format!("lost{number}")));
    let hosts = hosts.collect::<Result<Vec<_>>>()?;
    let results: Vec<_> = std::thread::scope(|scope| {
        let trials = cases.iter().zip(&hosts);
        let threads: Vec<_> =
            trials.map(|((_, trial), lost)| scope.spawn(|| trial(lost))).collect();
        threads.into_iter().map(join).collect()
    });

    println!("| A host is | Result |\n|---|---|");
    for ((name, _), result) in cases.iter().zip(&results) {
        match result {
            Ok(outcome) => println!("| {name} | {outcome} |"),
            Err(broken) => println!("| {name} | FAILED: {broken:#} |"),
        }
    }
    ensure!(results.iter().all(Result::is_ok), "the loss of a host broke a guarantee");
    Ok(())
}

/// Returns the time from the outage until the survivor began the job.
fn lose(lost: &Arc<Host>, survivor: &Arc<Host>, outage: Outage, work: &Work) -> Result<Duration> {
    let project = Project::new(&[survivor.clone(), lost.clone()])?;
    let logs = || format!("they printed:\n{}{}", project.log(LOST), project.log(SURVIVOR));
    let let_go = |host: &Host| project.write_note(format!("let-go-{}", host.name), "");
    let command = format!("{} {JOB}", work.runner);

    project.sh(SURVIVOR, work.setup)?;
    let first = project.start_until(LOST, &command, "ticks")?;
    let mut second = project.start(SURVIVOR, &command)?;
    project.sh(LOST, work.last_write.0)?;

    outage.begin(lost)?;
    let began = Instant::now();
    let is_taken_over = || {
        ensure!(second.0.try_wait()?.is_none(), "the survivor gave up");
        Ok(project.note("ticks").contains(&survivor.name))
    };
    eventually("the job is taken over", is_taken_over).with_context(logs)?;
    let held = began.elapsed();
    project.expect(SURVIVOR, work.last_write.1, "last-words")?;

    // Long enough for a job that is still running to be seen.
    std::thread::sleep(Duration::from_secs(2));
    let ticks = project.note("ticks");
    let mut since_takeover = ticks.lines().skip_while(|host| *host != survivor.name);
    ensure!(since_takeover.all(|host| host == survivor.name), "two hosts did the job at once");

    // If its job is still there, as a frozen one is, that now ends well. A guarded command has no
    // result that could be refused, so it must be ended before it is let go.
    let is_guard = GUARDS.iter().any(|guard| guard.name == work.name);
    if !is_guard {
        let_go(lost)?;
    }
    outage.end(lost)?;
    if outage != Outage::Killed {
        let is_back = || Ok(project.sh(LOST, "true").is_ok());
        eventually("the host is back", is_back)?;
        // Time for its runner to do the harm, if it is going to.
        std::thread::sleep(Duration::from_secs(10));
    }
    if is_guard {
        let_go(lost)?;
        std::thread::sleep(Duration::from_secs(1));
    }
    let early = project.sh(SURVIVOR, work.result)?;
    ensure!(early.is_empty(), "the lost host completed the job: {early}{}", logs());

    let_go(survivor)?;
    ensure!(finish(second)?.success(), "the survivor failed; {}", logs());
    finish(first)?;
    project.expect(SURVIVOR, work.result, &format!("done by {}", survivor.name))?;
    Ok(held)
}

impl Outage {
    fn name(self) -> &'static str {
        match self {
            Self::Killed => "killed",
            Self::Frozen => "frozen",
            Self::CutOff => "cut off",
        }
    }

    fn begin(self, host: &Host) -> Result<()> {
        network::unplug(host)?;
        match self {
            Self::Killed => host.signal(Signal::KILL),
            Self::Frozen => host.signal(Signal::STOP),
            Self::CutOff => Ok(()),
        }
    }

    fn end(self, host: &Host) -> Result<()> {
        match self {
            Self::Killed => Ok(()),
            Self::Frozen => network::plug_in(host).and_then(|()| host.signal(Signal::CONT)),
            Self::CutOff => network::plug_in(host),
        }
    }
}
