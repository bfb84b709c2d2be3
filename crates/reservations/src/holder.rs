//! Whether the agent that was granted something is still there.
//!
//! A name can outlive its agent: it may be given to a new one, be taken off the record, or be used
//! by a script. So a grant stores a *mark* of the process that had the name at the time: `+PID.START`
//! if it was running, and `-PID.START` if it or its session had already ended. With no process on
//! record the mark is empty, or `-` if the session had ended.

use std::time::SystemTime;

use agent_formats::{Activity, ClientStatus, Doing, StatusFile};
use agents::{AgentRecord, Agents};
use liveness::{Life, Process};
use state_file::{Env, Name};

/// What is on record under one name now.
#[derive(Debug)]
pub(crate) struct HolderRecord {
    process: Option<Process>,
    life: Life,
    /// What its hooks last saw it do.
    activity: Option<Activity>,
    /// `false` if the record cannot be read, which proves nothing.
    is_readable: bool,
}

impl HolderRecord {
    pub(crate) fn named(agents: &Agents, name: &str) -> Self {
        let record = Name::parse(name).ok().and_then(|name| agents.get(&name).ok());
        let is_readable = record.is_some();
        let agent = record.flatten();
        let life = agent.as_ref().map_or(Life::Unknown, AgentRecord::life);
        let activity = agent.as_ref().and_then(|agent| Some(agent.seen.as_ref()?.activity.clone()));
        Self { life, activity, process: agent.and_then(|agent| agent.process), is_readable }
    }

    /// The mark for a grant that is made now.
    pub(crate) fn mark(&self) -> String {
        let sign = if self.life == Life::Dead { '-' } else { '+' };
        match &self.process {
            Some(process) => format!("{sign}{}.{}", process.pid(), process.start().unwrap_or(0)),
            None if self.life == Life::Dead => sign.to_string(),
            None => String::new(),
        }
    }

    /// The life of the agent that was granted something under `mark`.
    pub(crate) fn life(&self, mark: &str) -> Life {
        match (mark.starts_with('+'), mark == self.mark()) {
            _ if !self.is_readable => Life::Unknown,
            (true, false) => Life::Dead,
            // The grant went to a script that used a dead agent's name.
            (false, true) => Life::Unknown,
            (true, true) | (false, false) => self.life,
        }
    }

    /// When it began its present turn, if it can be seen to be in one.
    pub(crate) fn working_since(&self, env: &Env) -> Option<SystemTime> {
        let process = self.process.as_ref().filter(|_| self.life == Life::Alive)?;
        let activity = self.activity.as_ref()?;
        // Claude Code runs no hook when a turn is interrupted, or a permission is given.
        match StatusFile::of_process(env, process) {
            Some(file) => {
                (file.status == ClientStatus::Busy).then(|| file.since.unwrap_or(activity.since))
            }
            None => (activity.doing == Doing::Working).then_some(activity.since),
        }
    }

    /// Its host, unless its process can be seen from here.
    pub(crate) fn other_host(&self) -> Option<String> {
        let elsewhere = self.process.as_ref().filter(|process| !process.is_here())?;
        elsewhere.host().filter(|host| *host != liveness::host_name()).map(str::to_owned)
    }
}
