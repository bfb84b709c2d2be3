use clap::Args;
use state_file::shorten;
use team_store::{Board, Card, Priority, Status, TaskId, Timestamp};

use crate::frame::{Context, Exit, ListArgs, Outcome};

/// How many characters of a title, or of a list of ids, go in a task's one line.
const WIDTH: usize = 100;

#[derive(Args, Debug)]
#[command(after_help = task_example!("sidewire task list --ready"))]
pub(super) struct List {
    /// Only pending, in_progress or completed tasks
    #[arg(long)]
    status: Option<Status>,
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
    /// The task's id, or either end of it
    id: TaskId,
}

impl List {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        let mut listing = board.list()?;
        cx.warn_each(&listing.damaged);
        listing.cards.retain(|card| self.admits(card));
        if cx.json {
            cx.out.json(&Vec::from_iter(listing.tasks()));
        } else {
            listing.cards.sort_by_key(|card| card.task.status == Status::Completed);
            let line = |card: &Card| match card.waiting_for.as_slice() {
                [] => summary(card),
                ids => format!("{} (waits for {})", summary(card), shorten(&ids.join(", "), WIDTH)),
            };
            cx.out.list(listing.cards.iter().map(line), self.list.all);
        }
        Ok(Exit::Yes)
    }

    fn admits(&self, card: &Card) -> bool {
        self.status.is_none_or(|status| status == card.task.status)
            && (self.owner.is_none() || self.owner == card.task.owner)
            && (!self.ready || card.is_ready())
    }
}

impl Show {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        let card = board.get(&self.id)?;
        let task = &card.task;
        if cx.json {
            cx.out.json(task);
            return Ok(Exit::Yes);
        }
        let ids = |ids: &[TaskId]| (!ids.is_empty()).then(|| ids.join(", "));
        let time = |time: Option<Timestamp>| time.map(|time| time.to_string());
        let fields = [
            ("id", Some(task.id.to_string())),
            ("title", Some(task.title.clone())),
            ("state", Some(state(&card))),
            ("priority", Some(task.priority.to_string())),
            ("owner", task.owner.clone()),
            ("waits for", ids(&card.waiting_for)),
            ("blocks", ids(&task.blocks)),
            ("created", time(Some(task.created_at))),
            ("claimed", time(task.claimed_at)),
            ("completed", time(task.completed_at)),
            ("warning", task.warning.clone()),
        ];
        let lines = fields.into_iter().filter_map(|(name, it)| Some(format!("{name}: {}", it?)));
        cx.out.list(lines, true);
        if let Some(description) = &task.description {
            cx.out.text(&format!("\n{description}"));
        }
        Ok(Exit::Yes)
    }
}

/// A task in one line: `build [in_progress by ann, high] Build it`.
pub(super) fn summary(card: &Card) -> String {
    let task = &card.task;
    let owner = task.owner.as_ref().map(|owner| format!(" by {owner}")).unwrap_or_default();
    let priority = match task.priority {
        Priority::Normal => String::new(),
        other => format!(", {other}"),
    };
    format!("{} [{}{owner}{priority}] {}", task.id, state(card), shorten(&task.title, WIDTH))
}

/// The status, with pending told apart into ready and blocked.
fn state(card: &Card) -> String {
    match card.task.status {
        Status::Pending if card.is_ready() => "ready".to_owned(),
        Status::Pending => "blocked".to_owned(),
        status => status.to_string(),
    }
}
