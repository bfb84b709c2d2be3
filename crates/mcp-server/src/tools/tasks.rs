use schemars::JsonSchema;
use serde::Deserialize;
use task_board::{Authority, Board, Error, NewTask, Priority, Refusal, State, TaskFilter, TaskId};

use super::Run;
use crate::context::Context;
use crate::reply::{Failure, Reply};

/// See the team's task board, oldest task first. With id, see that one task in full.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct List {
    /// Only these: pending, ready, blocked, in_progress, failed or completed
    status: Option<String>,
    /// Only this agent's
    owner: Option<String>,
    /// Where the page starts
    #[serde(default)]
    offset: usize,
    /// One task, with its result or why it failed
    #[schemars(with = "Option<String>")]
    id: Option<TaskId>,
    /// With id: the task with the results of those that it comes after
    #[serde(default)]
    inputs: bool,
}

/// Put a task on the board, for any agent to claim once those that it comes after are completed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Add {
    /// One line
    title: String,
    /// All that another agent needs to do it
    description: Option<String>,
    /// A short id to refer to it by (default: a generated one)
    #[schemars(with = "Option<String>")]
    id: Option<TaskId>,
    /// The ids of tasks that must be completed first
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    after: Vec<TaskId>,
    /// low, normal (default) or high
    priority: Option<String>,
}

/// Claim a task before you work on it, so that no other agent does it too. It is yours until you
/// call finish_task, or exit.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Claim {
    /// The task (default: the most urgent one that is ready)
    #[schemars(with = "Option<String>")]
    id: Option<TaskId>,
    /// Without id: wait for a task to become ready
    #[serde(default)]
    wait: bool,
    /// Wait this long (default 50, at most 110)
    timeout_secs: Option<f64>,
}

/// Complete a task that you claimed, or fail it if you cannot do it. Completing it frees the tasks
/// that come after it. A failed task is not claimed again until someone retries it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Finish {
    /// The task
    #[schemars(with = "String")]
    id: TaskId,
    /// How it ended
    outcome: Outcome,
    /// The result, which later tasks are given; or why it failed, which is required
    text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Completed,
    Failed,
}

impl Run for List {
    fn run(self, cx: &Context) -> Result<Reply, Failure> {
        let team = cx.team()?;
        match self.id {
            Some(id) if self.inputs => {
                let briefing = Board::of(&team).briefing(&id)?;
                Reply::of(&briefing)?.text(&briefing).in_parts(self.offset)
            }
            Some(id) => {
                let card = Board::of(&team).get(&id)?;
                let details = [&card.task.description, &card.result].into_iter().flatten();
                details.fold(Reply::of(&card)?.text(&card), Reply::text).in_parts(self.offset)
            }
            None => {
                let state = self.status.map(|word| word.parse::<State>()).transpose()?;
                let listing = Board::of(&team)
                    .select(&TaskFilter::default().state(state).owner(self.owner))?;
                Reply::default().paged("tasks", &listing.cards, self.offset, ToString::to_string)
            }
        }
    }
}

impl Run for Add {
    fn run(self, cx: &Context) -> Result<Reply, Failure> {
        let new = NewTask::titled(self.title).id(self.id).description(self.description);
        let priority = self.priority.map(|word| word.parse::<Priority>()).transpose()?;
        let task = Board::of(&cx.team()?)
            .add(new.after(self.after).priority(priority.unwrap_or_default()))?;
        Ok(Reply::of(&task)?.text(format_args!("added {}", task.id)))
    }
}

impl Run for Claim {
    fn run(self, cx: &Context) -> Result<Reply, Failure> {
        let team = cx.team()?;
        let me = cx.caller()?;
        let board = Board::of(&team).claims_ending_with(cx.client);
        let task = match (&self.id, cx.wait(self.wait, self.timeout_secs)?) {
            (Some(_), Some(_)) => return Err(Failure::new("bad arguments: a wait takes no id")),
            (Some(id), None) => board.claim(id, &me)?,
            (None, None) => board.claim_next(&me)?.into_task()?,
            (None, Some(until)) => match board.wait_for_next(&me, &until)?.into_task() {
                Err(Error::Refused(Refusal::NoneReady)) => {
                    return Ok(Reply::default()
                        .nothing_yet("no task is ready; call again to go on waiting"));
                }
                claimed => claimed?,
            },
        };
        let reply = Reply::of(&task)?.text(format_args!("claimed {}: {}", task.id, task.title));
        let mut reply = task.description.iter().fold(reply, Reply::text);
        let briefing = board.briefing(&task.id);
        if briefing.is_ok_and(|it| it.inputs.iter().any(|input| input.result.is_some())) {
            reply = reply
                .note("list_tasks with this id and inputs gives the results that it builds on");
        }
        Ok(reply.unless_written(move || {
            drop(Board::of(&team).release(&task.id, &Authority::Owner(me)))
        }))
    }
}

impl Run for Finish {
    fn run(self, cx: &Context) -> Result<Reply, Failure> {
        let team = cx.team()?;
        let by = cx.authority(&self.id)?;
        match (self.outcome, self.text.as_deref()) {
            (Outcome::Completed, result) => {
                let done = Board::of(&team).complete(&self.id, &by, result)?;
                Ok(Reply::of(&done)?.text(&done))
            }
            (Outcome::Failed, reason) => {
                let card = Board::of(&team).fail(&self.id, &by, reason.unwrap_or_default())?;
                Ok(Reply::of(&card)?.text(format_args!("failed {}", card.task.id)))
            }
        }
    }
}
