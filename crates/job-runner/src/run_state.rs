//! What the slots of one run share.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

use job_history::{AttemptRecord, Phase, Span};
use landing::Landing;
use reservations::Reservations;
use until::{Cancel, Subscription, Until};

use crate::allowance::Allowance;
use crate::pace::Pace;
use crate::{Halt, Runner, Setback};

/// What a run has to tell, beyond what its source knows.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// How much longer a limit holds back new starts.
    pub held_for: std::time::Duration,
    /// What a person should know, since the last report: what a job waits for, say.
    pub notices: Vec<String>,
    /// What has gone wrong since the last report, and has failed no job.
    pub warnings: Vec<String>,
}

pub(crate) struct RunState<'a> {
    pub(crate) runner: &'a Runner,
    pub(crate) pace: Pace,
    pub(crate) allowance: Allowance,
    /// Set if jobs land.
    pub(crate) landing: Option<Landing>,
    reservations: Option<Reservations>,
    /// Stops every command.
    pub(crate) cancel: &'a Cancel,
    /// Lets the attempts under way finish, and starts no more. A cancel implies this.
    closed: Cancel,
    _closes_on_cancel: Subscription,
    /// Names the run in its records.
    id: String,
    halt: OnceLock<Halt>,
    progress: Mutex<Progress>,
}

impl<'a> RunState<'a> {
    pub(crate) fn open(runner: &'a Runner, cancel: &'a Cancel) -> Result<Self, Halt> {
        let closed = Cancel::new();
        let to_close = closed.clone();
        let mut run = Self {
            runner,
            pace: Pace::new(runner.backoff),
            allowance: Allowance::default(),
            landing: None,
            reservations: None,
            cancel,
            closed,
            _closes_on_cancel: cancel.on_cancel(move || to_close.cancel()),
            id: random_id(),
            halt: OnceLock::new(),
            progress: Mutex::default(),
        };
        if let Some((landing, repo)) = runner.open_landing()? {
            let uncommitted = landing.uncommitted_files()?;
            if !uncommitted.is_empty() {
                let files = landing::some_of(&uncommitted);
                run.tell(format_args!("the jobs do not get what is uncommitted: {files}"));
            }
            run.landing = Some(landing);
            run.reservations = Some(Reservations::of(&runner.env, &repo));
        }
        Ok(run)
    }

    /// The record of an attempt that begins now, after its job has waited since `waiting_since`.
    pub(crate) fn new_record(
        &self,
        slot: usize,
        number: u32,
        waiting_since: Option<u64>,
    ) -> AttemptRecord {
        let waited = waiting_since.map(|start_ms| Span {
            phase: Phase::Waiting,
            start_ms,
            end_ms: start_ms,
        });
        let mut record = AttemptRecord {
            id: random_id(),
            run: self.id.clone(),
            slot,
            number,
            spans: waited.into_iter().collect(),
            ..AttemptRecord::default()
        };
        record.enter(Phase::Running);
        record
    }

    /// Those of `files`, from the top of the repository, that another agent has reserved.
    pub(crate) fn reserved_by_others(
        &self,
        files: &[PathBuf],
    ) -> Result<Vec<PathBuf>, reservations::Error> {
        let Some(store) = &self.reservations else { return Ok(Vec::new()) };
        if store.list()?.reservations.is_empty() {
            return Ok(Vec::new());
        }
        // This fails for a link that leads out of the repository, where nothing is reserved.
        let is_reserved = |file: &&PathBuf| {
            let path = store.repo().worktree().join(file);
            store.check(self.runner.reserves_as.as_deref(), &[path]).is_ok_and(|it| !it.allowed)
        };
        Ok(files.iter().filter(is_reserved).cloned().collect())
    }

    /// In a directory that was removed, such as a worktree, every job would fail.
    pub(crate) fn require_dir(&self) -> Result<(), Setback> {
        let dir = &self.runner.dir;
        let is_there =
            if dir.as_os_str().is_empty() { std::env::current_dir().is_ok() } else { dir.is_dir() };
        let gone = "the working directory has gone; start again from one that exists";
        if is_there { Ok(()) } else { Err(Setback::Halted(gone.to_owned())) }
    }

    pub(crate) fn hold_back_for_limit(&self, reason: &str, resets_at: Option<SystemTime>) {
        if let Some(sentence) = self.pace.hold_back_for_limit(reason, resets_at) {
            self.tell(format_args!("the run {sentence}"));
        }
    }

    /// For a wait that has no point once no more attempts are started.
    pub(crate) fn until_closed(&self) -> Until {
        Until::forever().or_cancelled(&self.closed)
    }

    pub(crate) fn may_start(&self) -> bool {
        self.close_if_orphaned();
        !self.closed.is_cancelled()
    }

    pub(crate) fn close_if_orphaned(&self) {
        let launcher = self.runner.launcher.as_ref();
        if launcher.is_some_and(|launcher| launcher.pid() != std::os::unix::process::parent_id()) {
            self.closed.cancel();
        }
    }

    /// Closes the run. The first reason is the one that it ends with.
    pub(crate) fn halt(&self, halt: Halt) {
        let _ = self.halt.set(halt);
        self.closed.cancel();
    }

    pub(crate) fn result(&self) -> Result<(), Halt> {
        self.halt.get().cloned().map_or(Ok(()), Err)
    }

    pub(crate) fn tell(&self, notice: impl ToString) {
        self.progress().notices.push(notice.to_string());
    }

    pub(crate) fn warn(&self, warning: impl ToString) {
        self.progress().warnings.push(warning.to_string());
    }

    pub(crate) fn take_progress(&self) -> Progress {
        Progress { held_for: self.pace.held_for(), ..std::mem::take(&mut self.progress()) }
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn random_id() -> String {
    format!("{:012x}", fastrand::u64(..1 << 48))
}
