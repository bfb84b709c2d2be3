//! The one loop: a job's attempts, from the first to the last.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use child_run::Ending;
use job_history::{AttemptOutcome, AttemptRecord, CheckRun, Past, Phase};
use job_slot::Hold;

use crate::command::{Processes, piped};
use crate::feedback::FeedbackFile;
use crate::output::result_of;
use crate::run_state::{RunState, random_id};
use crate::streams::{MAX_REPLAYED_BYTES, Streams};
use crate::{Halt, Invocation, Job, JobEnd, JobFacts, Output, Retry, Setback, cause};

/// How often a pause looks whether the job is still to be run.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// How much of the end of each stream goes into a reason, and into a record.
const REASON_BYTES: usize = 1900;
const RECORD_BYTES: usize = 8 << 10;

/// One job in the hands of one slot.
pub(crate) struct Attempts<'a, J> {
    run: &'a RunState<'a>,
    slot: usize,
    job: &'a mut J,
    hold: &'a mut Hold,
    facts: JobFacts,
    streams: Streams,
    failed_attempts: u32,
    past: Past,
    /// That of the present attempt.
    record: AttemptRecord,
    /// Whether the present attempt's own command has met a rate limit.
    is_rate_limited: bool,
}

impl<'a, J: Job> Attempts<'a, J> {
    pub(crate) fn new(
        run: &'a RunState<'a>,
        slot: usize,
        job: &'a mut J,
        hold: &'a mut Hold,
    ) -> Self {
        let facts = job.facts();
        let past = facts.history.read().map_err(|problem| run.warn(problem)).unwrap_or_default();
        Self {
            run,
            slot,
            job,
            hold,
            streams: Streams::new(run.runner),
            failed_attempts: facts.failed_attempts,
            facts,
            past,
            record: AttemptRecord::default(),
            is_rate_limited: false,
        }
    }

    /// Makes attempts until one is done, or there is to be no other.
    pub(crate) fn run_to_end(mut self) -> JobEnd {
        loop {
            self.begin_record();
            let outcome = self.attempt();
            self.end_record(outcome.as_ref().err());

            let setback = match outcome {
                Ok(result) => return JobEnd::Done { result },
                Err(setback) => setback,
            };
            self.hold.end_leftovers();
            let next = match setback {
                Setback::Failed(reason) => self.count_failure_and_back_off(reason),
                Setback::GaveUp(reason) => ControlFlow::Break(JobEnd::Failed(reason)),
                Setback::Halted(reason) => ControlFlow::Break(self.halt(Halt(reason))),
                Setback::Stopped(reason) => ControlFlow::Break(JobEnd::Stopped(reason)),
            };
            if let ControlFlow::Break(end) = next {
                return end;
            }
        }
    }

    /// One attempt. Returns the job's result.
    fn attempt(&mut self) -> Result<String, Setback> {
        let (invocation, _feedback) = self.prepare()?;
        let output = self.run_command(&invocation)?;
        self.judge(&output)?;
        self.check(&invocation)?;
        self.require_still_ours()?;
        Ok(result_of(&output.stdout))
    }

    fn prepare(&mut self) -> Result<(Invocation, FeedbackFile), Setback> {
        self.require_dir()?;
        let mut invocation = self.job.prepare(self.hold)?;
        let feedback = FeedbackFile::write(&self.facts.history, &self.past)?;
        invocation.env.extend([
            ("SIDEWIRE_ATTEMPT", Some(self.record.number.to_string().into())),
            ("SIDEWIRE_SLOT", Some(self.slot.to_string().into())),
            ("SIDEWIRE_FEEDBACK", Some(feedback.path().into())),
        ]);
        Ok((invocation, feedback))
    }

    fn run_command(&mut self, invocation: &Invocation) -> Result<Output, Setback> {
        let template = &self.run.runner.command;
        let words = template.fill(&self.facts.placeholders).map_err(Setback::GaveUp)?;
        let command = piped(self.command(&words, invocation));
        let scratch_dir = self.facts.history.path().parent().unwrap_or(Path::new("."));
        let command = self.streams.connect(command, invocation, scratch_dir)?;

        let title = format!("attempt {}", self.record.number);
        let mut processes = Processes {
            run: self.run,
            hold: self.hold,
            log: &self.facts.log,
            is_still_ours: &|| self.job.is_still_ours(),
        };
        let stdout = invocation.stdout.as_ref();
        match processes.follow(&title, command, stdout, |_, _| ControlFlow::Continue(())) {
            // Where each job names its own program, one that cannot be run is that job's fault.
            Err(Setback::Halted(reason)) if words.first() != template.words().first() => {
                Err(Setback::GaveUp(reason))
            }
            ran => ran,
        }
    }

    /// Decides whether the command has succeeded. Its exit status is only one of the signs.
    fn judge(&mut self, output: &Output) -> Result<(), Setback> {
        let chose_to_exit = matches!(output.ending, Ending::Exited(_));
        let words = cause::find(&output.stdout, &output.stderr, chose_to_exit).unwrap_or_default();
        if output.ending == Ending::Cancelled {
            return Err(Setback::Stopped(output.explained_by(&words)));
        }
        self.require_dir()?;
        self.job.own_failure(output)?;
        if !output.ending.is_success() {
            self.record.output = Some(output.end_of_both(RECORD_BYTES));
            self.is_rate_limited = cause::is_rate_limit(&words);
            return Err(Setback::Failed(output.explained_by(&words)));
        }
        self.job.verify().inspect_err(|rejection| {
            let note =
                format!("attempt {} is rejected: {}", self.record.number, rejection.reason());
            self.facts.log.note(&note).unwrap_or_else(|problem| self.run.warn(problem));
        })
    }

    fn check(&mut self, invocation: &Invocation) -> Result<(), Setback> {
        let Some(line) = &self.run.runner.check else { return Ok(()) };
        self.record.enter(Phase::Checking);
        let mut sh = self.command(&["sh".into(), "-c".into(), line.clone()], invocation);
        set_variables(&mut sh, &invocation.check_env);

        let title = format!("check of attempt {}", self.record.number);
        let mut processes = Processes {
            run: self.run,
            hold: self.hold,
            log: &self.facts.log,
            is_still_ours: &|| self.job.is_still_ours(),
        };
        let output = processes.shell(&title, sh)?;
        let reason = output.explained_by(&output.end_of_both(REASON_BYTES));
        if output.ending == Ending::Cancelled {
            return Err(Setback::Stopped(reason));
        }
        let passed = output.ending.is_success();
        self.record.check = Some(CheckRun { passed, output: output.end_of_both(RECORD_BYTES) });
        if passed { Ok(()) } else { Err(Setback::Failed(format!("its check failed: {reason}"))) }
    }

    /// Continues if another attempt is to be made now.
    fn count_failure_and_back_off(&mut self, reason: String) -> ControlFlow<JobEnd> {
        self.failed_attempts = self.failed_attempts.saturating_add(1);
        let failed_attempts = self.failed_attempts;
        let delay = self.run.pace.after_failure(failed_attempts, self.is_rate_limited);
        if failed_attempts >= self.run.runner.attempts {
            return ControlFlow::Break(JobEnd::Failed(reason));
        }
        if !self.streams.can_repeat() {
            let limit = MAX_REPLAYED_BYTES >> 20;
            let why = format!("its input is over {limit} MiB; give it as a file");
            return ControlFlow::Break(self.fail_without_retry(reason, &why));
        }
        if let Err(halt) = self.job.will_retry(&Retry { failed_attempts, reason: &reason, delay }) {
            return ControlFlow::Break(self.halt(halt));
        }
        if !self.pause(delay) {
            let reason = format!("cancelled before its retry, after {reason}");
            return ControlFlow::Break(JobEnd::Stopped(reason));
        }
        if let Some(group) = self.hold.wait_for_leftover_daemon(&self.run.until_closed()) {
            let why = format!("its last attempt left process group {group} running as a daemon");
            return ControlFlow::Break(self.fail_without_retry(reason, &why));
        }
        ControlFlow::Continue(())
    }

    /// Sleeps for `delay`, and for as long as a limit holds back all starts. Returns whether the
    /// job is still to be run.
    fn pause(&mut self, delay: Duration) -> bool {
        let started = Instant::now();
        while self.run.may_start() && !self.hold.should_stop() && self.job.is_still_ours() {
            let left = delay.saturating_sub(started.elapsed()).max(self.run.pace.held_for());
            if left.is_zero() {
                return true;
            }
            let _ = self.run.until_closed().sleep(left.min(LOOK_EVERY));
        }
        false
    }

    fn fail_without_retry(&self, reason: String, why: &str) -> JobEnd {
        self.run.warn(format_args!("{} was not retried: {why}", self.facts.name));
        JobEnd::Failed(reason)
    }

    fn halt(&self, halt: Halt) -> JobEnd {
        self.run.halt(halt.clone());
        JobEnd::Halted(halt.0)
    }

    fn require_still_ours(&self) -> Result<(), Setback> {
        let lost = || Setback::Stopped("it was taken from its worker".to_owned());
        self.job.is_still_ours().then_some(()).ok_or_else(lost)
    }

    /// In a directory that was removed, such as a worktree, every job would fail.
    fn require_dir(&self) -> Result<(), Setback> {
        let dir = &self.run.runner.dir;
        let is_there = match dir.as_os_str().is_empty() {
            true => std::env::current_dir().is_ok(),
            false => dir.is_dir(),
        };
        let gone = "the working directory has gone; start again from one that exists";
        if is_there { Ok(()) } else { Err(Setback::Halted(gone.to_owned())) }
    }

    fn command(&self, words: &[OsString], invocation: &Invocation) -> Command {
        let mut command = Command::new(words.first().cloned().unwrap_or_default());
        command.args(words.iter().skip(1));
        if !self.run.runner.dir.as_os_str().is_empty() {
            command.current_dir(&self.run.runner.dir);
        }
        set_variables(&mut command, &invocation.env);
        command
    }

    fn begin_record(&mut self) {
        self.is_rate_limited = false;
        self.record = AttemptRecord {
            id: random_id(),
            run: self.run.id.clone(),
            slot: self.slot,
            number: self.failed_attempts.saturating_add(1),
            ..AttemptRecord::default()
        };
        self.record.enter(Phase::Running);
    }

    /// A record that cannot be stored fails no job.
    fn end_record(&mut self, setback: Option<&Setback>) {
        self.record.end(setback.map_or(AttemptOutcome::Done, Setback::outcome));
        self.record.reason = setback.map(|setback| setback.reason().to_owned());
        if let Err(problem) = self.facts.history.append(&self.record) {
            self.run.warn(problem);
        }
        self.past.add(std::mem::take(&mut self.record));
    }
}

fn set_variables(command: &mut Command, variables: &[(&str, Option<OsString>)]) {
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}
