//! The commands. Each is its arguments, a call into a library, and its rendering.
//!
//! Hooks pay for start-up on every call, so clap builds only the commands that were typed. That is
//! why a command's summary is not with its arguments, but where its parent's help can find it.

mod board;
mod completions;
mod deck;
mod guards;
mod hook;
mod inbox;
mod interband;
mod signal;
mod statusline;
mod swarm;
mod task;
mod team;
mod workflow;

use std::ffi::OsStr;

use clap::{ArgMatches, Command};

use crate::frame::{Context, Entry, Failure, Outcome};

pub(crate) const SIDEWIRE: Entry =
    Entry { name: "sidewire", about: env!("CARGO_PKG_DESCRIPTION"), declare, run };
pub(crate) const INTERBAND_WRITE: Entry =
    Entry::of::<interband::Write>("interband-write", interband::Write::ABOUT);
pub(crate) const SWARM_SIGNAL: Entry =
    Entry::of::<swarm::Signal>("swarm-signal", swarm::Signal::ABOUT);
pub(crate) const SWARM_VERIFY: Entry =
    Entry::of::<swarm::Swarm>("swarm-verify", swarm::Swarm::ABOUT);

#[rustfmt::skip]
const COMMANDS: &[Entry] = &[
    Entry::of::<board::Status>("status", "Show everything that is in use in this project, problems first"),
    Entry::of::<board::Top>("top", "Show the same, live"),
    Entry::of::<board::Doctor>("doctor", "Find what killed processes and damaged files have left; exit 1 if there is any"),
    Entry::of::<swarm::Swarm>("swarm", swarm::Swarm::ABOUT),
    Entry::of::<interband::Interband>("interband", "Pass latest-value messages between hooks"),
    Entry::of::<signal::Signals>("signal", "Tell other agents' status lines what this one is doing"),
    Entry::of::<guards::Sentinel>("sentinel", "Let exactly one caller do something"),
    Entry::of::<guards::Throttle>("throttle", "Let one caller through in each interval; exit 1 for the rest"),
    Entry::of::<guards::Cache>("cache", "Run a command once for all callers, and keep its output"),
    Entry::of::<guards::Mutex>("mutex", "Take turns with shell hooks that lock by mkdir"),
    Entry::of::<guards::Lock>("lock", "Take turns under a kernel lock"),
    Entry::of::<guards::Sweep>("sweep", "Remove old sentinels and throttles"),
    Entry::of::<workflow::Checkpoint>("checkpoint", "Remember the steps that are done, to resume after them"),
    Entry::of::<workflow::Phases>("phase", "Move a bead through its phases"),
    Entry::of::<workflow::Handoff>("handoff", "Leave notes for the next session"),
    Entry::of::<workflow::Inflight>("inflight", "Tell the next session which agents are still running"),
    Entry::of::<workflow::Telemetry>("telemetry", "Append an event to ~/.clavain/telemetry.jsonl; never fails"),
    Entry::of::<workflow::Dispatch>("dispatch", "Show a dispatched agent's progress in the status line"),
    Entry::of::<workflow::Plugin>("plugin", "Locate a Claude Code plugin"),
    Entry::of::<statusline::Statusline>("statusline", "Print Claude Code's status line; never fails"),
    Entry::of::<team::Teams>("team", "Create, join and end teams of agents"),
    Entry::of::<task::Tasks>("task", "Share out a team's tasks, in the order of their dependencies"),
    Entry::of::<inbox::Inboxes>("inbox", "Send and read a team's messages"),
    Entry::of::<deck::Decks>("deck", "Know when an agent is working, finished, failed or waiting for someone"),
    Entry::of::<hook::Hooks>("hook", "Connect Claude Code's hooks to the decks"),
    Entry::of::<completions::Completions>("completions", "Print completions for a shell"),
];

fn declare(sidewire: Command, first_word: Option<&OsStr>) -> Command {
    let needed = first_word.and_then(find).map_or(COMMANDS, std::slice::from_ref);
    sidewire
        .subcommands(needed.iter().map(|entry| entry.command(None)))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .after_help(example!(
            "sidewire interband write build progress job-7 step=link",
            "sidewire interband read build progress job-7",
        ))
}

fn run(matches: &mut ArgMatches, cx: &mut Context) -> Outcome {
    let (name, mut matches) = matches.remove_subcommand().unwrap_or_default();
    let entry = find(name.as_ref()).ok_or_else(|| Failure::new("expected a command"))?;
    (entry.run)(&mut matches, cx)
}

fn find(name: &OsStr) -> Option<&'static Entry> {
    COMMANDS.iter().find(|entry| name == entry.name)
}
