//! Running one process for a job: its command, or its check.

use std::io::Write;
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::process::{Command, Stdio};
use std::time::Duration;

use child_run::{Event, Run};
use job_history::Log;
use job_slot::Hold;

use crate::output::Tail;
use crate::run_state::RunState;
use crate::watchdog::{self, Watchdog};
use crate::{Output, Setback, StdoutFile};

/// How long a background process, such as `tee`, may go on printing after the command has exited.
const LINGER: Duration = Duration::from_secs(1);

/// Runs the processes of one job, one at a time, under its slot.
pub(crate) struct Processes<'a> {
    pub(crate) run: &'a RunState<'a>,
    pub(crate) hold: &'a mut Hold,
    pub(crate) log: &'a Log,
    pub(crate) is_still_ours: &'a dyn Fn() -> bool,
}

/// Prepares `command` to be [followed](Processes::follow). It has no input, and nothing of it is shown.
pub(crate) fn piped<'a>(mut command: Command) -> Run<'a> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    Run::new(command).linger(LINGER)
}

impl Processes<'_> {
    /// Runs a line for `sh`, such as the check.
    pub(crate) fn shell(&mut self, title: &str, sh: Command) -> Result<Output, Setback> {
        self.follow(title, piped(sh).stdin(Stdio::null()), None, |_, _| ControlFlow::Continue(()))
    }

    /// Runs a process in a group of its own, logs it under `title`, and waits for its end. It is
    /// stopped if the run is cancelled, if the job is no longer ours, or if `observe` breaks.
    pub(crate) fn follow(
        &mut self,
        title: &str,
        mut process: Run<'_>,
        stdout_file: Option<&StdoutFile>,
        mut observe: impl FnMut(Event<'_>, &mut Hold) -> ControlFlow<()>,
    ) -> Result<Output, Setback> {
        if let Some(limit) = self.run.runner.timeout {
            process = process.time_limit(limit);
        }
        if stdout_file.is_some() {
            process = process.wait_for_stdout_after_success();
        }
        let inherited = self.hold.descriptor_to_inherit()?;
        let running = process.cancel_on(self.run.cancel).inherit(inherited.as_fd()).start()?;
        let id = running.id();
        let start_watchdog = || Watchdog::start(watchdog::STEP, move || job_slot::kill_group(id));
        let watchdog = self.hold.is_on_shared_mount().then(start_watchdog).flatten();
        self.hold.command_started(id)?;

        let mut section = self.log.section(title);
        let mut stdout = Tail::default();
        let mut stderr = Tail::default();
        let mut stored = Ok(());
        let finished = running.finish_with(|event| {
            match event {
                Event::Stdout(bytes) => {
                    section.write(bytes);
                    stdout.push(bytes);
                    if let Some(StdoutFile { file, path }) = stdout_file.filter(|_| stored.is_ok())
                    {
                        stored = (&*file).write_all(bytes).map_err(|cause| (path, cause));
                    }
                }
                Event::Stderr(bytes) => {
                    section.write(bytes);
                    stderr.push(bytes);
                }
                Event::Stopping => self.hold.command_stopping(),
                Event::Tick => {
                    watchdog.iter().for_each(Watchdog::reassure);
                    if self.hold.should_stop() || !(self.is_still_ours)() {
                        return ControlFlow::Break(());
                    }
                }
            }
            if stored.is_err() { ControlFlow::Break(()) } else { observe(event, self.hold) }
        });
        let was_cut_off = watchdog.is_some_and(Watchdog::dismiss);
        self.hold.command_ended();

        let ending = finished?.ending;
        if !(section.is_empty() && ending.is_success())
            && let Err(problem) = section.close(&ending.to_string())
        {
            self.run.warn(problem);
        }
        stored.map_err(|(path, cause)| state_file::Error::io("write", path, cause))?;
        if was_cut_off {
            return Err(Setback::Failed("the shared file system stopped answering".to_owned()));
        }
        Ok(Output { ending, stdout: stdout.text(), stderr: stderr.text() })
    }
}
