//! One attempt in progress: its record, and the processes that it runs under the job's slot.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use child_run::{Ending, Event, Run};
use job_history::{AttemptOutcome, AttemptRecord, CheckRun, Past, Phase};
use job_slot::Hold;
use landing::Worktree;
use until::Cancel;

use crate::feedback::FeedbackFile;
use crate::output::{REASON_BYTES, RECORD_BYTES, Tail};
use crate::run_state::RunState;
use crate::watchdog::{self, Watchdog};
use crate::{Invocation, Job, JobFacts, Output, Setback, StdoutFile};

/// How long a background process, such as `tee`, may go on printing after the command has exited.
const LINGER: Duration = Duration::from_secs(1);

pub(crate) struct Attempt<'a> {
    pub(crate) run: &'a RunState<'a>,
    pub(crate) job: &'a mut dyn Job,
    pub(crate) hold: &'a mut Hold,
    pub(crate) facts: &'a JobFacts,
    /// The attempts before this one.
    pub(crate) past: &'a Past,
    pub(crate) record: AttemptRecord,
    pub(crate) invocation: Invocation,
    feedback: Option<FeedbackFile>,
}

/// Prepares `command` to be [followed](Attempt::follow), with both its streams read by us.
pub(crate) fn piped<'a>(mut command: Command) -> Run<'a> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    Run::new(command).linger(LINGER)
}

impl<'a> Attempt<'a> {
    pub(crate) fn new(
        run: &'a RunState<'a>,
        job: &'a mut dyn Job,
        hold: &'a mut Hold,
        facts: &'a JobFacts,
        past: &'a Past,
        mut record: AttemptRecord,
    ) -> Self {
        // Finished work stays on record until an attempt has decided about it.
        let finished = past.attempts.last().filter(|_| past.has_finished_work());
        record.result = finished.and_then(|last| last.result.clone());
        Self {
            run,
            job,
            hold,
            facts,
            past,
            record,
            invocation: Invocation::default(),
            feedback: None,
        }
    }

    /// Asks the job how it is to be run, and adds the variables that every job gets.
    pub(crate) fn prepare(&mut self) -> Result<(), Setback> {
        self.run.require_dir()?;
        self.invocation = self.job.prepare(self.hold)?;
        let feedback = self.feedback.insert(FeedbackFile::write(&self.facts.history, self.past)?);
        self.invocation.env.extend([
            ("SIDEWIRE_ATTEMPT", Some(self.record.number.to_string().into())),
            ("SIDEWIRE_SLOT", Some(self.record.slot.to_string().into())),
            ("SIDEWIRE_FEEDBACK", Some(feedback.path().into())),
        ]);
        Ok(())
    }

    /// A command with the job's variables, in `worktree` or else where the run is.
    pub(crate) fn command(&self, words: &[OsString], worktree: Option<&Worktree>) -> Command {
        let mut command = Command::new(words.first().cloned().unwrap_or_default());
        command.args(words.iter().skip(1));
        if let Some(worktree) = worktree {
            worktree.enter(&mut command);
        } else if !self.run.runner.dir.as_os_str().is_empty() {
            command.current_dir(&self.run.runner.dir);
        }
        set_variables(&mut command, &self.invocation.env);
        let input = self.invocation.input.iter();
        command.envs(input.map(|input| ("SIDEWIRE_INPUT", self.input_in(worktree, input))));
        command
    }

    /// An input as a command in `worktree` must be given it. A path in the repository means the
    /// worktree's copy, and one that leads out of it means the very file.
    pub(crate) fn input_in(&self, worktree: Option<&Worktree>, input: &OsStr) -> OsString {
        let path = Path::new(input);
        let moved = || {
            // Any other path leads to the worktree's copy as it is.
            let may_lead_outside = path.is_absolute() || path.iter().any(|part| part == "..");
            let worktree = worktree.filter(|_| may_lead_outside)?;
            let original = std::path::absolute(self.run.runner.dir.join(path)).ok()?;
            worktree.copy_of(path).or(original.exists().then_some(original))
        };
        moved().map_or_else(|| input.to_owned(), OsString::from)
    }

    /// Runs the set-up, if there is one. If that fails, so does the attempt.
    pub(crate) fn set_up(
        &mut self,
        worktree: Option<&Worktree>,
        cancel: &Cancel,
    ) -> Result<(), Setback> {
        let Some(line) = &self.run.runner.setup else { return Ok(()) };
        let sh = self.command(&["sh".into(), "-c".into(), line.clone()], worktree);
        let output = self.run_step("set-up", sh, cancel)?;
        require_success(&output, "its set-up failed")
    }

    /// Runs the check, if there is one.
    pub(crate) fn check(
        &mut self,
        worktree: Option<&Worktree>,
        cancel: &Cancel,
    ) -> Result<(), Setback> {
        let Some(line) = &self.run.runner.check else { return Ok(()) };
        self.record.enter(Phase::Checking);
        let mut sh = self.command(&["sh".into(), "-c".into(), line.clone()], worktree);
        set_variables(&mut sh, &self.invocation.check_env);
        let output = self.run_step("check", sh, cancel)?;
        if output.ending != Ending::Cancelled {
            let passed = output.ending.is_success();
            self.record.check =
                Some(CheckRun { passed, output: output.excerpt_of_both(RECORD_BYTES) });
        }
        require_success(&output, "its check failed")
    }

    /// Runs a `step` other than the job's own command. It has no input, and is only logged.
    pub(crate) fn run_step(
        &mut self,
        step: &str,
        command: Command,
        cancel: &Cancel,
    ) -> Result<Output, Setback> {
        let title = format!("{step} of attempt {}", self.record.number);
        let process = piped(command).stdin(Stdio::null());
        self.follow(&title, process, cancel, None, |_, _| ControlFlow::Continue(()))
    }

    /// Runs a process in a group of its own, logs it under `title`, and waits for its end. It is
    /// stopped by `cancel`, if the job is no longer ours, or if `observe` breaks.
    pub(crate) fn follow(
        &mut self,
        title: &str,
        mut process: Run<'_>,
        cancel: &Cancel,
        stdout_file: Option<&StdoutFile>,
        mut observe: impl FnMut(Event<'_>, &mut Self) -> ControlFlow<()>,
    ) -> Result<Output, Setback> {
        if let Some(limit) = self.run.runner.time_limit() {
            process = process.time_limit(limit);
        }
        if stdout_file.is_some() {
            process = process.wait_for_stdout_after_success();
        }
        let inherited = self.hold.descriptor_to_inherit()?;
        let running = process.cancel_on(cancel).inherit(inherited.as_fd()).start()?;
        let id = running.id();
        let start_watchdog = || Watchdog::start(watchdog::STEP, move || job_slot::kill_group(id));
        let watchdog = self.hold.is_on_shared_mount().then(start_watchdog).flatten();
        self.hold.command_started(id)?;

        let mut section = self.facts.log.section(title);
        let mut stdout = Tail::default();
        let mut stderr = Tail::default();
        let mut stored = Ok(());
        let finished = running.finish_with(|event| {
            match event {
                Event::Stdout(bytes) => {
                    section.write(bytes);
                    stdout.push(bytes);
                    if let Some(stdout_file) = stdout_file.filter(|_| stored.is_ok()) {
                        stored = write_stdout(stdout_file, bytes);
                    }
                }
                Event::Stderr(bytes) => {
                    section.write(bytes);
                    stderr.push(bytes);
                }
                Event::Stopping => self.hold.command_stopping(),
                Event::Tick => {
                    watchdog.iter().for_each(Watchdog::reassure);
                    if !self.is_still_ours() {
                        return ControlFlow::Break(());
                    }
                }
            }
            if stored.is_err() { ControlFlow::Break(()) } else { observe(event, self) }
        });
        let was_cut_off = watchdog.is_some_and(Watchdog::dismiss);
        self.hold.command_ended();

        let ending = finished?.ending;
        if !(section.is_empty() && ending.is_success())
            && let Err(problem) = section.close(&ending.to_string())
        {
            self.run.warn(problem);
        }
        stored?;
        if was_cut_off {
            return Err(Setback::Failed("the shared file system stopped answering".to_owned()));
        }
        Ok(Output { ending, stdout: stdout.text(), stderr: stderr.text() })
    }

    pub(crate) fn is_still_ours(&mut self) -> bool {
        !self.hold.should_stop() && self.job.is_still_ours()
    }

    /// Stores the record as it stands, so that a kill does not lose it. A record that cannot be
    /// stored fails no job.
    pub(crate) fn store_record(&self) {
        self.facts.history.append(&self.record).unwrap_or_else(|problem| self.run.warn(problem));
    }

    /// Completes the record, stores it and returns it.
    pub(crate) fn end(mut self, setback: Option<&Setback>) -> AttemptRecord {
        let outcome = setback.map_or(AttemptOutcome::Done, Setback::outcome);
        self.record.end(outcome);
        self.record.reason = setback.map(|setback| setback.reason().to_owned());
        if !matches!(
            outcome,
            AttemptOutcome::Done | AttemptOutcome::Halted | AttemptOutcome::Stopped
        ) {
            self.record.result = None;
        }
        self.store_record();
        let _ = self.hold.set_concern(None);
        self.record
    }
}

pub(crate) fn write_stdout(stdout: &StdoutFile, bytes: &[u8]) -> Result<(), state_file::Error> {
    (&stdout.file).write_all(bytes).map_err(|e| state_file::Error::io("write", &stdout.path, e))
}

/// The reason for a failure starts with `what_failed`, and has the end of both streams.
pub(crate) fn require_success(output: &Output, what_failed: &str) -> Result<(), Setback> {
    let reason = output.explained_by(&output.excerpt_of_both(REASON_BYTES));
    match output.ending {
        Ending::Exited(0) => Ok(()),
        Ending::Cancelled => Err(Setback::Stopped(reason)),
        _ => Err(Setback::Failed(format!("{what_failed}: {reason}"))),
    }
}

pub(crate) fn set_variables(command: &mut Command, variables: &[(&str, Option<OsString>)]) {
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}
