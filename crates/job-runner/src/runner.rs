use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_formats::headless::Invocation;
use landing::Landing;
use liveness::Process;
use repo_context::Repo;
use state_file::Env;

use crate::{Client, CommandTemplate, Halt, Land, Usage};

/// How long an agent's attempt may take, unless the user says.
const AGENT_TIME_LIMIT: Duration = Duration::from_hours(2);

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
    /// Ends a command's whole process group after this long. A check has as long again. For an
    /// agent, `None` is two hours.
    pub timeout: Option<Duration>,
    /// A line for `sh` that must exit 0 for an attempt to be done.
    pub check: Option<OsString>,
    /// A line for `sh` that prepares the place for each attempt, and for a check on a newer tip.
    pub setup: Option<OsString>,
    /// Where jobs land, each from a worktree. With `None` they run in place.
    pub land: Option<Land>,
    /// The agent whose reservations are the jobs' own, and so hold back no landing.
    pub reserves_as: Option<String>,
    /// Whether a job that changes nothing can be done.
    pub allow_unchanged: bool,
    /// The client that the command is, if it is an agent. It is then asked for its outcome, and its
    /// session is resumed after a failure.
    pub client: Option<Client>,
    /// Once agents have used either of these, no further attempt starts.
    pub budget: Usage,
    /// Whether agents go on although their first three jobs have all failed.
    pub keeps_going: bool,
    /// Where to look for the repository's settings, and for a client's files.
    pub env: Env,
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
            setup: None,
            land: None,
            reserves_as: None,
            allow_unchanged: false,
            client: None,
            budget: Usage::default(),
            keeps_going: false,
            env: Env::process(),
            is_attached: false,
            launcher: None,
        }
    }

    /// What is really run for a job whose command is `words`: an agent's gets a few options more.
    ///
    /// # Errors
    ///
    /// If the client cannot be driven with such a command.
    pub fn real_command(&self, words: &[OsString]) -> Result<Vec<OsString>, Halt> {
        let Some(client) = self.client else { return Ok(words.to_vec()) };
        Ok(Invocation::parse(client, words)?.start())
    }

    /// Refuses settings that cannot work. [`run`](Self::run) does this too.
    ///
    /// # Errors
    ///
    /// What is wrong, and what to do instead.
    pub fn validate(&self) -> Result<(), Halt> {
        let Some(client) = self.client else {
            if self.budget == Usage::default() {
                return Ok(());
            }
            let why = "a budget needs an agent; if the command wraps one, say which with --client";
            return Err(Halt(why.to_owned()));
        };
        if self.budget.cost_usd.is_some() && !client.gives_price() {
            return Err(Halt(format!("{} gives no price; use --budget-tokens", client.program())));
        }
        let command = Invocation::parse(client, self.command.words())?;
        match command.option_that_leaves_directory().filter(|_| self.land.is_some()) {
            Some(option) => Err(Halt(format!(
                "with {option}, the agent would not work in its job's worktree; leave that out, or use --in-place"
            ))),
            None => Ok(()),
        }
    }

    /// Those of `commits` that the branch on which jobs land does not have.
    pub fn not_on_branch<'c>(&self, commits: &[&'c str]) -> Result<Vec<&'c str>, Halt> {
        match self.open_landing()? {
            Some((landing, _)) => Ok(landing.lacks(commits)?),
            None => Ok(Vec::new()),
        }
    }

    pub(crate) fn open_landing(&self) -> Result<Option<(Landing, Repo)>, Halt> {
        let Some(options) = self.land.clone() else { return Ok(None) };
        let dir = std::path::absolute(Path::new(".").join(&self.dir))?;
        let repo = Repo::find(&self.env, &dir)?;
        if repo.git_top().is_none() {
            return Err(Halt(format!("cannot land: {} is in no git repository", dir.display())));
        }
        Ok(Some((Landing::open(&self.env, &dir, &repo.create_state_dir()?, options)?, repo)))
    }

    pub(crate) fn time_limit(&self) -> Option<Duration> {
        self.timeout.or(self.client.map(|_| AGENT_TIME_LIMIT))
    }
}
