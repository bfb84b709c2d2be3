//! The commands. Each is its arguments, a call into a library, and its rendering.
//!
//! Subcommands are deferred: clap builds only those that were typed, which keeps start-up short.
//! So a command's summary is the doc comment of its variant, where its parent's help can find it.

mod board;
mod completions;
mod deck;
mod guards;
mod hook;
mod inbox;
pub(crate) mod interband;
mod signal;
mod statusline;
pub(crate) mod swarm;
mod task;
mod team;
mod workflow;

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
    /// Show everything that is in use in this project, problems first
    Status(board::Status),
    /// Show the same, live
    Top(board::Top),
    /// Find what killed processes and damaged files have left; exit 1 if there is any
    Doctor(board::Doctor),
    #[command(about = swarm::Swarm::ABOUT)]
    Swarm(swarm::Swarm),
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
    /// Let exactly one caller do something
    Sentinel(guards::Sentinel),
    /// Let one caller through in each interval; exit 1 for the rest
    Throttle(guards::Throttle),
    /// Run a command once for all callers, and keep its output
    Cache(guards::Cache),
    /// Take turns with shell hooks that lock by mkdir
    Mutex(guards::Mutex),
    /// Take turns under a kernel lock
    Lock(guards::Lock),
    /// Remove old sentinels and throttles
    Sweep(guards::Sweep),
    /// Remember the steps that are done, to resume after them
    Checkpoint(workflow::Checkpoint),
    /// Move a bead through its phases
    Phase(workflow::Phases),
    /// Leave notes for the next session
    Handoff(workflow::Handoff),
    /// Tell the next session which agents are still running
    Inflight(workflow::Inflight),
    /// Append an event to ~/.clavain/telemetry.jsonl; never fails
    Telemetry(workflow::Telemetry),
    /// Show a dispatched agent's progress in the status line
    Dispatch(workflow::Dispatch),
    /// Locate a Claude Code plugin
    Plugin(workflow::Plugin),
    /// Print Claude Code's status line; never fails
    Statusline(statusline::Statusline),
    /// Know when an agent is working, finished, failed or waiting for someone
    Deck(deck::Decks),
    /// Connect Claude Code's hooks to the decks
    Hook(hook::Hooks),
    /// Print completions for a shell
    Completions(completions::Completions),
}

impl Program for Sidewire {
    const NAME: &str = "sidewire";
    const ABOUT: &str = env!("CARGO_PKG_DESCRIPTION");
}

impl Run for Sidewire {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Status(command) => command.run(cx),
            Command::Top(command) => command.run(cx),
            Command::Doctor(command) => command.run(cx),
            Command::Swarm(command) => command.run(cx),
            Command::Interband(command) => command.run(cx),
            Command::Signal(command) => command.run(cx),
            Command::Team(command) => command.run(cx),
            Command::Task(command) => command.run(cx),
            Command::Inbox(command) => command.run(cx),
            Command::Sentinel(command) => command.run(cx),
            Command::Throttle(command) => command.run(cx),
            Command::Cache(command) => command.run(cx),
            Command::Mutex(command) => command.run(cx),
            Command::Lock(command) => command.run(cx),
            Command::Sweep(command) => command.run(cx),
            Command::Checkpoint(command) => command.run(cx),
            Command::Phase(command) => command.run(cx),
            Command::Handoff(command) => command.run(cx),
            Command::Inflight(command) => command.run(cx),
            Command::Telemetry(command) => command.run(cx),
            Command::Dispatch(command) => command.run(cx),
            Command::Plugin(command) => command.run(cx),
            Command::Statusline(command) => command.run(cx),
            Command::Deck(command) => command.run(cx),
            Command::Hook(command) => command.run(cx),
            Command::Completions(command) => command.run(cx),
        }
    }
}
