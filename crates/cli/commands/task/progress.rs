use std::time::Duration;

use clap::{ArgGroup, Args};
use task_board::{Authority, Board, Error, Refusal, State, Task, TaskFilter, TaskId};
use team_store::{AgentId, Scope, Until};

use crate::commands::team::scope::text_or_stdin;
use crate::frame::{Context, Exit, Failure, Outcome, TimeoutArgs, duration};

#[derive(Args, Debug)]
#[command(group = ArgGroup::new("which").required(true))]
#[command(after_help = task_example!(
    "while id=$(sidewire task claim --next --wait 10m --as ann); do",
    "  sidewire task complete \"$id\" --as ann",
    "done",
))]
pub(super) struct Claim {
    /// The task's id; of a generated one, either end will do
    #[arg(group = "which")]
    id: Option<TaskId>,
    /// Even if its dependencies are not completed
    #[arg(long, conflicts_with = "next")]
    force: bool,
    /// The ready task of the highest priority, oldest first
    #[arg(long, group = "which")]
    next: bool,
    /// With --next: wait this long for a ready task, but exit 1 once none can come
    #[arg(long, value_name = "DUR", value_parser = duration, conflicts_with = "id")]
    wait: Option<Duration>,
}

#[derive(Args, Debug)]
#[command(after_help = task_example!(
    "sidewire task claim build --as ann",
    "sidewire task complete build --result 'see dist/' --as ann",
))]
pub(super) struct Complete {
    /// The task's id; of a generated one, either end will do
    id: TaskId,
    /// What came of it, for the tasks that depend on it; - takes it from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    result: Option<String>,
    /// Even if you have not claimed it
    #[arg(long)]
    force: bool,
}

#[derive(Args, Debug)]
#[command(after_help = task_example!(
    "sidewire task claim build --as ann",
    "sidewire task fail build --reason 'no compiler' --as ann",
))]
pub(super) struct Fail {
    /// The task's id; of a generated one, either end will do
    id: TaskId,
    /// Why it failed; - takes it from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
    /// Even if you have not claimed it
    #[arg(long)]
    force: bool,
}

#[derive(Args, Debug)]
#[command(after_help = task_example!(
    "sidewire task fail build --reason 'no compiler' --force",
    "sidewire task retry build --note 'cc is installed now'",
))]
pub(super) struct Retry {
    /// The tasks
    #[arg(value_name = "ID", required_unless_present = "failed")]
    ids: Vec<TaskId>,
    /// Every task that has failed
    #[arg(long, conflicts_with = "ids")]
    failed: bool,
    /// What to tell the next attempt, such as the answer to its question; - takes it from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Even if it is completed
    #[arg(long, conflicts_with = "failed")]
    force: bool,
}

#[derive(Args, Debug)]
#[command(after_help = task_example!(
    "sidewire task work -- true &",
    "sidewire task wait build --timeout 1m",
))]
pub(super) struct Wait {
    /// The tasks [default: all of them]
    #[arg(value_name = "ID")]
    ids: Vec<TaskId>,
    #[command(flatten)]
    timeout: TimeoutArgs,
}

#[derive(Args, Debug)]
#[command(group = ArgGroup::new("which").required(true))]
#[command(after_help = task_example!(
    "sidewire task claim build --as ann",
    "sidewire task release --owner ann",
))]
pub(super) struct Release {
    /// The task's id; of a generated one, either end will do
    #[arg(group = "which")]
    id: Option<TaskId>,
    /// Every task that this agent has in progress
    #[arg(long, value_name = "AGENT", group = "which")]
    owner: Option<AgentId>,
    /// Even if another agent or a worker is at work on it
    #[arg(long)]
    force: bool,
}

impl Claim {
    pub(super) fn run(self, board: Board<'_>, scope: &Scope, cx: &mut Context) -> Outcome {
        let me = scope.caller()?;
        let task = match &self.id {
            Some(id) if self.force => board.force_claim(id, &me)?,
            Some(id) => board.claim(id, &me)?,
            None => self.next(board, &me)?,
        };
        if self.force
            && let Some(warning) = &task.warning
        {
            cx.tell(warning);
        }
        cx.show(&task, &task.id);
        Ok(Exit::Yes)
    }

    fn next(&self, board: Board<'_>, me: &AgentId) -> Result<Task, Failure> {
        let Some(limit) = self.wait else { return Ok(board.claim_next(me)?.into_task()?) };
        match board.wait_for_next(me, &Until::after(limit))?.into_task() {
            Err(Error::Refused(Refusal::NoneReady)) => {
                Err(Failure::timed_out(limit, "a ready task"))
            }
            outcome => Ok(outcome?),
        }
    }
}

impl Complete {
    pub(super) fn run(self, board: Board<'_>, scope: &Scope, cx: &mut Context) -> Outcome {
        let by = if self.force { Authority::Force } else { Authority::of(scope, &self.id)? };
        let result = self.result.map(|text| text_or_stdin(text, "the result", cx)).transpose()?;
        let done = board.complete(&self.id, &by, result.as_deref())?;
        cx.show(&done, &done);
        Ok(Exit::Yes)
    }
}

impl Fail {
    pub(super) fn run(self, board: Board<'_>, scope: &Scope, cx: &mut Context) -> Outcome {
        let by = if self.force { Authority::Force } else { Authority::of(scope, &self.id)? };
        let card = board.fail(&self.id, &by, &text_or_stdin(self.reason, "the reason", cx)?)?;
        cx.show(&card, format_args!("failed {}", card.task.id));
        Ok(Exit::Yes)
    }
}

impl Retry {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        let mut ids = self.ids;
        if self.failed {
            let failed = board.select(&TaskFilter::default().state(State::Failed))?;
            ids.extend(failed.tasks().map(|task| task.id.clone()));
        }
        if ids.is_empty() {
            cx.tell("no task has failed");
        }
        let note = self.note.map(|text| text_or_stdin(text, "the note", cx)).transpose()?;
        for task in board.retry(&ids, &task_board::Retry { note, reopens_completed: self.force })? {
            cx.show(&task, format_args!("{} is pending again", task.id));
        }
        Ok(Exit::Yes)
    }
}

impl Wait {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        let limit = self.timeout.limit();
        let awaited = board.wait_for(&self.ids, &Until::after(limit))?;
        let awaited = awaited.ok_or_else(|| Failure::timed_out(limit, "tasks to be completed"))?;
        cx.show(&awaited, &awaited);
        Ok(Exit::yes_if(awaited.is_success()))
    }
}

impl Release {
    pub(super) fn run(self, board: Board<'_>, scope: &Scope, cx: &mut Context) -> Outcome {
        let by = if self.force { Authority::Force } else { Authority::of_anyone(scope)? };
        if let Some(id) = &self.id {
            let task = board.release(id, &by)?;
            cx.show(&task, format_args!("released {}", task.id));
        }
        if let Some(owner) = &self.owner {
            let released = board.release_all(owner, &by)?;
            let ids: Vec<_> = released.tasks().map(|task| task.id.as_str()).collect();
            let ids = if ids.is_empty() { "nothing" } else { &ids.join(", ") };
            cx.show(&released, format_args!("released {ids}"));
        }
        Ok(Exit::Yes)
    }
}
