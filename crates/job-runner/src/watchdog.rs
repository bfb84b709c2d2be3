//! Ending a job on a host that has been cut off from a shared file system.
//!
//! There every call on the mount blocks, so the thread that supervises the job can do nothing.
//! After a minute or more the file system drops the host's locks, and another host takes the job.
//! The job must have ended by then, so a thread that never touches the mount watches the supervisor.

use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::process::Signal;

use crate::group;

/// The supervisor may be silent for this many steps in a row. Counting steps, and not reading the
/// clock, lets a process that was suspended and resumed carry on.
const STEPS: u32 = 30;

pub(crate) const STEP: Duration = Duration::from_secs(1);

/// Kills a process group unless it is [reassured](Self::reassure) regularly.
#[derive(Debug)]
pub(crate) struct Watchdog {
    heartbeat: SyncSender<()>,
    thread: JoinHandle<bool>,
}

impl Watchdog {
    /// `group` must be that of a child that is not reaped before [`dismiss`](Self::dismiss) is due.
    pub(crate) fn start(group: u32, step: Duration) -> Option<Self> {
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
            group::signal(group, Signal::KILL);
            true
        };
        Some(Self { heartbeat, thread: thread::Builder::new().spawn(watch).ok()? })
    }

    pub(crate) fn reassure(&self) {
        let _ = self.heartbeat.try_send(());
    }

    /// Returns whether it had killed the group.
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
        assert!(!Watchdog::start(job.id(), Duration::from_secs(60)).unwrap().dismiss());
        assert!(job.try_wait().unwrap().is_none());

        let watchdog = Watchdog::start(job.id(), Duration::from_millis(1)).unwrap();
        assert_eq!(job.wait().unwrap().signal(), Some(9));
        assert!(watchdog.dismiss());
    }
}
