use clap::Args;
use task_board::{Authority, Board, Edit, NewTask, Priority, TaskId};
use team_store::Scope;

use crate::frame::{Context, Exit, Outcome};

#[derive(Args, Debug)]
#[command(after_help = task_example!("sidewire task add 'Test it' --after build --priority high"))]
pub(super) struct Add {
    /// What is to be done
    title: String,
    /// Its id [default: the time and 8 hex digits]
    #[arg(long)]
    id: Option<TaskId>,
    /// A task that must be completed first; may be repeated
    #[arg(long, value_name = "ID")]
    after: Vec<TaskId>,
    /// high, normal or low
    #[arg(long, default_value_t)]
    priority: Priority,
    /// The details
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
}

#[derive(Args, Debug)]
#[command(after_help = task_example!("sidewire task update build --priority high"))]
pub(super) struct Update {
    /// The task's id; of a generated one, either end will do
    id: TaskId,
    #[command(flatten)]
    changes: Changes,
}

#[derive(Args, Debug)]
#[group(required = true)]
struct Changes {
    /// A new title
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// New details; empty text removes them
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    /// high, normal or low
    #[arg(long)]
    priority: Option<Priority>,
    /// Wait for this task as well; may be repeated
    #[arg(long, value_name = "ID")]
    after: Vec<TaskId>,
    /// Wait for this task no longer; may be repeated
    #[arg(long, value_name = "ID")]
    not_after: Vec<TaskId>,
}

#[derive(Args, Debug)]
#[command(after_help = task_example!("sidewire task delete build"))]
pub(super) struct Delete {
    /// The task's id; of a generated one, either end will do
    id: TaskId,
    /// Even if another is at work on it, or has yet to use its result
    #[arg(long)]
    force: bool,
}

impl Add {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        let new = NewTask::titled(self.title).id(self.id).description(self.description);
        let task = board.add(new.priority(self.priority).after(self.after))?;
        cx.show(&task, &task.id);
        Ok(Exit::Yes)
    }
}

impl Update {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        let Changes { title, description, priority, after, not_after } = self.changes;
        let edit = Edit { title, description, priority, after, not_after };
        let task = board.update(&self.id, edit)?;
        cx.show(&task, format_args!("updated {}", task.id));
        Ok(Exit::Yes)
    }
}

impl Delete {
    pub(super) fn run(self, board: Board<'_>, scope: &Scope, cx: &mut Context) -> Outcome {
        let by = if self.force { Authority::Force } else { Authority::of_anyone(scope)? };
        let task = board.delete(&self.id, &by)?;
        let id = task.as_ref().map_or(&self.id, |task| &task.id);
        cx.show(&task, format_args!("deleted {id}"));
        Ok(Exit::Yes)
    }
}
