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
mod progress;
mod repair;
mod view;

use clap::{Args, Subcommand};

use super::team::scope::Scope;
use crate::frame::{Context, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = task_example!(
    "id=$(sidewire task claim --next --as ann)",
    "sidewire task complete \"$id\" --as ann",
))]
pub(crate) struct Tasks {
    #[command(flatten)]
    scope: Scope,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Add a task, and print its id
    Add(edit::Add),
    /// Take a task, and print its id; exit 1 if it is not to be had
    Claim(progress::Claim),
    /// Finish a task of yours, and print which became ready
    Complete(progress::Complete),
    /// Make claimed tasks pending again
    Release(progress::Release),
    /// Change a task's title, description, priority or dependencies
    Update(edit::Update),
    /// Delete a task that no other depends on
    Delete(edit::Delete),
    /// Print the tasks, the unfinished ones first
    List(view::List),
    /// Print one task in full
    Show(view::Show),
    /// Draw the dependencies
    Graph(graph::Graph),
    /// Mend what killed writers left; exit 1 if something is still wrong
    Repair(repair::Repair),
}

impl Run for Tasks {
    fn run(self, cx: &mut Context) -> Outcome {
        let team = self.scope.team(cx)?;
        let board = team.board();
        match self.command {
            Command::Add(command) => command.run(board, cx),
            Command::Claim(command) => command.run(board, &self.scope, cx),
            Command::Complete(command) => command.run(board, &self.scope, cx),
            Command::Release(command) => command.run(board, cx),
            Command::Update(command) => command.run(board, cx),
            Command::Delete(command) => command.run(board, cx),
            Command::List(command) => command.run(board, cx),
            Command::Show(command) => command.run(board, cx),
            Command::Graph(command) => command.run(board, cx),
            Command::Repair(command) => command.run(board, cx),
        }
    }
}
