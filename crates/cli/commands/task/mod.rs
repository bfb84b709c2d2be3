//! `sidewire task`.

macro_rules! task_example {
    ($($line:literal),+ $(,)?) => {
        example!(
            "sidewire team create demo --as lead",
            "sidewire task add 'Build it' --id build",
            $($line),+
        )
    };
}

mod edit;
mod graph;
mod import;
mod logs;
mod progress;
mod repair;
mod report;
mod view;
mod work;

use clap::{Args, Subcommand};
use task_board::Board;
use team_store::Scope;

use super::team::scope::{ScopeArgs, team};
use crate::frame::{Context, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = task_example!(
    "id=$(sidewire task claim --next --as ann)",
    "sidewire task complete \"$id\" --as ann",
))]
pub(crate) struct Tasks {
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Add a task, and print its id
    Add(edit::Add),
    /// Add the tasks of a Markdown checklist, of JSON, or of Claude Code's own list
    Import(import::Import),
    /// Run a command for each task as it becomes ready; exit 1 unless all end up completed
    Work(work::Work),
    /// Take a task, and print its id; exit 1 if it is not to be had
    Claim(progress::Claim),
    /// Finish a task of yours, and print which became ready
    Complete(progress::Complete),
    /// Give up on a task of yours, so that nobody claims it until `retry`
    Fail(progress::Fail),
    /// Make failed tasks pending again
    Retry(progress::Retry),
    /// Make claimed tasks pending again
    Release(progress::Release),
    /// Wait until tasks are completed; exit 1 if one cannot be
    Wait(progress::Wait),
    /// Change a task's title, description, priority or dependencies
    Update(edit::Update),
    /// Delete a task that no other depends on
    Delete(edit::Delete),
    /// Print the tasks, the unfinished ones first
    List(view::List),
    /// Print one task in full
    Show(view::Show),
    /// Print what a worker's commands for a task have printed
    Logs(logs::Logs),
    /// Say what became of each task, and what it cost; what needs you comes first
    Report(report::ReportOnTasks),
    /// Draw the dependencies
    Graph(graph::Graph),
    /// Tidy up after commands that were killed; exit 1 if something is still wrong
    Repair(repair::Repair),
}

impl Run for Tasks {
    fn run(self, cx: &mut Context) -> Outcome {
        self.scope.run(cx, |scope, cx| self.command.run(scope, cx))
    }
}

impl Command {
    fn run(self, scope: &Scope, cx: &mut Context) -> Outcome {
        if let Self::Work(command) = self {
            // It may make its own team.
            return command.run(scope, cx);
        }
        let team = team(scope)?;
        let board = Board::of(&team);
        match self {
            Self::Add(command) => command.run(board, cx),
            Self::Import(command) => command.run(board, cx),
            Self::Work(command) => command.run(scope, cx),
            Self::Claim(command) => command.run(board, scope, cx),
            Self::Complete(command) => command.run(board, scope, cx),
            Self::Fail(command) => command.run(board, scope, cx),
            Self::Retry(command) => command.run(board, cx),
            Self::Release(command) => command.run(board, scope, cx),
            Self::Wait(command) => command.run(board, cx),
            Self::Update(command) => command.run(board, cx),
            Self::Delete(command) => command.run(board, scope, cx),
            Self::List(command) => command.run(board, cx),
            Self::Show(command) => command.run(board, cx),
            Self::Logs(command) => command.run(board, cx),
            Self::Report(command) => command.run(&team, cx),
            Self::Graph(command) => command.run(board, cx),
            Self::Repair(command) => command.run(board, cx),
        }
    }
}
