//! The commands. Each is its arguments, a call into a library, and its rendering.
//!
//! Subcommands are deferred: clap builds only those that were typed, which keeps start-up short.
//! So a command's summary is the doc comment of its variant, where its parent's help can find it.

mod inbox;
pub(crate) mod interband;
mod signal;
mod task;
mod team;

use clap::{Args, Subcommand};

use crate::frame::{Context, Outcome, Program, Run};

#[derive(Args, Debug)]
#[command(version, after_help = example!(
    "sidewire interband write build progress job-7 step=link",
    "sidewire interband read build progress job-7",
))]
pub(crate) struct Sidewire {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Pass latest-value messages between hooks
    Interband(interband::Interband),
    /// Tell other agents' status lines what this one is doing
    Signal(signal::Signals),
    /// Create, join and end teams of agents
    Team(team::Teams),
    /// Share out a team's tasks, in the order of their dependencies
    Task(task::Tasks),
    /// Send and read a team's messages
    Inbox(inbox::Inboxes),
}

impl Program for Sidewire {
    const NAME: &str = "sidewire";
    const ABOUT: &str = env!("CARGO_PKG_DESCRIPTION");
}

impl Run for Sidewire {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Interband(command) => command.run(cx),
            Command::Signal(command) => command.run(cx),
            Command::Team(command) => command.run(cx),
            Command::Task(command) => command.run(cx),
            Command::Inbox(command) => command.run(cx),
        }
    }
}
