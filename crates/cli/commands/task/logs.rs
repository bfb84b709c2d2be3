use clap::Args;
use job_history::Log;
use task_board::{Board, State, TaskId};

use crate::commands::jobs::LogArgs;
use crate::frame::{Context, Outcome};

#[derive(Args, Debug)]
#[command(after_help = task_example!("sidewire task work -- echo building", "sidewire task logs build"))]
pub(super) struct Logs {
    /// The task
    id: TaskId,
    #[command(flatten)]
    log: LogArgs,
}

impl Logs {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        let id = board.get(&self.id)?.task.id;
        let has_ended = || Ok(matches!(board.get(&id)?.state(), State::Completed | State::Failed));
        self.log.print("task", id.as_str(), Log::at(board.log_path(&id)), has_ended, cx)
    }
}
