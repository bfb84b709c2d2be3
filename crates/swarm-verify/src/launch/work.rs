//! One worker's attempts, from the first to its signal. `run` and `map` both come here.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use child_run::{Ending, Interrupt};
use job_runner::{Attempt, Hold, Holder, Outcome, Pace};
use liveness::{Life, Process};
use serde::{Deserialize, Serialize};
use state_file::{Name, Reader, probe};

use super::output::{Baseline, Staged, Wanted};
use super::supervision::MAX_REPLAYED_BYTES;
use crate::claims::{Places, Rank, Verdict, current_claim};
use crate::session::{SIGNALS_DIR, WRITER};
use crate::signal::{self, RunFacts, Stale};
use crate::{Claim, Error, Policy, Session, Signal, Supervision, Warning, fresh, stamp};

/// A worker whose slot is held, and all that its attempts have in common.
pub(super) struct Work<'a> {
    pub(super) session: &'a Session,
    pub(super) name: &'a Name,
    /// Where the command runs. Empty for the process's own directory.
    pub(super) dir: &'a Path,
    pub(super) wanted: Option<&'a Wanted>,
    pub(super) policy: &'a Policy,
    pub(super) pace: &'a Pace,
    /// Whether an attempt that exits 0 without making its output is a failure, to be retried.
    pub(super) insists_on_output: bool,
    /// Whether the whole session is searched for a signal that the command has misplaced. That is
    /// too slow for each of many workers, so otherwise only the two likely places are tried.
    pub(super) searches_session: bool,
    /// Once this process has gone, no further attempt starts.
    pub(super) launcher: Option<&'a Process>,
}

/// What a holder leaves with its slot.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Note {
    pub(super) launcher: Option<Process>,
    output: Option<Baseline>,
    #[serde(default)]
    has_check: bool,
}

/// Whether `claim` is only the command's own word, and the holder was killed before it had checked it.
pub(crate) fn is_unchecked(claim: &Claim, killed: &Holder) -> bool {
    claim.verdict == Verdict::Completed
        && claim.run.is_none()
        && killed.note::<Note>().is_some_and(|note| note.has_check)
}

/// How a worker's last attempt went.
pub(super) struct Tried {
    pub(super) result: Judged,
    pub(super) ending: Ending,
    pub(super) interrupt: Option<Interrupt>,
    /// Set if the attempt left an existing output untouched.
    stale: Option<Stale>,
    /// Whether it would have been tried again, had its launcher lived.
    is_cut_short: bool,
    pub(super) warnings: Vec<Warning>,
}

pub(super) enum Judged {
    Succeeded,
    /// It exited 0, but its output is absent, empty or not its own. That is signalled as the
    /// success that it claims to be, and shows as `invalid`.
    NoOutput,
    Failed(String),
    /// It made its output, and its check did not accept that.
    CheckFailed(String),
    /// The command has signalled its failure itself.
    SignalledFailure,
    Cancelled(String),
    CouldNotRun(Error),
}

impl Work<'_> {
    /// Runs attempts until one succeeds or there are no more.
    pub(super) fn attempts(
        &self,
        hold: &mut Hold,
        command: &mut dyn FnMut() -> Command,
        supervision: &mut Supervision<'_>,
    ) -> Result<Tried, Error> {
        let (mut stale, mut warnings, mut number) = (self.history(hold)?, Vec::new(), 0_u32);
        loop {
            number = number.saturating_add(1);
            let baseline = self.output().map(|output| Baseline::new(&output, stale)).transpose()?;
            hold.set_note(&Note {
                launcher: self.launcher.cloned(),
                output: baseline.clone(),
                has_check: self.policy.check.is_some(),
            })?;
            fresh::set_aside(self.session, self.name)?;

            let (result, outcome) =
                match self.attempt(hold, number, command(), baseline.as_ref(), supervision) {
                    Ok((result, outcome)) => (result, Some(outcome)),
                    Err(error) => (Judged::CouldNotRun(error), None),
                };
            warnings.extend(outcome.iter().filter_map(|it| it.log_problem.clone()).map(Warning));
            let is_untouched = self.is_untouched(baseline.as_ref())?;
            let mut tried = Tried {
                result,
                ending: outcome.as_ref().map_or(Ending::Exited(1), |outcome| outcome.ending),
                interrupt: outcome.as_ref().and_then(|outcome| outcome.interrupt),
                stale: is_untouched.then_some(stale),
                is_cut_short: false,
                warnings: Vec::new(),
            };
            let is_rate_limit = outcome.as_ref().is_some_and(Outcome::is_rate_limited);
            if !self.prepare_retry(hold, &mut tried, number, is_rate_limit, supervision) {
                tried.warnings.append(&mut warnings);
                return Ok(tried);
            }
            stale = tried.stale.unwrap_or(Stale::Leftover);
        }
    }

    /// Writes the worker's signal, with `facts` completed by what the attempts have shown.
    pub(super) fn signal(
        &self,
        hold: &Hold,
        tried: &Tried,
        mut facts: RunFacts,
        trace_id: Option<String>,
    ) -> Result<(), Error> {
        facts.stale = tried.stale;
        facts.check = self.policy.check_digest();
        let mut signal = match &tried.result {
            Judged::SignalledFailure => return Ok(hold.confirm()?),
            Judged::Succeeded => Signal::default(),
            Judged::NoOutput => {
                // Whatever is at the path, now or later, was not accepted and was never checked.
                if self.insists_on_output && facts.stale != Some(Stale::Leftover) {
                    facts.stale = Some(Stale::Refused);
                }
                Signal::default()
            }
            Judged::Failed(error) | Judged::CheckFailed(error) | Judged::Cancelled(error) => {
                Signal::failure(error)
            }
            Judged::CouldNotRun(error) => Signal::failure(error.to_string()),
        };
        let is_stopped = matches!(tried.result, Judged::Cancelled(_)) && !hold.is_cancelled();
        facts.is_interrupted = facts.input.is_some() && (is_stopped || tried.is_cut_short);
        facts.exact_path = self.wanted.map(|wanted| wanted.path.clone());
        facts.add_to(&mut signal)?;
        signal.output = self.wanted.map(|wanted| wanted.path.to_string_lossy().into_owned());
        signal.size = self.found_output()?.map(|found| found.len());
        signal.trace_id = trace_id;

        let commit = |path: &Path, text: &[u8]| Ok(hold.commit(path, text)?);
        signal::write_with(self.session, self.name, &signal, SystemTime::now(), commit)?;
        if matches!(tried.result, Judged::Succeeded) {
            WRITER.remove(&fresh::mark_path(self.session, self.name))?;
        }
        Ok(())
    }

    /// The output's path from our own directory.
    fn output(&self) -> Option<PathBuf> {
        self.wanted.map(|wanted| self.dir.join(&wanted.path))
    }

    fn found_output(&self) -> Result<Option<fs::Metadata>, Error> {
        Ok(self.output().map_or(Ok(None), |output| probe(&output))?)
    }

    /// Whether the output is as it was at `baseline`.
    fn is_untouched(&self, baseline: Option<&Baseline>) -> Result<bool, Error> {
        baseline.zip(self.output()).map_or(Ok(false), |(was, output)| was.is_unchanged(&output))
    }

    /// What the output is, if there is one before the first attempt.
    fn history(&self, hold: &Hold) -> Result<Stale, Error> {
        let (Some(output), Some(_)) = (self.output(), self.found_output()?) else {
            return Ok(Stale::Earlier);
        };
        if probe(&fresh::mark_path(self.session, self.name))?.is_some() {
            return Ok(Stale::Refused);
        }
        let killed =
            hold.predecessor().map(|it| (it, it.note::<Note>().unwrap_or_default().output));
        let last = current_claim(&Places::proper(self.session), self.name);
        Baseline::history(&output, last.as_ref(), killed)
    }

    /// Runs the command and then the check. The outcome is that of whichever ran last.
    fn attempt(
        &self,
        hold: &mut Hold,
        number: u32,
        mut command: Command,
        baseline: Option<&Baseline>,
        supervision: &mut Supervision<'_>,
    ) -> Result<(Judged, Outcome), Error> {
        let (output, log) = (self.output(), self.session.log(self.name));
        let is_stdout = self.wanted.is_some_and(|wanted| wanted.is_stdout);
        let staged =
            output.as_ref().filter(|_| is_stdout).map(|at| Staged::beside(at, hold)).transpose()?;
        let (cancel, signals_before) = (supervision.cancel.clone(), self.signals_elsewhere()?);

        self.prepare(&mut command, number, self.wanted.map(|wanted| wanted.path.as_path()));
        let mut attempt = Attempt::from(supervision.connect(command, is_stdout)?);
        if let Some((staged, output)) = staged.as_ref().zip(output.as_ref()) {
            attempt = attempt.stdout_into(&staged.file, output);
        }
        let attempt = attempt.timeout(self.policy.timeout).log(&log, format!("attempt {number}"));
        let outcome = hold.run(attempt, &cancel)?;

        if let Some(failure) =
            self.own_failure(&signals_before)?.filter(|_| !outcome.is_cancelled())
        {
            return Ok((failure, outcome));
        }
        if let Some(failure) = failure_of(&outcome, Judged::Failed) {
            return Ok((failure, outcome));
        }
        let made = staged.as_ref().map(|staged| &staged.path).or(output.as_ref());
        if let Some(made) = made
            && let Some(fault) = self.output_fault(made, baseline.filter(|_| !is_stdout))?
        {
            if self.insists_on_output {
                let _ = log.note(&format!("attempt {number} is rejected: its output {fault}"));
            }
            if is_stdout && self.found_output()?.is_some() && !self.is_untouched(baseline)? {
                let why = "its stdout is empty; for a command that writes its output, use --path";
                return Ok((Judged::Failed(why.to_owned()), outcome));
            }
            return Ok((Judged::NoOutput, outcome));
        }
        if let Some(line) = &self.policy.check {
            let mut check = Command::new("sh");
            check.arg("-c").arg(line);
            let seen_as = self.wanted.map(|wanted| match &staged {
                Some(staged) => {
                    wanted.path.with_file_name(staged.path.file_name().unwrap_or_default())
                }
                None => wanted.path.clone(),
            });
            self.prepare(&mut check, number, seen_as.as_deref());
            let check =
                Attempt::from(supervision.connect_check(check)).timeout(self.policy.timeout);
            let checked =
                hold.run(check.log(&log, format!("check of attempt {number}")), &cancel)?;
            let rejected = |cause| Judged::CheckFailed(format!("its check failed: {cause}"));
            if let Some(failure) = failure_of(&checked, rejected) {
                return Ok((failure, checked));
            }
        }
        if let Some((staged, output)) = staged.zip(output) {
            staged.commit(&output, hold)?;
        }
        Ok((Judged::Succeeded, outcome))
    }

    fn prepare(&self, command: &mut Command, number: u32, output: Option<&Path>) {
        if !self.dir.as_os_str().is_empty() {
            command.current_dir(self.dir);
        }
        command
            .env("SIDEWIRE_WORKER", self.name.as_str())
            .env("SIDEWIRE_ATTEMPT", number.to_string());
        match output {
            Some(output) => command.env("SIDEWIRE_OUTPUT", output),
            // We may ourselves be a worker of another swarm.
            None => command.env_remove("SIDEWIRE_OUTPUT"),
        };
    }

    fn output_fault(
        &self,
        output: &Path,
        baseline: Option<&Baseline>,
    ) -> Result<Option<&'static str>, Error> {
        Ok(match probe(output)? {
            None => Some("does not exist"),
            Some(_) if self.is_untouched(baseline)? => Some("was not written"),
            Some(_) if self.policy.allow_empty => None,
            // A plain `run` only reports, and `status` accepts any directory.
            Some(found) if found.is_dir() => {
                let is_empty = || fs::read_dir(output).is_ok_and(|mut list| list.next().is_none());
                (self.insists_on_output && is_empty()).then_some("is empty")
            }
            Some(found) => (found.len() == 0).then_some("is empty"),
        })
    }

    /// The stamps of the worker's signals outside the session's own directory, which are not ours
    /// to set aside.
    fn signals_elsewhere(&self) -> Result<Vec<String>, Error> {
        Ok(stamp::all_before_writing(self.places().files_elsewhere(self.name))?)
    }

    fn own_failure(&self, signals_before: &[String]) -> Result<Option<Judged>, Error> {
        let claim = current_claim(&self.places(), self.name);
        let Some(claim) = claim else { return Ok(None) };
        if claim.verdict == Verdict::Unreadable && claim.place.rank == Rank::Proper {
            let text = Reader::record().text(&claim.file()).unwrap_or_default().unwrap_or_default();
            let why = "its own signal is broken, and speaks of a failure";
            return Ok(signal::quotes_failed_status(&text).then(|| Judged::Failed(why.to_owned())));
        }
        if claim.verdict != Verdict::Failed {
            return Ok(None);
        }
        if claim.place.rank == Rank::Proper {
            return Ok(Some(Judged::SignalledFailure));
        }
        let is_new = stamp::of(&claim.file())?.is_some_and(|now| !signals_before.contains(&now));
        Ok(is_new.then(|| Judged::Failed(claim.error_line())))
    }

    fn places(&self) -> Places {
        if self.searches_session {
            return Places::find(self.session, &mut Vec::new());
        }
        let mut places = Places::proper(self.session);
        places.add(self.name, self.session.dir());
        let output = self.output();
        let beside_output = output.as_deref().and_then(Path::parent);
        if let Some(dir) = beside_output.filter(|dir| dir.starts_with(self.session.dir())) {
            places.add(self.name, &dir.join(SIGNALS_DIR));
        }
        places
    }

    /// Cleans up after a failure, and backs off. Returns whether another attempt is to follow.
    fn prepare_retry(
        &self,
        hold: &mut Hold,
        tried: &mut Tried,
        failures: u32,
        is_rate_limit: bool,
        supervision: &mut Supervision<'_>,
    ) -> bool {
        let is_final = match tried.result {
            Judged::Succeeded => return false,
            Judged::NoOutput if !self.insists_on_output => return false,
            Judged::Cancelled(_) | Judged::CouldNotRun(_) => true,
            _ => false,
        };
        let delay = self.pace.after_failure(failures, is_rate_limit && !is_final);
        hold.end_leftovers();
        if is_final || failures > self.policy.retries {
            return false;
        }
        if !supervision.can_repeat_input() {
            let limit = MAX_REPLAYED_BYTES >> 20;
            let why = format!("not retried: its input is over {limit} MiB; give it as a file");
            tried.warnings.push(Warning(format!("worker {} was {why}", self.name)));
            return false;
        }
        let is_orphaned = || self.launcher.is_some_and(|launcher| launcher.life() == Life::Dead);
        let left = |slept| match delay.saturating_sub(slept).max(self.pace.held_for()) {
            _ if is_orphaned() => Duration::ZERO,
            left => left,
        };
        if !supervision.pause(hold, left) {
            tried.interrupt = supervision.interrupt;
            tried.ending = Ending::Cancelled;
            tried.result = Judged::Cancelled(match &tried.result {
                Judged::Failed(error) | Judged::CheckFailed(error) => {
                    format!("cancelled before its retry, after {error}")
                }
                _ => "cancelled before its retry".to_owned(),
            });
            return false;
        }
        tried.is_cut_short = is_orphaned();
        if let Some(group) = hold.daemon(&supervision.cancel) {
            let why = format!("its last attempt left process group {group} running as a daemon");
            tried.warnings.push(Warning(format!("worker {} was not retried: {why}", self.name)));
            return false;
        }
        !tried.is_cut_short
    }
}

fn failure_of(outcome: &Outcome, failed: impl FnOnce(String) -> Judged) -> Option<Judged> {
    if outcome.is_cancelled() {
        return Some(Judged::Cancelled(outcome.cause()));
    }
    (!outcome.is_success()).then(|| failed(outcome.cause()))
}
