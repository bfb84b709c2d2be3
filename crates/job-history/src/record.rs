//! One attempt, as it is stored. Times are milliseconds since the Unix epoch.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// One attempt at a job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AttemptRecord {
    /// Tells this attempt from every other. A later record with the same id replaces this one.
    pub id: String,
    /// Names the call of `task work` or `map` that made the attempt.
    pub run: String,
    /// Which of that run's `-j` slots it had, from 1.
    pub slot: usize,
    /// One more than the attempts that had failed before it.
    pub number: u32,
    /// What it was doing when, in order and without gaps.
    pub spans: Vec<Span>,
    /// How it ended.
    pub outcome: AttemptOutcome,
    /// Why, unless it is done. For a blocked attempt this is the agent's question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The end of what a command that failed had printed, on both streams.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// The last check that ran to its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<CheckRun>,
    /// The result of a command that has succeeded, for as long as its work has yet to land.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    /// The commit that it started from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The commit that it landed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The commit that keeps its work, under `refs/sidewire/`, if that has not landed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved: Option<String>,
    /// The files that it changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// Set if its command was an agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentRun>,
}

/// How an attempt ended. Only a failed one counts towards the job's limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AttemptOutcome {
    /// It is under way, or its worker was killed.
    #[default]
    Unfinished,
    /// The job is completed.
    Done,
    /// Its command, its check or its work was at fault.
    Failed,
    /// Its work is in conflict with work that landed meanwhile.
    Conflict,
    /// The agent needs a person.
    Blocked,
    /// It met a usage limit or a rate limit.
    Limited,
    /// Something that is not the job's fault stopped the whole run.
    Halted,
    /// It was cancelled, or the job was taken from its worker.
    Stopped,
}

/// A stretch of an attempt's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// What the attempt was doing.
    pub phase: Phase,
    /// When that began.
    pub start_ms: u64,
    /// When it ended.
    pub end_ms: u64,
}

/// What an attempt can be doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Setting up, or running its command.
    Running,
    /// Running its check.
    Checking,
    /// Backing off, sitting out a limit, or queueing to land.
    Waiting,
}

/// One run of a job's check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckRun {
    /// Whether it exited 0.
    pub passed: bool,
    /// The end of what it printed, on both streams.
    pub output: String,
}

/// What an agent's client said of an attempt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentRun {
    /// The client's name, such as `claude`.
    pub client: String,
    /// The client's session.
    pub session: Option<String>,
    /// The directory in which that session began.
    pub dir: Option<String>,
    /// What this attempt used.
    pub spent: Usage,
    /// What the session has used in all, if that is what its client reports.
    pub session_total: Usage,
    /// Whether the client ended with an error of its own, which a resume would likely meet again.
    pub is_broken: bool,
}

/// What an agent used. `None` is unknown, and never zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Tokens of every kind.
    pub tokens: Option<u64>,
    /// The client's estimate of their price.
    pub cost_usd: Option<f64>,
}

impl AttemptRecord {
    /// Ends the present span, and begins one of `phase`.
    pub fn enter(&mut self, phase: Phase) {
        let now = self.end_span();
        if self.spans.last().is_none_or(|span| span.phase != phase) {
            self.spans.push(Span { phase, start_ms: now, end_ms: now });
        }
    }

    /// Ends the attempt now.
    pub fn end(&mut self, outcome: AttemptOutcome) {
        self.outcome = outcome;
        self.end_span();
    }

    fn end_span(&mut self) -> u64 {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        if let Some(span) = self.spans.last_mut() {
            span.end_ms = now.max(span.start_ms);
        }
        now
    }
}

/// A sum is unknown only if both of its parts are.
impl std::ops::Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.into_iter().chain(other.tokens).reduce(u64::saturating_add),
            cost_usd: self.cost_usd.into_iter().chain(other.cost_usd).reduce(|a, b| a + b),
        }
    }
}
