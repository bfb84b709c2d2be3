//! The threads of a run: one for each slot, and the caller's, which reports on them.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use until::Cancel;

use crate::attempts::Attempts;
use crate::run_state::RunState;
use crate::{Halt, Job, Runner, Source};

const REPORT_EVERY: Duration = Duration::from_millis(100);

/// What a run has to tell, beyond what its source knows.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// How much longer a limit holds back new starts.
    pub held_for: Duration,
    /// What has come up since the last report.
    pub warnings: Vec<String>,
}

impl Runner {
    /// Runs the jobs of `source` until it has no more. A job that fails is no error.
    ///
    /// `cancel` stops every command, and gives the jobs back. `progress` is called on this thread,
    /// about ten times a second and once more at the end.
    ///
    /// # Errors
    ///
    /// The first thing that went wrong and was no job's fault. The attempts that were under way
    /// have been seen to their end.
    pub fn run(
        &self,
        source: &impl Source,
        cancel: &Cancel,
        mut progress: impl FnMut(Progress),
    ) -> Result<(), Halt> {
        let run = &RunState::new(self, cancel);
        let mut report = || {
            progress(Progress { held_for: run.pace.held_for(), warnings: run.take_warnings() });
        };
        thread::scope(|scope| {
            // Nothing is sent. The channel closes when the last slot has ended.
            let (is_working, slots) = mpsc::channel::<()>();
            for slot in 1..=self.slots.get() {
                let is_working = is_working.clone();
                let work = move || {
                    let _is_working = is_working;
                    serve(run, source, slot).unwrap_or_else(|halt| run.halt(halt));
                };
                match thread::Builder::new().spawn_scoped(scope, work) {
                    Ok(_) => {}
                    Err(cause) if slot == 1 => run.halt(Halt(format!("cannot start: {cause}"))),
                    // The slots that we have do the share of those that the system refuses.
                    Err(_) => break,
                }
            }
            drop(is_working);
            report();
            while slots.recv_timeout(REPORT_EVERY) == Err(RecvTimeoutError::Timeout) {
                run.close_if_orphaned();
                report();
            }
        });
        report();
        run.result()
    }
}

/// What each slot does.
fn serve(run: &RunState<'_>, source: &impl Source, slot: usize) -> Result<(), Halt> {
    let until = run.until_closed();
    while run.pace.wait(&until).is_ok() && run.may_start() {
        let Some((mut job, mut hold)) = source.next(&until)? else { break };
        let end = Attempts::new(run, slot, &mut job, &mut hold).run_to_end();
        job.finish(hold, end)?;
    }
    Ok(())
}
