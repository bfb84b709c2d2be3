use clap::Args;
use task_board::{Board, State, TaskFilter, TaskId};
use team_store::Timestamp;

use crate::frame::{Context, Exit, ListArgs, Outcome};

#[derive(Args, Debug)]
#[command(after_help = task_example!("sidewire task list --ready"))]
pub(super) struct List {
    /// Only ready, blocked, pending (either of those), in_progress, failed or completed tasks
    #[arg(long)]
    status: Option<State>,
    /// Only this agent's tasks
    #[arg(long, value_name = "AGENT")]
    owner: Option<String>,
    /// Only tasks that can be claimed
    #[arg(long)]
    ready: bool,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Args, Debug)]
#[command(after_help = task_example!("sidewire task show build"))]
pub(super) struct Show {
    /// The task's id; of a generated one, either end will do
    id: TaskId,
    /// Print it with the results of its dependencies, as text for a prompt
    #[arg(long)]
    inputs: bool,
}

impl List {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        let filter = TaskFilter::default().state(self.status).owner(self.owner);
        let listing = board.select(&filter.state(self.ready.then_some(State::Ready)))?;
        if cx.json {
            cx.out.json(&listing);
        } else {
            cx.out.list(listing.unfinished_first(), self.list.all);
        }
        Ok(Exit::Yes)
    }
}

impl Show {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        if self.inputs {
            let briefing = board.briefing(&self.id)?;
            if cx.json {
                cx.out.json(&briefing)
            } else {
                cx.out.text(&agent_formats::escape_tags(&briefing.to_string()))
            }
            return Ok(Exit::Yes);
        }
        let card = board.get(&self.id)?;
        let task = &card.task;
        if cx.json {
            cx.out.json(&card);
            return Ok(Exit::Yes);
        }
        let ids = |ids: &[TaskId]| (!ids.is_empty()).then(|| ids.join(", "));
        let time = |time: Option<Timestamp>| time.map(|time| time.to_string());
        let log = board.log_path(&task.id);
        let fields = [
            ("id", Some(task.id.to_string())),
            ("title", Some(task.title.clone())),
            ("state", Some(card.state().to_string())),
            ("priority", Some(task.priority.to_string())),
            ("owner", task.agent().map(str::to_owned)),
            ("held by", card.holder.as_ref().map(ToString::to_string)),
            ("failed attempts", (card.attempts > 0).then(|| card.attempts.to_string())),
            ("waits for", ids(&card.waiting_for)),
            ("blocks", ids(&task.blocks)),
            ("created", time(Some(task.created_at))),
            ("claimed", time(task.claimed_at)),
            ("completed", time(task.completed_at)),
            ("commit", card.commit.clone()),
            ("saved work", card.saved.as_ref().map(|commit| format!("git show {commit}"))),
            ("warning", task.warning.clone()),
            ("log", log.exists().then(|| log.display().to_string())),
        ];
        let lines = fields.into_iter().filter_map(|(name, it)| Some(format!("{name}: {}", it?)));
        cx.out.list(lines, true);
        if let Some(description) = &task.description {
            cx.out.text(&format!("\n{description}"));
        }
        for (name, text) in [("reason", &card.reason), ("result", &card.result)] {
            if let Some(text) = text {
                cx.out.text(&format!("\n{name}:\n  {}", text.replace('\n', "\n  ")));
            }
        }
        Ok(Exit::Yes)
    }
}
