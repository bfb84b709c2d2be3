//! The commands. Each is its arguments, a call into a library, and its rendering.
//!
//! Hooks pay for start-up on every call, so clap builds only the commands that were typed. That is
//! why a command's summary is not with its arguments, but where its parent's help can find it.

mod agents;
mod board;
mod completions;
mod deck;
mod files;
mod guards;
mod hook;
mod inbox;
mod init;
mod interband;
mod jobs;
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
pub(crate) const SWARM_VERIFY: Entry = Entry {
    declare: swarm::Swarm::declare,
    ..Entry::of::<swarm::Swarm>("swarm-verify", swarm::Swarm::ABOUT)
};

/// The commands by job, as the help lists them: everyday ones first.
#[rustfmt::skip]
const GROUPS: &[(&str, &[Entry])] = &[
    ("Set up, and see who needs you", &[
        Entry::of::<init::Init>("init", "Set this repository up for Claude Code, Codex and OpenCode"),
        Entry::of::<agents::Agents>("agents", "List the agents here, those who need you first"),
        Entry::of::<board::Status>("status", "Show what needs you, then all else that is going on"),
        Entry::of::<board::Top>("top", "Show the same, live"),
        Entry::of::<board::Watch>("watch", "Tell of each problem as it appears, and as it clears"),
        Entry::of::<board::Doctor>("doctor", "Find, and fix, what crashes and damaged files have left"),
    ]),
    ("Share out work", &[
        Entry::of::<swarm::Swarm>("swarm", swarm::Swarm::ABOUT),
        Entry::of::<files::Files>("files", "Reserve files, so that no other agent edits or commits them"),
        Entry::of::<task::Tasks>("task", "Keep a board of tasks that depend on each other"),
        Entry::of::<inbox::Inboxes>("inbox", "Send and read messages between agents"),
        Entry::of::<team::Teams>("team", "Create, join and end the teams that own tasks and inboxes"),
    ]),
    ("Watch agents", &[
        Entry::of::<deck::Decks>("deck", "Follow agents, and alert a supervising one when they stop"),
        Entry::of::<signal::Signals>("signal", "Tell other agents' status lines what this one is doing"),
        Entry::of::<statusline::Statusline>("statusline", "Print Claude Code's status line; never fails"),
        Entry::of::<hook::Hooks>("hook", "The commands that agents' clients run as hooks"),
    ]),
    ("Share state and take turns, in hooks and scripts", &[
        Entry::of::<interband::Interband>("interband", "Publish a value under a key, for other hooks to read"),
        Entry::of::<guards::Lock>("lock", "Run a command under a kernel lock"),
        Entry::of::<guards::Mutex>("mutex", "Take turns with shell hooks that lock by mkdir"),
        Entry::of::<guards::Sentinel>("sentinel", "Let exactly one caller do something"),
        Entry::of::<guards::Throttle>("throttle", "Let one caller through in each interval"),
        Entry::of::<guards::Cache>("cache", "Run a command once for all callers, and keep its output"),
        Entry::of::<guards::Sweep>("sweep", "Remove old sentinels and throttles"),
    ]),
    ("Carry work from one session to the next", &[
        Entry::of::<workflow::Checkpoint>("checkpoint", "Remember the steps that are done, to resume after them"),
        Entry::of::<workflow::Handoff>("handoff", "Leave notes for the next session"),
        Entry::of::<workflow::Inflight>("inflight", "Tell the next session which agents are still running"),
        Entry::of::<workflow::Phases>("phase", "Move a piece of work from brainstorm to done"),
    ]),
    ("Other", &[
        Entry::of::<workflow::Dispatch>("dispatch", "Show a background Codex run's progress in the status line"),
        Entry::of::<workflow::Telemetry>("telemetry", "Append an event to a local log; never fails"),
        Entry::of::<workflow::Plugin>("plugin", "Locate a Claude Code plugin"),
        Entry::of::<completions::Completions>("completions", "Print completions for a shell"),
    ]),
];

const EXIT_STATUSES: &str = "\
Exit status:
  0 yes, or done   1 an ordinary no   3 it could not be done   124 a wait ran out";

fn declare(sidewire: Command, first_word: Option<&OsStr>) -> Command {
    let sidewire = sidewire.subcommand_required(true).arg_required_else_help(true);
    match first_word.and_then(find) {
        Some(typed) => sidewire.subcommand(typed.command(None)),
        None => sidewire
            .subcommands(commands().map(|entry| entry.command(None)))
            .help_template(help_template())
            .after_help(example!("sidewire init", "sidewire status")),
    }
}

/// clap cannot put headings between subcommands, so their list is written into its template.
fn help_template() -> String {
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (heading, entries) in GROUPS {
        template += &format!("\n{heading}:\n");
        template.extend(entries.iter().map(|it| format!("  {:13}{}\n", it.name, it.about)));
    }
    template + "\nOptions:\n{options}\n\n" + EXIT_STATUSES + "{after-help}"
}

fn run(matches: &mut ArgMatches, cx: &mut Context) -> Outcome {
    let (name, mut matches) = matches.remove_subcommand().unwrap_or_default();
    let entry = find(name.as_ref()).ok_or_else(|| Failure::new("expected a command"))?;
    (entry.run)(&mut matches, cx)
}

fn find(name: &OsStr) -> Option<&'static Entry> {
    commands().find(|entry| name == entry.name)
}

fn commands() -> impl Iterator<Item = &'static Entry> {
    GROUPS.iter().flat_map(|(_, entries)| *entries)
}
