//! Ending a job on a host that has been cut off from a shared file system.
//!
//! There every call on the mount blocks, so the thread that supervises the job can do nothing.
//! After a minute or more the file system drops the host's locks, and another host takes the job.
//! The job must have ended by then, so a thread that never touches the mount watches the supervisor.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use child_run::{Error, Finished, Running};

/// The supervisor may be silent for this many steps in a row. Counting steps, and not reading the
/// clock, lets a process that was suspended and resumed carry on.
const STEPS: u32 = 30;

pub(crate) const STEP: Duration = Duration::from_secs(1);

/// Waits for a command that runs under a lock on `lock`, and returns whether it was cut off too.
///
/// On a shared file system, the command and its descendants are killed once `lock` has been out of
/// reach for 30 seconds, which is before another host can get it. A host that was frozen could not
/// do that, so they are also killed as soon as the lock `is_still_held` no more.
///
/// # Errors
///
/// As [`Running::finish`].
pub fn finish_under_lock(
    running: Running<'_>,
    lock: &Path,
    is_still_held: impl Fn() -> bool,
) -> Result<(Finished, bool), Error> {
    let id = running.id();
    let start = || Watchdog::start(STEP, move || job_slot::kill_tree(id));
    let Some(watchdog) = locks::is_remote(lock).then(start).flatten() else {
        return Ok((running.finish()?, false));
    };
    let mut is_lost = false;
    let finished = running.finish_with(|_| {
        if !is_lost && !is_still_held() {
            is_lost = true;
            job_slot::kill_tree(id);
        } else if state_file::probe(lock).is_ok() {
            watchdog.reassure();
        }
        ControlFlow::Continue(())
    });
    let was_cut_off = watchdog.dismiss();
    Ok((finished?, was_cut_off || is_lost))
}

/// Kills a job unless it is [reassured](Self::reassure) regularly.
#[derive(Debug)]
pub(crate) struct Watchdog {
    heartbeat: SyncSender<()>,
    thread: JoinHandle<bool>,
}

impl Watchdog {
    /// `kill` must be for a child that is not reaped before [`dismiss`](Self::dismiss) is due.
    pub(crate) fn start(step: Duration, kill: impl FnOnce() + Send + 'static) -> Option<Self> {
        let (heartbeat, heard) = mpsc::sync_channel(1);
        let watch = move || {
            let mut silent = 0;
            while silent < STEPS {
                match heard.recv_timeout(step) {
                    Ok(()) => silent = 0,
                    Err(RecvTimeoutError::Timeout) => silent += 1,
                    Err(RecvTimeoutError::Disconnected) => return false,
                }
            }
            kill();
            true
        };
        Some(Self { heartbeat, thread: thread::Builder::new().spawn(watch).ok()? })
    }

    pub(crate) fn reassure(&self) {
        let _ = self.heartbeat.try_send(());
    }

    /// Returns whether it had killed the job.
    pub(crate) fn dismiss(self) -> bool {
        drop(self.heartbeat);
        self.thread.join().unwrap_or(false)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::Command;

    use super::*;

    #[test]
    fn a_silent_supervisor_loses_its_job_and_one_that_dismisses_the_watchdog_does_not() {
        let mut job = Command::new("sleep").arg("600").process_group(0).spawn().unwrap();
        let id = job.id();
        let kill = move || job_slot::kill_group(id);
        assert!(!Watchdog::start(Duration::from_secs(60), kill).unwrap().dismiss());
        assert!(job.try_wait().unwrap().is_none());

        let watchdog = Watchdog::start(Duration::from_millis(1), kill).unwrap();
        assert_eq!(job.wait().unwrap().signal(), Some(9));
        assert!(watchdog.dismiss());
    }
}
