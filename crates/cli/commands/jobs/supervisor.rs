//! `map` and `task work` are two processes each, so that killing one loses no finished work.
//!
//! Only a command's parent can learn its exit status. If the user's process were that and were killed, an
//! agent that went on to finish would count for nothing, and be run again. So the process that the
//! user started, the launcher, runs the same command line again in a process group of its own, and
//! only passes Unix signals on. That second process, the supervisor, does the work. If the launcher
//! is killed, the supervisor sees the running attempts to their end, stores their outcomes, and
//! starts no more.

use std::fs::File;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

use clap::Args;
use liveness::Process;
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGTSTP};
use signal_hook::iterator::Signals;

use super::signals::stop_signals;
use crate::frame::{Exit, Failure, Outcome};

#[derive(Args, Debug)]
pub(crate) struct SupervisorArgs {
    #[arg(long, value_name = "PID", hide = true)]
    supervise_for: Option<u32>,
}

impl SupervisorArgs {
    /// In the supervisor, calls `work` with the launcher. In the launcher, waits for the supervisor.
    pub(crate) fn run(&self, work: impl FnOnce(Process) -> Outcome) -> Outcome {
        let Some(pid) = self.supervise_for else { return start_and_wait() };
        allow_writing_to_the_terminal();
        let launcher = Process::find(pid).filter(|_| std::os::unix::process::parent_id() == pid);
        work(launcher.ok_or_else(|| Failure::new("killed while starting"))?)
    }

    /// Call this regularly. Whoever killed the launcher may be waiting for its pipes to close, or
    /// have a prompt on its terminal by now.
    pub(crate) fn close_streams_if_orphaned(&self) {
        if self.supervise_for.is_none_or(|pid| pid == std::os::unix::process::parent_id()) {
            return;
        }
        if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
            let _ = rustix::stdio::dup2_stdin(&null);
            let _ = rustix::stdio::dup2_stdout(&null);
            let _ = rustix::stdio::dup2_stderr(&null);
        }
    }
}

/// All that the launcher does. It exits as the supervisor did.
fn start_and_wait() -> Outcome {
    let failed =
        |cause| Failure::new(format!("cannot start the supervisor of the workers: {cause}"));
    let mut words: Vec<_> = std::env::args_os().skip(1).collect();
    let end_of_options = words.iter().position(|word| word == "--").unwrap_or(words.len());
    words.insert(end_of_options, format!("--supervise-for={}", std::process::id()).into());

    let mut signals = Signals::new(stop_signals().chain([SIGCHLD, SIGTSTP])).map_err(failed)?;
    let program = std::env::current_exe().map_err(failed)?;
    let mut supervisor =
        Command::new(program).args(words).process_group(0).spawn().map_err(failed)?;
    let pid = Pid::from_child(&supervisor);
    loop {
        if let Some(status) = supervisor.try_wait().map_err(failed)? {
            let by_signal = 128 + status.signal().unwrap_or_default();
            return Ok(Exit::Status(status.code().unwrap_or(by_signal) as u8));
        }
        // The supervisor is not reaped yet, so its id cannot be another's.
        for signal in signals.wait().filter_map(Signal::from_named_raw) {
            let _ = match signal {
                Signal::CHILD => Ok(()),
                // Ctrl-Z stops both, and `fg` or `bg` then continues both.
                Signal::TSTP => kill_process(pid, Signal::STOP)
                    .and_then(|()| kill_process(rustix::process::getpid(), Signal::STOP))
                    .and_then(|()| kill_process(pid, Signal::CONT)),
                // A stopped process would not act on it.
                signal => kill_process(pid, signal).and_then(|()| kill_process(pid, Signal::CONT)),
            };
        }
    }
}

/// The supervisor's group is not the terminal's foreground one, so after `stty tostop` its first
/// write would stop it, with no shell to notice. The same holds for its commands, which inherit this.
#[expect(unsafe_code, reason = "no safe crate that we use can ignore a signal")]
fn allow_writing_to_the_terminal() {
    // SAFETY: no handler is installed, so no code of ours runs in a signal's context.
    unsafe { libc::signal(libc::SIGTTOU, libc::SIG_IGN) };
}
