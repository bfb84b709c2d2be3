//! The facts of a report.

use agent_formats::Client;
use job_history::{AttemptOutcome, AttemptRecord, CheckRun, Past, Usage};
use serde::{Serialize, Serializer};

/// Some jobs, and their totals.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The team or the swarm that they belong to.
    pub name: String,
    /// Those that need a person, then those that are unfinished, then those that are done.
    pub jobs: Vec<Job>,
    /// The sum of the prices that are known.
    pub cost_usd: Option<f64>,
    /// The sum of the counts that are known.
    pub tokens: Option<u64>,
}

/// Where a job stands, with the word that its store has for that. It serialises as the word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It has ended badly.
    NeedsPerson(String),
    /// It is under way, or has yet to start.
    Unfinished(String),
    /// It is done.
    Done(String),
}

/// One job, over all its attempts.
#[derive(Clone, Debug, Serialize)]
pub struct Job {
    /// Its id or its name.
    pub id: String,
    /// What it is to do, if its id does not say.
    pub title: Option<String>,
    /// Where it stands.
    pub state: Standing,
    /// Whether it has failed, has a question, or has stopped its run.
    pub needs_person: bool,
    /// Why it is not done.
    pub reason: Option<String>,
    /// Whether that reason is its agent's question.
    pub is_question: bool,
    /// What a person can run to go on with it.
    pub remedy: Option<String>,
    /// The commit that it landed.
    pub commit: Option<String>,
    /// The commit that keeps its work, if that has not landed.
    pub saved: Option<String>,
    /// The files that either changes.
    pub files: Vec<String>,
    /// How many attempts count. A limit, a conflict and a stop do not.
    pub attempts: usize,
    /// How each of all its attempts ended.
    pub outcomes: Vec<AttemptOutcome>,
    /// How long they took together.
    pub seconds: Option<f64>,
    /// What they used together.
    pub tokens: Option<u64>,
    /// The clients' estimate of the price of that.
    pub cost_usd: Option<f64>,
    /// Whether its latest work has passed a check.
    pub checked: bool,
    /// The shell line with which a person resumes its agent's session.
    pub resume: Option<String>,
    #[serde(skip)]
    pub(crate) records: Vec<AttemptRecord>,
}

impl Report {
    /// Jobs that stand alike keep their order.
    pub fn new(name: impl Into<String>, mut jobs: Vec<Job>) -> Self {
        jobs.sort_by_key(|job| (!job.needs_person, !job.is_question, job.is_done()));
        let total = jobs.iter().fold(Usage::default(), |sum, job| sum + job.usage());
        Self {
            name: name.into(),
            jobs,
            cost_usd: total.cost_usd.map(rounded),
            tokens: total.tokens,
        }
    }
}

impl Job {
    /// `reason` is the store's, for why it is not done. Without one, its last attempt says why.
    pub fn new(id: impl Into<String>, state: Standing, reason: Option<String>, past: Past) -> Self {
        use AttemptOutcome::{Blocked, Done, Failed, Halted, Unfinished};
        let is_done = matches!(state, Standing::Done(_));
        let last = past.last_since_reopening().filter(|_| !is_done);
        let has_ended_as = |outcome| last.is_some_and(|last| last.outcome == outcome);
        let own_reason = last.and_then(|last| last.reason.clone());
        let commit = past.commit();
        let saved = past.saved().filter(|_| !is_done);
        let latest_work =
            past.attempts.iter().rfind(|it| it.commit.is_some() || it.saved.is_some());
        let latest_work = latest_work.filter(|_| commit.or(saved).is_some());

        let outcomes: Vec<_> = past.attempts.iter().map(|it| it.outcome).collect();
        let counted =
            outcomes.iter().filter(|it| matches!(it, Done | Failed | Blocked | Unfinished));
        let spans = past.attempts.iter().flat_map(|it| &it.spans);
        let millis =
            spans.map(|it| it.end_ms.saturating_sub(it.start_ms)).reduce(u64::saturating_add);
        let agents = past.attempts.iter().filter_map(|it| it.agent.as_ref());
        let usage = agents.fold(Usage::default(), |sum, agent| sum + agent.spent);
        let last_check = past.last_since_reopening().and_then(|last| last.check.as_ref());
        Self {
            id: id.into(),
            title: None,
            needs_person: matches!(state, Standing::NeedsPerson(_)) || has_ended_as(Halted),
            state,
            reason: if has_ended_as(Halted) { own_reason } else { reason.or(own_reason) },
            is_question: has_ended_as(Blocked),
            remedy: None,
            files: latest_work.map(|it| it.files.clone()).unwrap_or_default(),
            commit: commit.map(str::to_owned),
            saved: saved.map(str::to_owned),
            attempts: counted.count(),
            outcomes,
            seconds: millis.map(|millis| millis as f64 / 1000.0),
            tokens: usage.tokens,
            cost_usd: usage.cost_usd.map(rounded),
            checked: last_check.is_some_and(|check| check.passed),
            resume: past.attempts.iter().rev().find_map(resume_line),
            records: past.attempts,
        }
    }

    pub(crate) fn is_done(&self) -> bool {
        matches!(self.state, Standing::Done(_))
    }

    pub(crate) fn last_check(&self) -> Option<&CheckRun> {
        self.records.last()?.check.as_ref()
    }

    fn usage(&self) -> Usage {
        Usage { tokens: self.tokens, cost_usd: self.cost_usd }
    }
}

impl Standing {
    pub(crate) fn word(&self) -> &str {
        let (Self::NeedsPerson(word) | Self::Unfinished(word) | Self::Done(word)) = self;
        word
    }
}

impl Serialize for Standing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.word())
    }
}

fn resume_line(record: &AttemptRecord) -> Option<String> {
    let agent = record.agent.as_ref()?;
    let client: Client = agent.client.parse().ok()?;
    shlex::try_join(client.resume_by_hand(agent.session.as_deref()?)).ok()
}

/// Sums and differences of prices pick up digits that mean nothing.
fn rounded(dollars: f64) -> f64 {
    (dollars * 1e9).round() / 1e9
}
