//! One worker, run by itself.

use std::process::Command;
use std::time::Duration;

use child_run::{Ending, Interrupt};
use job_runner::{Pace, Take};
use serde::Serialize;
use state_file::Name;

use super::output::Wanted;
use super::work::{Judged, Work};
use crate::claims::{Places, current_claim};
use crate::outputs::relative_to_session;
use crate::session::WRITER;
use crate::signal::{RunFacts, Trace};
use crate::truth::verify;
use crate::{Criteria, Error, Policy, Session, State, Supervision, Warning, Worker};

/// A worker to be [run](Session::run_with).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// The worker.
    pub name: Name,
    /// The path of what it is to make, from the directory that its command runs in.
    pub output: String,
    /// How long an attempt may take before its whole process group is ended.
    pub timeout: Option<Duration>,
    /// How many more attempts may follow a failure.
    pub retries: u32,
    is_stdout: bool,
    /// All but the two fields above.
    policy: Policy,
}

/// A worker that has been run, and has a signal.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Ran {
    /// How its last attempt ended.
    #[serde(skip)]
    pub ending: Ending,
    /// Whether its signal is a failure, which a command can say of itself and still exit 0.
    pub failed: bool,
    /// What is amiss with its signal.
    pub warnings: Vec<Warning>,
    /// Its state, as [`Session::status`] gives it.
    pub worker: Option<Worker>,
    /// The status for a wrapper to exit with. It is the command's own, except that a cancelled
    /// worker gives 128 plus a signal, and one rejected for its check or its stdout gives 1.
    pub exit_code: u8,
}

impl Job {
    /// One attempt, with no time limit, of a command that writes `output` itself.
    pub fn new(name: Name, output: impl Into<String>) -> Self {
        let (output, policy) = (output.into(), Policy::default());
        Self { name, output, timeout: None, retries: 0, is_stdout: false, policy }
    }

    /// The same, but the stdout of the attempt that succeeds becomes `output`, in one step.
    pub fn from_stdout(name: Name, output: impl Into<String>) -> Self {
        Self { is_stdout: true, ..Self::new(name, output) }
    }

    /// Sets its time limit, its retries and its check.
    ///
    /// Where there is a check, or the output is the command's stdout, an attempt that exits 0
    /// without making its output is retried like a failure. Otherwise it is the last.
    #[must_use]
    pub fn policy(self, policy: Policy) -> Self {
        Self { timeout: policy.timeout, retries: policy.retries, policy, ..self }
    }
}

pub(crate) fn run(
    session: &Session,
    job: &Job,
    mut command: impl FnMut() -> Command,
    mut supervision: Supervision<'_>,
) -> Result<Ran, Error> {
    let name = Name::parse_visible(job.name.as_str())?;
    WRITER.create_dir(session.signals_dir())?;
    let mut hold = match session.slot(&name).try_take()? {
        Take::Taken(hold) => hold,
        Take::Busy => return Err(Error::AlreadyRunning(name)),
        Take::Survivor(why) => return Err(Error::Survivor { name, why }),
    };
    // The slot comes first, so that the worker never shows as missing or by its earlier signal.
    if let Err(refused) = session.expect(std::slice::from_ref(&name)) {
        return hold.release().map_err(Error::from).and(Err(refused));
    }
    // Read now, as the session may be another run's by the time that this worker ends.
    let (trace, mut warnings) = match Trace::of(session) {
        Ok(trace) => (trace.map(|trace| trace.id), Vec::new()),
        Err(cause) => (None, vec![Warning(cause.to_string())]),
    };

    let first = command();
    let dir = session.working_dir.join(first.get_current_dir().unwrap_or("".as_ref()));
    let wanted = Wanted { path: job.output.clone().into(), is_stdout: job.is_stdout };
    if let Some(parent) = dir.join(&wanted.path).parent().filter(|_| job.is_stdout) {
        WRITER.create_dir(parent)?;
    }
    let policy = job.policy.clone().timeout(job.timeout).retries(job.retries);
    let work = Work {
        session,
        name: &name,
        dir: &dir,
        wanted: Some(&wanted),
        policy: &policy,
        pace: &Pace::new(policy.backoff),
        insists_on_output: job.is_stdout || policy.check.is_some(),
        searches_session: true,
        launcher: None,
    };
    let mut first = Some(first);
    let mut next_command = || first.take().unwrap_or_else(&mut command);
    let mut tried = work.attempts(&mut hold, &mut next_command, &mut supervision)?;
    let facts = RunFacts { dir: Some(relative_to_session(session, &dir)), ..RunFacts::default() };
    work.signal(&hold, &tried, facts, trace)?;

    let places = Places::proper(session);
    let criteria = Criteria::default().allow_empty(policy.allow_empty);
    let mut worker = current_claim(&places, &name).map(|claim| verify(&places, claim, &criteria));
    hold.release()?;

    warnings.append(&mut tried.warnings);
    if let Some(worker) = &mut worker {
        warnings.append(&mut worker.warnings);
        // The command's own stderr shows why it failed, but not these.
        if worker.state == State::Invalid || worker.state == State::Failed && policy.check.is_some()
        {
            let reason = worker.reason.as_deref().unwrap_or_default();
            warnings.push(Warning(format!("worker {name} is {}: {reason}", worker.state)));
        }
    }
    let exit_code = match tried.result {
        Judged::CouldNotRun(error) => return Err(error),
        Judged::Cancelled(_) if matches!(tried.ending, Ending::Exited(0) | Ending::Cancelled) => {
            tried.interrupt.map_or(Ending::Cancelled.exit_code(), Interrupt::exit_code)
        }
        Judged::NoOutput if work.insists_on_output => 1,
        Judged::CheckFailed(_) => 1,
        _ => tried.ending.exit_code(),
    };
    let failed = !matches!(tried.result, Judged::Succeeded | Judged::NoOutput);
    Ok(Ran { ending: tried.ending, failed, warnings, worker, exit_code })
}
