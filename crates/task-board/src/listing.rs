//! Tasks as a reader sees them.

use std::collections::{HashMap, HashSet};
use std::fmt;

use job_slot::Concern;
use liveness::Process;
use serde::{Serialize, Serializer};
use state_file::shorten;
use team_store::Damage;

use crate::{Priority, State, Status, Stuck, Task, TaskId};

/// How many characters of a title, a reason or a list of ids go in a task's one line.
const WIDTH: usize = 100;

/// A task, with what it still waits for and what has come of it.
///
/// It displays as one line: `test [blocked, high] Test it (waits for build)`. Its JSON is the stored
/// task, with `state`, `holder`, `reason`, `attempts`, `result`, `commit` and `saved` added where they apply.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Card {
    /// The task as stored.
    pub task: Task,
    /// Its dependencies that are unfinished, missing or unreadable.
    pub waiting_for: Vec<TaskId>,
    /// In a [`Listing`]: a failed task that this one waits for, directly or through others.
    pub held_up_by: Option<TaskId>,
    /// The process with which its claim ends, if it is not a claim that stands until released.
    pub holder: Option<Process>,
    /// Why its worker is not getting on with it, if that has said.
    pub concern: Option<Concern>,
    /// How many attempts at it have failed since it was added or retried.
    pub attempts: u32,
    /// Why the last of them failed.
    pub reason: Option<String>,
    /// What it was completed with. A [`Listing`] leaves this out, as it may be long.
    pub result: Option<String>,
    /// The commit that it landed. A [`Listing`] leaves this out.
    pub commit: Option<String>,
    /// The commit that keeps its latest work, if that has not landed. A [`Listing`] leaves this out.
    pub saved: Option<String>,
}

/// A whole board at one moment. Its JSON is the array of its cards.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct Listing {
    /// The readable tasks, oldest first.
    pub cards: Vec<Card>,
    /// The files that are not.
    #[serde(skip)]
    pub damaged: Vec<Damage>,
}

/// Which tasks to list. The default is all of them.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TaskFilter {
    states: Vec<State>,
    owner: Option<String>,
}

impl Card {
    /// Whether the task is pending and waits for nothing.
    pub fn is_ready(&self) -> bool {
        self.task.status == Status::Pending && self.waiting_for.is_empty()
    }

    /// Where the task stands.
    pub fn state(&self) -> State {
        match self.task.status {
            Status::Pending if self.is_ready() => State::Ready,
            Status::Pending => State::Blocked,
            Status::InProgress if self.task.has_failed() => State::Failed,
            Status::InProgress => State::InProgress,
            Status::Completed => State::Completed,
        }
    }

    /// Its line, less what it waits for and why it failed: `build [in_progress by ann] Build it`.
    pub fn summary(&self) -> String {
        let Task { id, title, priority, .. } = &self.task;
        let owner = self.task.agent().map(|agent| format!(" by {agent}")).unwrap_or_default();
        let priority = match priority {
            Priority::Normal => String::new(),
            other => format!(", {other}"),
        };
        format!("{id} [{}{owner}{priority}] {}", self.state(), shorten(title, WIDTH))
    }

    pub(crate) fn new(task: Task, is_completed: impl Fn(&TaskId) -> bool) -> Self {
        let waiting_for =
            task.dependencies.iter().filter(|id| !is_completed(id)).cloned().collect();
        Self {
            task,
            waiting_for,
            held_up_by: None,
            holder: None,
            concern: None,
            attempts: 0,
            reason: None,
            result: None,
            commit: None,
            saved: None,
        }
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary())?;
        if let Some(reason) = self.reason.as_ref().filter(|_| self.task.has_failed()) {
            return write!(f, " ({})", shorten(&Vec::from_iter(reason.lines()).join(" "), WIDTH));
        }
        if let Some(holder) = self.holder.as_ref().filter(|holder| !holder.is_here()) {
            write!(f, " (held by {holder})")?;
        }
        if self.waiting_for.is_empty() {
            return Ok(());
        }
        write!(f, " (waits for {}", shorten(&self.waiting_for.join(", "), WIDTH))?;
        match &self.held_up_by {
            Some(failed) => write!(f, "; {failed} has failed)"),
            None => f.write_str(")"),
        }
    }
}

impl Serialize for Card {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            #[serde(flatten)]
            task: &'a Task,
            #[serde(skip_serializing_if = "Option::is_none")]
            state: Option<State>,
            #[serde(skip_serializing_if = "Option::is_none")]
            holder: Option<&'a Process>,
            #[serde(skip_serializing_if = "Option::is_none")]
            attempts: Option<u32>,
            #[serde(skip_serializing_if = "Option::is_none")]
            reason: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            result: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            commit: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            saved: Option<&'a str>,
        }
        let json = Json {
            task: &self.task,
            state: self.task.has_failed().then_some(State::Failed),
            holder: self.holder.as_ref(),
            attempts: (self.attempts > 0).then_some(self.attempts),
            reason: self.reason.as_deref(),
            result: self.result.as_deref(),
            commit: self.commit.as_deref(),
            saved: self.saved.as_deref(),
        };
        json.serialize(serializer)
    }
}

impl Listing {
    /// The tasks of the cards.
    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.cards.iter().map(|card| &card.task)
    }

    /// The tasks that are not known to be completed, the unreadable ones included.
    pub fn unfinished(&self) -> Vec<TaskId> {
        let open = self.tasks().filter(|task| !task.is_completed());
        open.map(|task| task.id.clone()).chain(self.damaged_ids()).collect()
    }

    /// The cards in the order that a person wants them: the completed ones last.
    pub fn unfinished_first(&self) -> impl Iterator<Item = &Card> {
        let unfinished = self.cards.iter().filter(|card| !card.task.is_completed());
        unfinished.chain(self.cards.iter().filter(|card| card.task.is_completed()))
    }

    pub(crate) fn new(mut tasks: Vec<Task>, damaged: Vec<Damage>) -> Self {
        let completed = tasks.iter().filter(|task| task.is_completed());
        let completed: HashSet<_> = completed.map(|task| task.id.clone()).collect();
        tasks.sort_by_cached_key(|task| (task.created_at, task.id.clone()));
        let cards = tasks.into_iter().map(|task| Card::new(task, |id| completed.contains(id)));
        let mut cards: Vec<_> = cards.collect();
        mark_held_up(&mut cards);
        Self { cards, damaged }
    }

    pub(crate) fn stuck(&self) -> Stuck {
        let failed = self.cards.iter().filter(|card| card.task.has_failed());
        Stuck {
            failed: failed.map(|card| card.task.id.clone()).collect(),
            blocked: self.cards.iter().filter(|card| card.state() == State::Blocked).count(),
        }
    }

    pub(crate) fn damaged_ids(&self) -> impl Iterator<Item = TaskId> {
        self.damaged.iter().filter_map(|damage| damage.path.file_stem()?.to_str()?.parse().ok())
    }
}

impl TaskFilter {
    /// Only tasks in this state. If this is called twice, a task must be in both.
    pub fn state(mut self, state: impl Into<Option<State>>) -> Self {
        self.states.extend(state.into());
        self
    }

    /// Only the tasks that this agent has, completed or failed.
    pub fn owner(self, agent: impl Into<Option<String>>) -> Self {
        Self { owner: agent.into(), ..self }
    }

    pub(crate) fn admits(&self, card: &Card) -> bool {
        let is_in = |state: &State| match state {
            State::Pending => card.task.status == Status::Pending,
            state => *state == card.state(),
        };
        let has_owner = self.owner.is_none() || self.owner.as_deref() == card.task.agent();
        has_owner && self.states.iter().all(is_in)
    }
}

/// Sets [`Card::held_up_by`], going from each failed task to all that wait for it.
fn mark_held_up(cards: &mut [Card]) {
    let failed = (0..cards.len()).filter(|&at| cards[at].task.has_failed());
    let mut to_visit: Vec<_> = failed.map(|at| (at, cards[at].task.id.clone())).collect();
    if to_visit.is_empty() {
        return;
    }
    let mut dependents = HashMap::<TaskId, Vec<usize>>::new();
    for (at, card) in cards.iter().enumerate().filter(|(_, it)| it.state() == State::Blocked) {
        card.waiting_for.iter().for_each(|id| dependents.entry(id.clone()).or_default().push(at));
    }
    while let Some((at, cause)) = to_visit.pop() {
        for dependent in dependents.remove(&cards[at].task.id).unwrap_or_default() {
            cards[dependent].held_up_by.get_or_insert_with(|| cause.clone());
            to_visit.push((dependent, cause.clone()));
        }
    }
}
