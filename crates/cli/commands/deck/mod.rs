mod alerts;
mod daemon;
mod roster;
mod state;
mod timings;

use clap::{Args, Subcommand};
use deck_monitor::Project;

use crate::frame::{Context, Failure, Outcome, Run};

#[derive(Args, Debug)]
#[command(before_help = "\
A deck is a running coding agent that is registered here. The DJ is the deck that supervises the
others: it gets an alert when one has finished, failed, stalled or stopped to ask.")]
#[command(after_help = example!(
    "sidewire deck add auth-refactor --transcript auth.jsonl",
    "sidewire deck list",
))]
pub(crate) struct Decks {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Print the state of the agent behind a transcript
    State(state::Classify),
    /// Register an agent as a deck, in place of any of the same name
    Add(roster::Add),
    /// Forget a deck; exit 1 if there is none
    Remove(roster::Remove),
    /// Print each deck's state and the time since it last wrote, problems first
    List(roster::List),
    /// Print one deck's state, with its question or its error; exit 1 if there is no such deck
    Show(roster::Show),
    /// Wait until an agent stops; exit 0 if it is idle, 1 if it failed, needs attention or is gone
    Wait(state::Wait),
    /// Follow the decks, ask them for reports and alert the DJ; exit 1 if the project has a daemon
    Daemon(daemon::Serve),
    /// Print the undelivered alerts, and count them as delivered
    Alerts(alerts::Alerts),
}

impl Run for Decks {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::State(command) => command.run(cx),
            Command::Add(command) => command.run(cx),
            Command::Remove(command) => command.run(cx),
            Command::List(command) => command.run(cx),
            Command::Show(command) => command.run(cx),
            Command::Wait(command) => command.run(cx),
            Command::Daemon(command) => command.run(cx),
            Command::Alerts(command) => command.run(cx),
        }
    }
}

/// The project around the working directory.
fn project(cx: &Context) -> Result<Project, Failure> {
    Ok(Project::of_repo(&cx.env, &cx.repo()?)?)
}
