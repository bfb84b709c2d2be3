//! One worker's attempts, from the first to its signal.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use job_slot::Hold;
use state_file::{Name, probe};

use super::note::Note;
use super::output::{Baseline, ExpectedOutput, Staged};
use super::{Launch, Witness};
use crate::claims::{Places, Rank, Verdict, current_claim};
use crate::session::{SIGNALS_DIR, WRITER};
use crate::signal::{self, RunFacts, Stale};
use crate::{Error, Signal, State, stamp};

/// Watches one worker, whose slot the caller holds.
#[derive(Debug)]
pub struct Watch<'a> {
    witness: &'a Witness,
    name: &'a Name,
    expected: Option<ExpectedOutput>,
    trace_id: Option<String>,
    /// The output as it was before the present attempt.
    baseline: Option<Baseline>,
    /// Where the present attempt's stdout goes, if that is to be the output.
    staged: Option<Staged>,
    /// The stamps that its signals outside the swarm's own directory had before that attempt.
    signals_before: Vec<String>,
    finding: Option<Finding>,
}

/// How a worker's last attempt went, by the word of whoever ran it.
#[derive(Clone, Copy, Debug)]
pub enum Testimony<'a> {
    /// It has passed every test.
    Succeeded,
    /// It has failed for good, for this reason.
    Failed(&'a str),
    /// Its `map` was stopped, so that another should run it again.
    Interrupted(&'a str),
}

/// What a signal is to say of its worker's input.
#[derive(Clone, Debug)]
pub struct InputSeen {
    /// Its digest. A resume that finds another runs the worker again.
    pub digest: String,
    /// Whether it changed during the attempt, and there is no telling who changed it.
    pub was_edited: bool,
}

/// Something about the present attempt that decides how its failure is signalled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Finding {
    /// It exited 0, but its output is absent, empty or not its own. That is signalled as a
    /// success, and shows as `invalid`.
    NoOutput,
    /// The command has signalled its failure itself, and that signal stands.
    SignalledFailure,
}

impl Witness {
    /// Begins to watch a worker, which is to make `expected`.
    pub fn watch<'a>(&'a self, name: &'a Name, expected: Option<ExpectedOutput>) -> Watch<'a> {
        Watch {
            witness: self,
            name,
            expected,
            // Read now, as the swarm may be another run's by the time that this worker ends.
            trace_id: self.places.trace().map(|trace| trace.id.clone()),
            baseline: None,
            staged: None,
            signals_before: Vec::new(),
            finding: None,
        }
    }
}

impl Watch<'_> {
    /// Notes how things stand before an attempt, and sets the worker's earlier signals aside.
    ///
    /// # Errors
    ///
    /// If the output or the swarm cannot be used.
    pub fn begin_attempt(&mut self, hold: &mut Hold) -> Result<(), Error> {
        self.staged = None;
        self.finding = None;
        let stale = match &self.baseline {
            None => self.history(hold)?,
            Some(baseline) if self.is_untouched()? => baseline.stale,
            Some(_) => Stale::Leftover,
        };
        self.baseline = self.output().map(|output| Baseline::new(&output, stale)).transpose()?;
        let terms = &self.witness.terms;
        hold.set_note(&Note {
            launcher: terms.launcher.clone(),
            output: self.baseline.clone(),
            has_check: terms.check.is_some(),
        })?;
        self.witness.forget(self.name, hold)?;
        let output_from_stdout = self.output().filter(|_| self.is_stdout());
        self.staged = output_from_stdout.map(|output| Staged::beside(&output, hold)).transpose()?;
        self.signals_before = stamp::all_before_writing(self.places().files_elsewhere(self.name))?;
        Ok(())
    }

    /// The output's path, as the command sees it.
    pub fn output_for_command(&self) -> Option<&Path> {
        self.expected.as_ref().map(|expected| expected.path.as_path())
    }

    /// Where the check finds this attempt's output: in a temporary file, if it comes from stdout.
    pub fn output_for_check(&self) -> Option<PathBuf> {
        let output = self.output_for_command()?;
        let staged = self.staged.as_ref().and_then(|staged| staged.path.file_name());
        Some(staged.map_or_else(|| output.to_owned(), |name| output.with_file_name(name)))
    }

    /// The file that is to take this attempt's stdout, if that is the output.
    pub fn stdout_file(&self) -> Option<&File> {
        self.staged.as_ref().map(|staged| &staged.file)
    }

    /// What the attempt's command has signalled for itself, unless that is a plain success.
    ///
    /// # Errors
    ///
    /// If a signal cannot be looked at.
    pub fn own_failure(&mut self) -> Result<Option<String>, Error> {
        let Some(claim) = current_claim(&self.places(), self.name) else { return Ok(None) };
        if claim.verdict == Verdict::Completed {
            return Ok(None);
        }
        if claim.place.rank == Rank::Proper {
            self.finding = (claim.verdict == Verdict::Failed).then_some(Finding::SignalledFailure);
            return Ok(Some(claim.error_line()));
        }
        let now = stamp::of(&claim.file())?;
        Ok(now.filter(|now| !self.signals_before.contains(now)).map(|_| claim.error_line()))
    }

    /// What is wrong with the output of an attempt that exited 0, if anything.
    ///
    /// # Errors
    ///
    /// If the output cannot be looked at.
    pub fn output_fault(&mut self) -> Result<Option<String>, Error> {
        let Some(output) = self.output() else { return Ok(None) };
        let made = self.staged.as_ref().map_or(&output, |staged| &staged.path);
        let fault = match probe(made)? {
            None => "does not exist",
            Some(_) if !self.is_stdout() && self.is_untouched()? && !self.may_be_untouched() => {
                "was not written"
            }
            Some(_) if self.witness.terms.allow_empty => return Ok(None),
            // A plain `run` only reports, and `status` accepts any directory.
            Some(found) if found.is_dir() && self.insists_on_output() && is_empty(made) => {
                "is empty"
            }
            Some(found) if !found.is_dir() && found.len() == 0 => "is empty",
            Some(_) => return Ok(None),
        };
        if self.is_stdout() && probe(&output)?.is_some() && !self.is_untouched()? {
            let why = "its stdout is empty; for a command that writes its output, use --path";
            return Ok(Some(why.to_owned()));
        }
        self.finding = Some(Finding::NoOutput);
        Ok(Some(format!("its output {fault}")))
    }

    /// Whether an attempt that exits 0 without making its output is a failure, to be retried.
    pub fn insists_on_output(&self) -> bool {
        let terms = &self.witness.terms;
        terms.launch == Launch::InMap || terms.check.is_some() || self.is_stdout()
    }

    /// Puts the output in place if it came from stdout, and writes the worker's signal.
    /// `input` is asked in between, for what `map` gave the worker.
    ///
    /// # Errors
    ///
    /// If the slot was lost, or the swarm cannot be written.
    pub fn signal(
        mut self,
        hold: &Hold,
        testimony: Testimony<'_>,
        input: impl FnOnce() -> Option<InputSeen>,
    ) -> Result<State, Error> {
        let staged = self.staged.take().zip(self.output());
        if let (Testimony::Succeeded, Some((staged, output))) = (testimony, staged) {
            staged.commit(&output, hold)?;
        }
        let input = input();
        let is_untouched = self.is_untouched()?;
        let mut stale = self.baseline.as_ref().filter(|_| is_untouched).map(|it| it.stale);
        let (state, mut signal) = match (testimony, self.finding) {
            (Testimony::Succeeded, _) => {
                // If it is untouched, that was allowed.
                stale = None;
                (State::Done, Signal::default())
            }
            (Testimony::Failed(_), Some(Finding::SignalledFailure)) => {
                hold.confirm()?;
                return Ok(State::Failed);
            }
            (Testimony::Failed(_), Some(Finding::NoOutput)) => {
                // Whatever is at the path, now or later, was not accepted and was never checked.
                if self.insists_on_output() && stale != Some(Stale::Leftover) {
                    stale = Some(Stale::Refused);
                }
                (State::Invalid, Signal::default())
            }
            (Testimony::Failed(error) | Testimony::Interrupted(error), _) => {
                (State::Failed, Signal::failure(error))
            }
        };
        let facts = RunFacts {
            dir: Some(self.witness.dir_from_session().clone()),
            exact_path: self.output_for_command().map(Path::to_owned),
            stale,
            allows_empty: self.witness.terms.allow_empty,
            command: self.witness.terms.command.clone(),
            check: self.witness.check_digest(),
            is_interrupted: input.is_some() && matches!(testimony, Testimony::Interrupted(_)),
            input_was_edited: input.as_ref().is_some_and(|input| input.was_edited),
            input: input.map(|input| input.digest),
        };
        facts.add_to(&mut signal)?;
        signal.output = self.output_for_command().map(|path| path.to_string_lossy().into_owned());
        signal.size = self.found_output()?.map(|found| found.len());
        signal.trace_id = self.trace_id;

        let session = self.witness.session();
        let commit = |path: &Path, text: &[u8]| Ok(hold.commit(path, text)?);
        signal::write_with(session, self.name, &signal, SystemTime::now(), commit)?;
        if state == State::Done {
            WRITER.remove(&session.fresh_mark(self.name))?;
        }
        Ok(state)
    }

    /// What a failed attempt has left may be half of the work, so only a check can pass that.
    fn may_be_untouched(&self) -> bool {
        let terms = &self.witness.terms;
        let is_leftover = self.baseline.as_ref().is_some_and(|it| it.stale == Stale::Leftover);
        terms.allow_unchanged && (!is_leftover || terms.check.is_some())
    }

    fn is_stdout(&self) -> bool {
        self.expected.as_ref().is_some_and(|expected| expected.is_stdout)
    }

    /// The output's path from our own directory.
    fn output(&self) -> Option<PathBuf> {
        Some(self.witness.session().working_dir.join(self.output_for_command()?))
    }

    fn found_output(&self) -> Result<Option<fs::Metadata>, Error> {
        Ok(self.output().map_or(Ok(None), |output| probe(&output))?)
    }

    /// Whether the output is as it was before the present attempt.
    fn is_untouched(&self) -> Result<bool, Error> {
        let before = self.baseline.as_ref().zip(self.output());
        before.map_or(Ok(false), |(baseline, output)| baseline.is_unchanged(&output))
    }

    /// What the output is, if there is one before the first attempt.
    fn history(&self, hold: &Hold) -> Result<Stale, Error> {
        let (Some(output), Some(_)) = (self.output(), self.found_output()?) else {
            return Ok(Stale::Earlier);
        };
        if probe(&self.witness.session().fresh_mark(self.name))?.is_some() {
            return Ok(Stale::Refused);
        }
        let killed =
            hold.predecessor().map(|it| (it, it.note::<Note>().unwrap_or_default().output));
        let last = current_claim(&self.witness.places, self.name);
        Baseline::history(&output, last.as_ref(), killed)
    }

    /// Where the command may have put a signal of its own.
    fn places(&self) -> Places {
        let session = self.witness.session();
        if self.witness.terms.launch == Launch::Alone {
            return Places::find(session, &mut Vec::new());
        }
        let mut places = Places::proper(session);
        places.add(self.name, session.dir());
        let output = self.output();
        let beside_output = output.as_deref().and_then(Path::parent);
        if let Some(dir) = beside_output.filter(|dir| dir.starts_with(session.dir())) {
            places.add(self.name, &dir.join(SIGNALS_DIR));
        }
        places
    }
}

fn is_empty(dir: &Path) -> bool {
    fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_none())
}
