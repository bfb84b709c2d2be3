use std::time::{Duration, Instant};

use clap::{ArgGroup, Args};
use team_store::{AgentId, Board, Next, Task, TaskId};

use crate::commands::team::scope::Scope;
use crate::frame::{Context, Exit, Failure, Outcome, duration};

#[derive(Args, Debug)]
#[command(group = ArgGroup::new("which").required(true))]
#[command(after_help = task_example!(
    "while id=$(sidewire task claim --next --wait 10m --as ann); do",
    "  sidewire task complete \"$id\" --as ann",
    "done",
))]
pub(super) struct Claim {
    /// The task's id, or either end of it
    #[arg(group = "which")]
    id: Option<TaskId>,
    /// Even if its dependencies are not completed
    #[arg(long, conflicts_with = "next")]
    force: bool,
    /// The ready task of the highest priority, oldest first
    #[arg(long, group = "which")]
    next: bool,
    /// With --next: wait this long for a ready task, but exit 1 once all are completed
    #[arg(long, value_name = "DUR", value_parser = duration, conflicts_with = "id")]
    wait: Option<Duration>,
}

#[derive(Args, Debug)]
#[command(after_help = task_example!(
    "sidewire task claim build --as ann",
    "sidewire task complete build --as ann",
))]
pub(super) struct Complete {
    /// The task's id, or either end of it
    id: TaskId,
    /// Even if you have not claimed it
    #[arg(long)]
    force: bool,
}

#[derive(Args, Debug)]
#[group(required = true, multiple = false)]
#[command(after_help = task_example!(
    "sidewire task claim build --as ann",
    "sidewire task release --owner ann",
))]
pub(super) struct Release {
    /// The task's id, or either end of it
    id: Option<TaskId>,
    /// Every task that this agent has in progress
    #[arg(long, value_name = "AGENT")]
    owner: Option<AgentId>,
}

impl Claim {
    pub(super) fn run(self, board: Board<'_>, scope: &Scope, cx: &mut Context) -> Outcome {
        let me = scope.caller(cx)?;
        let task = match &self.id {
            Some(id) if self.force => board.force_claim(id, &me)?,
            Some(id) => board.claim(id, &me)?,
            None => self.next(board, &me, cx)?,
        };
        if self.force
            && let Some(warning) = &task.warning
        {
            cx.tell(warning);
        }
        cx.show(&task, &task.id);
        Ok(Exit::Yes)
    }

    fn next(&self, board: Board<'_>, me: &AgentId, cx: &Context) -> Result<Task, Failure> {
        let claim = match self.wait {
            Some(limit) => board.claim_next_until(me, Some(Instant::now() + limit))?,
            None => board.claim_next(me)?,
        };
        cx.warn_each(&claim.damaged);
        match (claim.next, self.wait) {
            (Next::Claimed(task), _) => Ok(*task),
            (Next::AllCompleted, _) => Err(Failure::with(Exit::No, "no task is left to do")),
            (Next::NoneReady, None) => Err(Failure::with(Exit::No, "no task is ready")),
            (Next::NoneReady, Some(limit)) => Err(Failure::timed_out(limit, "a ready task")),
        }
    }
}

impl Complete {
    pub(super) fn run(self, board: Board<'_>, scope: &Scope, cx: &mut Context) -> Outcome {
        let done = if self.force {
            board.force_complete(&self.id)?
        } else {
            board.complete(&self.id, &scope.caller(cx)?)?
        };
        cx.warn_each(&done.damaged);
        let ready = match done.now_ready.as_slice() {
            [] => String::new(),
            ids => format!("; now ready: {}", ids.join(", ")),
        };
        cx.show(&done.task, format_args!("completed {}{ready}", done.task.id));
        Ok(Exit::Yes)
    }
}

impl Release {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        if let Some(id) = &self.id {
            let task = board.release(id)?;
            cx.show(&task, format_args!("released {}", task.id));
        }
        if let Some(owner) = &self.owner {
            let released = board.release_all(owner)?;
            cx.warn_each(&released.damaged);
            let tasks: Vec<_> = released.tasks().collect();
            let ids: Vec<_> = released.tasks().map(|task| task.id.as_str()).collect();
            let ids = if ids.is_empty() { "nothing" } else { &ids.join(", ") };
            cx.show(&tasks, format_args!("released {ids}"));
        }
        Ok(Exit::Yes)
    }
}
