//! Where an attempt works: in its slot's worktree if the job lands, and otherwise where the run is.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use landing::{Landing, Recovered, StartFrom, Started, Work, Worktree};
use until::Until;

use crate::attempt::Attempt;
use crate::run_state::RunState;
use crate::{Setback, submit};

/// How long what a command has left in the background may go on writing, before it is ended.
const BACKGROUND_PATIENCE: Duration = Duration::from_secs(5);

pub(crate) enum Workplace<'a> {
    InPlace,
    Landing { landing: &'a Landing, worktree: &'a mut Worktree },
}

impl<'a> Workplace<'a> {
    pub(crate) fn new(run: &'a RunState<'_>, worktree: Option<&'a mut Worktree>) -> Self {
        match run.landing.as_ref().zip(worktree) {
            Some((landing, worktree)) => Self::Landing { landing, worktree },
            None => Self::InPlace,
        }
    }

    pub(crate) fn worktree(&self) -> Option<&Worktree> {
        match self {
            Self::InPlace => None,
            Self::Landing { worktree, .. } => Some(worktree),
        }
    }

    /// Where the job's command runs.
    pub(crate) fn working_dir(&self, attempt: &Attempt<'_>) -> PathBuf {
        self.worktree().map_or_else(|| attempt.run.runner.dir.clone(), Worktree::working_dir)
    }

    /// Returns the job's result, if an earlier process had finished its work.
    pub(crate) fn land_what_a_killed_worker_finished(
        &mut self,
        attempt: &mut Attempt<'_>,
    ) -> Result<Option<String>, Setback> {
        let Self::Landing { landing, worktree } = self else { return Ok(None) };
        if !attempt.past.has_finished_work() {
            return Ok(None);
        }
        let until = Until::forever().or_cancelled(attempt.run.cancel);
        let result = attempt.record.result.clone().unwrap_or_default();
        let recovered = match landing.recover(&attempt.facts.commit.job, &until) {
            Err(_) if until.is_cancelled() => return Err(Setback::Stopped("cancelled".to_owned())),
            recovered => recovered?,
        };
        match recovered {
            None => return Ok(None),
            Some(Recovered::Landed(landed)) => {
                attempt.record.check = attempt.past.attempts.last().and_then(|it| it.check.clone());
                submit::record_landed(attempt, &landed);
            }
            Some(Recovered::Finished(work)) => {
                if let Some(flaw) = &work.flaw {
                    return Err(Setback::Failed(format!("it {flaw}")));
                }
                record_work(attempt, &work);
                submit::land(attempt, landing, worktree, &work)?;
            }
        }
        Ok(Some(result))
    }

    /// Readies the place for the command. Returns what is in the worktree, if there is one.
    pub(crate) fn prepare(
        &mut self,
        attempt: &mut Attempt<'_>,
    ) -> Result<Option<Started>, Setback> {
        let run = attempt.run;
        attempt.record.result = None;
        let Self::Landing { landing, worktree } = self else {
            attempt.set_up(None, run.cancel).map_err(halt_for_setup)?;
            return Ok(None);
        };
        // An agent goes on from its own work. A command would do its work twice.
        let goes_on = run.runner.client.is_some() && attempt.past.since_done().next().is_some();
        let from = if goes_on { StartFrom::SavedWork } else { StartFrom::Tip };
        let started = landing.start(
            worktree,
            &attempt.facts.commit.job,
            from,
            &attempt.invocation.needed_commits,
        )?;
        attempt.record.base = Some(started.base.clone());
        match attempt.set_up(Some(worktree), run.cancel) {
            Ok(()) if run.runner.setup.is_some() => worktree.note_setup()?,
            Ok(()) => {}
            // Its own work may be what broke the set-up, and then it is the one to mend that.
            Err(Setback::Failed(_)) if started.restored.is_some() => {}
            Err(setback) => return Err(halt_for_setup(setback)),
        }
        Ok(Some(started))
    }

    /// The job's program and arguments.
    pub(crate) fn command_of(&self, attempt: &Attempt<'_>) -> Result<Vec<OsString>, Setback> {
        let mut placeholders = attempt.facts.placeholders.clone();
        for (_, value) in &mut placeholders {
            *value = attempt.input_in(self.worktree(), value);
        }
        let mut words = attempt.run.runner.command.fill(&placeholders).map_err(Setback::GaveUp)?;
        // A program such as `./job.sh` that is not committed is only in the user's checkout.
        if let Some((program, worktree)) = words.first_mut().zip(self.worktree())
            && program.as_encoded_bytes().contains(&b'/')
            && !worktree.working_dir().join(&program).exists()
        {
            *program = std::path::absolute(attempt.run.runner.dir.join(&program))?.into();
        }
        Ok(words)
    }

    /// Saves the worktree as it is once the command, and all that it started, have ended.
    pub(crate) fn save_work(&mut self, attempt: &mut Attempt<'_>) -> Result<Option<Work>, Setback> {
        let Self::Landing { landing, worktree } = self else { return Ok(None) };
        let patience = Until::after(BACKGROUND_PATIENCE).or_cancelled(attempt.run.cancel);
        let has_daemon = attempt.hold.end_leftovers_after(&patience);
        let work = landing.save(worktree)?;
        if has_daemon {
            // It may serve others, so it is not ended. But it must not write into a check or a job.
            **worktree = landing.worktree()?;
        }
        record_work(attempt, &work);
        Ok(Some(work))
    }

    /// Runs the check. If the job lands, that is on the very commit that then goes on the branch.
    pub(crate) fn check_and_land(
        &mut self,
        attempt: &mut Attempt<'_>,
        work: Option<&Work>,
        result: &str,
    ) -> Result<(), Setback> {
        if let (Self::Landing { landing, worktree }, Some(work)) = (self, work) {
            attempt.record.result = Some(result.to_owned());
            attempt.store_record();
            return submit::land(attempt, landing, worktree, work);
        }
        attempt.check(None, attempt.run.cancel)?;
        if attempt.job.is_still_ours() { Ok(()) } else { Err(Setback::claim_lost()) }
    }
}

fn record_work(attempt: &mut Attempt<'_>, work: &Work) {
    attempt.record.base = Some(work.base.clone());
    attempt.record.saved = (work.commit != work.base).then(|| work.commit.clone());
    attempt.record.files = submit::names_of(&work.files);
}

/// A set-up that fails would fail for every job, so it halts the run.
fn halt_for_setup(setback: Setback) -> Setback {
    match setback {
        Setback::Failed(reason) => Setback::Halted(reason.replacen("its set-up", "--setup", 1)),
        other => other,
    }
}
