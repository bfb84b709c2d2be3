//! One worker, run by itself.

use std::sync::{Mutex, OnceLock, PoisonError};

use job_runner::{
    Cancel, Ending, Halt, Hold, Invocation, Job, JobEnd, JobFacts, Output, Runner, Setback, Source,
    Take, Until,
};
use serde::Serialize;
use state_file::{Name, Writer};
use swarm_verify::witness::{ExpectedOutput, Launch, Terms, Testimony, Watch, Witness};
use swarm_verify::{Session, State, Worker};

use crate::{Error, worker};

/// A worker for [`run_worker`].
///
/// Where there is a check, or the output is the command's stdout, an attempt that exits 0 without
/// making its output is retried like a failure. Otherwise it is the last.
#[derive(Clone, Debug)]
pub struct Single {
    /// The worker.
    pub name: Name,
    /// What it is to make.
    pub output: ExpectedOutput,
    /// Whether an empty output will do.
    pub allow_empty: bool,
}

/// A worker that has been run, and has a signal.
#[derive(Debug, Serialize)]
pub struct Ran {
    /// How its last command ended, unless it was stopped.
    #[serde(skip)]
    pub ending: Option<Ending>,
    /// Whether its signal is a failure, which a command can say of itself and still exit 0.
    pub failed: bool,
    /// What is amiss with it.
    pub warnings: Vec<String>,
    /// Its state, as [`Session::status`] gives it.
    pub worker: Option<Worker>,
    /// The status for a wrapper to exit with. It is the command's own, except that a cancelled
    /// worker gives 143, and one that exits 0 and is not done gives 1.
    pub exit_code: u8,
}

/// A source of one job.
struct Alone<'a> {
    witness: &'a Witness,
    single: &'a Single,
    hold: Mutex<Option<Hold>>,
    ran: OnceLock<Ran>,
}

struct AloneJob<'a> {
    source: &'a Alone<'a>,
    watch: Watch<'a>,
    /// How the command of the present attempt ended.
    ending: Option<Ending>,
}

/// Puts a worker on the roster, runs its attempts, and signals for it.
///
/// The worker is [running](State::Running) until this returns, and [dead](State::Dead) if this
/// process is killed.
///
/// # Errors
///
/// [`Error::AlreadyRunning`] or [`Error::Survivor`] if it would be a second attempt at once.
/// [`Error::Halted`] if the command cannot be started, which is also signalled as a failure.
pub fn run_worker(
    session: &Session,
    single: &Single,
    runner: &Runner,
    cancel: &Cancel,
) -> Result<Ran, Error> {
    let name = Name::parse_visible(single.name.as_str())?;
    let terms = Terms {
        launch: Launch::Alone,
        check: runner.check.clone(),
        allow_empty: single.allow_empty,
        allow_unchanged: runner.allow_unchanged,
        command: None,
        launcher: None,
    };
    let witness = Witness::new(session, terms);
    session.create_with_logs()?;
    let hold = match witness.slot(&name).try_take()? {
        Take::Taken(hold) => hold,
        Take::Busy => return Err(Error::AlreadyRunning(name)),
        Take::Survivor(why) => return Err(Error::Survivor { name, why }),
    };
    // The slot comes first, so that the worker never shows as missing or by its earlier signal.
    if let Err(refused) = session.expect(std::slice::from_ref(&name)) {
        hold.release()?;
        return Err(refused.into());
    }
    let output = session.working_dir().join(&single.output.path);
    if let Some(folder) = output.parent().filter(|_| single.output.is_stdout) {
        Writer::unsynced().create_parents(0o777).create_dir(folder)?;
    }

    let source =
        Alone { witness: &witness, single, hold: Some(*hold).into(), ran: OnceLock::new() };
    let runner = Runner { dir: session.working_dir().to_owned(), ..runner.clone() };
    let mut warnings = Vec::new();
    let halt = runner.run(&source, cancel, |progress| warnings.extend(progress.warnings)).err();
    // A cancel may have come before the runner asked for the job.
    if let Ok(Some((job, hold))) = source.next(&Until::forever()) {
        job.finish(hold, JobEnd::Stopped("cancelled".to_owned())).map_err(Error::Halted)?;
    }
    match (source.ran.into_inner(), halt) {
        (Some(mut ran), halt) if halt.is_none() || ran.ending.is_some() => {
            ran.warnings.append(&mut warnings);
            Ok(ran)
        }
        (_, halt) => Err(Error::Halted(halt.unwrap_or(Halt("it was never run".to_owned())))),
    }
}

impl Source for Alone<'_> {
    fn next(&self, _: &Until) -> Result<Option<(impl Job, Hold)>, Halt> {
        let hold = self.hold.lock().unwrap_or_else(PoisonError::into_inner).take();
        Ok(hold.map(|hold| {
            let watch = self.witness.watch(&self.single.name, Some(self.single.output.clone()));
            (AloneJob { source: self, watch, ending: None }, hold)
        }))
    }
}

impl Job for AloneJob<'_> {
    fn facts(&self) -> JobFacts {
        worker::facts(self.source.witness.session(), &self.source.single.name, Vec::new())
    }

    fn prepare(&mut self, hold: &mut Hold) -> Result<Invocation, Setback> {
        self.ending = None;
        Ok(worker::prepare(&mut self.watch, &self.source.single.name, hold)?)
    }

    fn own_failure(&mut self, output: &Output) -> Result<(), Setback> {
        self.ending = Some(output.ending);
        worker::own_failure(&mut self.watch)
    }

    fn verify(&mut self) -> Result<(), Setback> {
        worker::verify(&mut self.watch)
    }

    fn finish(self, hold: Hold, end: JobEnd) -> Result<(), Halt> {
        let Self { source, watch, ending } = self;
        let own_status = ending.filter(|ending| !ending.is_success()).map(Ending::exit_code);
        let (testimony, exit_code) = match &end {
            JobEnd::Done { .. } => (Testimony::Succeeded, 0),
            JobEnd::Stopped(reason) => {
                (Testimony::Interrupted(reason), Ending::Cancelled.exit_code())
            }
            JobEnd::Failed(reason) | JobEnd::Halted(reason) => {
                (Testimony::Failed(reason), own_status.unwrap_or(1))
            }
        };
        let state = watch.signal(&hold, testimony, || None)?;
        let worker = source.witness.verdict(&source.single.name);
        hold.release()?;

        let mut warnings = Vec::new();
        if let Some(worker @ Worker { name, state, reason, .. }) = &worker {
            warnings.extend(worker.warnings().iter().map(ToString::to_string));
            // A command that fails says why on its own stderr. One that is rejected does not.
            let is_rejected = exit_code == 1 && own_status.is_none();
            if let Some(reason) =
                reason.as_ref().filter(|_| is_rejected || *state == State::Invalid)
            {
                warnings.push(format!("worker {name} is {state}: {reason}"));
            }
        }
        let ending = ending.filter(|_| !matches!(end, JobEnd::Stopped(_)));
        let failed = state == State::Failed;
        let _ = source.ran.set(Ran { ending, failed, warnings, worker, exit_code });
        Ok(())
    }
}
