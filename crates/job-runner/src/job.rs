//! What the runner asks of those who have jobs for it.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use job_history::{History, Log};
use job_slot::Hold;
use until::Until;

use crate::{Halt, Output, Placeholder, Setback};

/// Where jobs come from. Every slot of a runner asks the same source.
pub trait Source: Sync {
    /// Waits for a job that can be run now, and takes its slot. `None` means that there will be no
    /// more, and is also the answer once `until` is cancelled.
    ///
    /// # Errors
    ///
    /// Any error ends the run, once the attempts under way have ended.
    fn next(&self, until: &Until) -> Result<Option<(impl Job, Hold)>, Halt>;
}

/// One job, from its first attempt until it is completed, failed or given back. The methods are in
/// the order in which the runner calls them.
pub trait Job {
    /// What the runner needs to know of it throughout.
    fn facts(&self) -> JobFacts;

    /// Gets ready for an attempt, and says how its command is to be run.
    ///
    /// # Errors
    ///
    /// How the attempt ends, without having been run.
    fn prepare(&mut self, hold: &mut Hold) -> Result<Invocation, Setback>;

    /// Asked a few times a second. Once this is false, the job's command is stopped.
    fn is_still_ours(&self) -> bool {
        true
    }

    /// Called when the command has ended, however it did, unless it was stopped.
    ///
    /// # Errors
    ///
    /// A failure that the command has reported in the source's own way.
    fn own_failure(&mut self, _output: &Output) -> Result<(), Setback> {
        Ok(())
    }

    /// Looks at the work of a command that says it has succeeded. The check comes after this.
    ///
    /// # Errors
    ///
    /// What is wrong with the work.
    fn verify(&mut self) -> Result<(), Setback> {
        Ok(())
    }

    /// A result that the command has handed in, which takes the place of its stdout.
    fn own_result(&mut self) -> Option<String> {
        None
    }

    /// Called when an attempt has failed, and another is to follow.
    ///
    /// # Errors
    ///
    /// If that cannot be stored.
    fn will_retry(&mut self, _retry: &Retry<'_>) -> Result<(), Halt> {
        Ok(())
    }

    /// Stores how the job ended, and releases its slot.
    ///
    /// # Errors
    ///
    /// If that cannot be stored.
    fn finish(self, hold: Hold, end: JobEnd) -> Result<(), Halt>
    where
        Self: Sized;
}

/// What stays the same over a job's attempts.
#[derive(Clone, Debug)]
pub struct JobFacts {
    /// What messages call it.
    pub name: String,
    /// The values for the placeholders in the command.
    pub placeholders: Vec<Placeholder>,
    /// How many attempts have failed before the runner was given it.
    pub failed_attempts: u32,
    /// Where its attempts are recorded.
    pub history: History,
    /// Where its commands' output goes.
    pub log: Log,
    /// What its commit says, if it lands.
    pub commit: CommitFacts,
}

/// The message of a job's commit.
#[derive(Clone, Debug, Default)]
pub struct CommitFacts {
    /// Its subject.
    pub subject: String,
    /// Its `Sidewire-Job:` trailer: a name that no other job of the repository has.
    pub job: String,
}

/// How the command of one attempt is to be run.
#[derive(Debug, Default)]
pub struct Invocation {
    /// Variables for the command and the check. `None` takes one out.
    pub env: Vec<(&'static str, Option<OsString>)>,
    /// Variables that only the check gets, or in which it differs.
    pub check_env: Vec<(&'static str, Option<OsString>)>,
    /// The commits that the branch must hold before the job starts, if it lands.
    pub needed_commits: Vec<String>,
    /// The job's `$SIDEWIRE_INPUT`. If it is a path, a job that lands gets the worktree's copy.
    pub input: Option<OsString>,
    /// The command's input.
    pub stdin: Stdin,
    /// Where all of the command's stdout is to be written.
    pub stdout: Option<StdoutFile>,
}

/// A command's input.
#[derive(Debug, Default)]
pub enum Stdin {
    /// Nothing, or our own stdin if the runner is [attached](crate::Runner::is_attached).
    #[default]
    Nothing,
    /// This text, which describes the job and has the feedback on its last attempt.
    Prompt(String),
    /// The content of this file, or of the worktree's copy if there is one.
    File(PathBuf),
}

/// A file that takes a command's stdout. If the command exits 0, that includes what its background
/// processes print, as with a shell's `$(…)`.
#[derive(Debug)]
pub struct StdoutFile {
    /// The open file.
    pub file: File,
    /// What errors call it.
    pub path: PathBuf,
}

/// A failed attempt that another will follow.
#[derive(Clone, Copy, Debug)]
pub struct Retry<'a> {
    /// How many attempts have failed, this one included.
    pub failed_attempts: u32,
    /// Why this one did.
    pub reason: &'a str,
    /// How long it is until the next.
    pub delay: Duration,
}

/// How a job ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobEnd {
    /// An attempt has succeeded.
    Done {
        /// At most the last 16 KiB of its command's stdout.
        result: String,
    },
    /// Its last attempt has failed, for this reason.
    Failed(String),
    /// It was stopped before it had used its attempts.
    Stopped(String),
    /// The whole run ends, for a reason that is not this job's fault.
    Halted(String),
}
