use std::collections::BTreeSet;
use std::process::Command;
use std::time::{Duration, SystemTime};

use child_run::{Ending, Finished, Interrupts, Run};
use state_file::{Name, decode};

use super::Wrapper;
use crate::claims::{EITHER, Verdict};
use crate::session::{WORKDIR_KEY, WRITER};
use crate::{Error, Session, Signal, Warning};

/// How much of the end of stderr a failure keeps.
const STDERR_BYTES: usize = 2048;

/// A worker to be [run](Session::run).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// The worker.
    pub name: Name,
    /// The path of what it is to make.
    pub output: String,
    /// How long an attempt may take before its whole process group is ended.
    pub timeout: Option<Duration>,
    /// How many more attempts may follow a failure.
    pub retries: u32,
}

/// A worker that has been run, and has a signal.
#[derive(Debug)]
#[non_exhaustive]
pub struct Ran {
    /// How its last attempt ended.
    pub ending: Ending,
    /// Whether its signal is a failure, which a command can say of itself and still exit 0.
    pub failed: bool,
    /// What is amiss with its signal.
    pub warnings: Vec<Warning>,
}

impl Job {
    /// One attempt, with no time limit.
    pub fn new(name: Name, output: impl Into<String>) -> Self {
        Self { name, output: output.into(), timeout: None, retries: 0 }
    }
}

impl Session {
    /// Puts a worker on the roster, runs what `command` makes for each attempt, and signals for it.
    ///
    /// The worker is [running](crate::State::Running) until this returns, and
    /// [dead](crate::State::Dead) if this process is killed. What `interrupts` catches goes to the
    /// command's process group, and no attempt follows it.
    pub fn run(
        &self,
        job: &Job,
        mut command: impl FnMut() -> Command,
        mut interrupts: Option<&mut Interrupts>,
    ) -> Result<Ran, Error> {
        let wrapper = self.wrapper(&Name::parse_visible(job.name.as_str())?);
        WRITER.create_dir(self.signals_dir())?;
        let held = wrapper.take()?.ok_or_else(|| Error::AlreadyRunning(job.name.clone()))?;
        wrapper.record(None)?;
        self.expect(std::slice::from_ref(&job.name))?;

        let mut retries = job.retries;
        let (finished, own_failure) = loop {
            self.set_aside(&BTreeSet::from([&job.name]))?;
            let finished = attempt(job, command(), interrupts.as_deref_mut(), &wrapper);
            let claim = self.claim(&job.name, EITHER, &self.places(&mut Vec::new()), true);
            let own_failure = claim.is_some_and(|claim| claim.verdict == Verdict::Failed);
            let is_worth_retrying = finished.as_ref().is_ok_and(|finished| {
                finished.interrupt.is_none() && (own_failure || !finished.ending.is_success())
            });
            if !is_worth_retrying || retries == 0 {
                break (finished, own_failure);
            }
            retries -= 1;
        };

        let mut signal = match &finished {
            Ok(finished) if finished.ending.is_success() => Signal::default(),
            Ok(finished) => Signal::failure(describe(finished)),
            Err(cause) => Signal::failure(cause.to_string()),
        };
        signal.output = Some(job.output.clone());
        if let Some(dir) = self.foreign_workdir().filter(|_| !job.output.starts_with('/')) {
            signal.set_extra(WORKDIR_KEY, dir)?;
        }
        let mut warnings = Vec::new();
        if !own_failure {
            warnings = self.signal(&job.name, &signal, SystemTime::now())?.warnings;
        }
        wrapper.leave(held)?;
        Ok(Ran { ending: finished?.ending, failed: own_failure || signal.failed, warnings })
    }
}

fn attempt(
    job: &Job,
    command: Command,
    interrupts: Option<&mut Interrupts>,
    wrapper: &Wrapper,
) -> Result<Finished, Error> {
    let mut run = Run::new(command).own_group().keep_stderr(STDERR_BYTES);
    if let Some(limit) = job.timeout {
        run = run.time_limit(limit);
    }
    if let Some(interrupts) = interrupts {
        run = run.forward(interrupts);
    }
    let running = run.start()?;
    wrapper.record(Some(running.id()))?;
    Ok(running.finish()?)
}

fn describe(finished: &Finished) -> String {
    match decode(&finished.stderr_tail).trim() {
        "" => finished.ending.to_string(),
        stderr => format!("{}:\n{stderr}", finished.ending),
    }
}
