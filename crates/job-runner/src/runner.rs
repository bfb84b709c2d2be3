use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use liveness::Process;

use crate::CommandTemplate;

/// What is run for each job, and how its attempts are limited and checked.
///
/// ```
/// use job_runner::Runner;
///
/// let runner = Runner { attempts: 3, check: Some("make test".into()), ..Runner::new(["./job.sh"]) };
/// assert_eq!(runner.slots.get(), 1);
/// ```
#[derive(Clone, Debug)]
pub struct Runner {
    /// The program and its arguments.
    pub command: CommandTemplate,
    /// Where it runs. Empty for this process's own directory.
    pub dir: PathBuf,
    /// How many jobs run at a time.
    pub slots: NonZero<usize>,
    /// A job has failed after this many failed attempts.
    pub attempts: u32,
    /// The pause after a job's first failed attempt, which doubles for each further one.
    pub backoff: Duration,
    /// Ends a command's whole process group after this long. A check has as long again.
    pub timeout: Option<Duration>,
    /// A line for `sh` that must exit 0 for an attempt to be done.
    pub check: Option<OsString>,
    /// Whether the command reads our own stdin, and is shown on our own stdout and stderr. Each
    /// attempt gets the same input, of which up to 16 MiB are kept. This suits a single job.
    pub is_attached: bool,
    /// Our parent, if we run on its behalf. Once that has gone, the attempts under way are seen to
    /// their end, and no more are started.
    pub launcher: Option<Process>,
}

impl Runner {
    /// Runs `command` for one job at a time, with one attempt each, no time limit and no check.
    pub fn new(command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            command: CommandTemplate::new(command),
            dir: PathBuf::new(),
            slots: NonZero::<usize>::MIN,
            attempts: 1,
            backoff: Duration::ZERO,
            timeout: None,
            check: None,
            is_attached: false,
            launcher: None,
        }
    }
}
