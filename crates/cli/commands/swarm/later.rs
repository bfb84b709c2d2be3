//! The commands that the first release did not have.
//!
//! To that release, `swarm-verify logs --action count` was about a session called `logs`. It still
//! is: where the words typed can only mean such a session, these commands are not declared.

use std::ffi::OsString;
use std::path::Path;

use clap::{ArgMatches, Command, FromArgMatches, Subcommand};

use super::{manage, map};
use crate::frame::{Context, Outcome, Run};

#[derive(Debug)]
pub(super) struct Later(Commands);

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Commands {
    /// Run a command for each input, several at a time; again, run only what is not done
    #[command(display_order = 0)]
    Map(Box<map::Map>),
    /// Print what a worker's attempts printed
    Logs(manage::Logs),
    /// Stop workers, on whichever host they run
    Cancel(manage::Cancel),
    /// Show this project's sessions, in tmp/swarm and tmp/mux
    List(manage::List),
    /// Remove old sessions in which nothing runs: this worktree's, else the main one's
    Clean(manage::Clean),
}

impl Run for Later {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.0 {
            Commands::Map(command) => command.run(cx),
            Commands::Logs(command) => command.run(cx),
            Commands::Cancel(command) => command.run(cx),
            Commands::List(command) => command.run(cx),
            Commands::Clean(command) => command.run(cx),
        }
    }
}

impl Subcommand for Later {
    fn augment_subcommands(swarm: Command) -> Command {
        if is_session_meant() { swarm } else { Commands::augment_subcommands(swarm) }
    }

    fn augment_subcommands_for_update(swarm: Command) -> Command {
        Self::augment_subcommands(swarm)
    }

    fn has_subcommand(name: &str) -> bool {
        Commands::has_subcommand(name)
    }
}

impl FromArgMatches for Later {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Commands::from_arg_matches(matches).map(Self)
    }

    fn from_arg_matches_mut(matches: &mut ArgMatches) -> Result<Self, clap::Error> {
        Commands::from_arg_matches_mut(matches).map(Self)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.update_from_arg_matches(matches)
    }
}

/// Whether `--action` was typed, or the only word is a command's name and an existing session's.
fn is_session_meant() -> bool {
    let words: Vec<OsString> =
        std::env::args_os().skip(1).take_while(|word| word != "--").collect();
    let has_action =
        |word: &OsString| word == "--action" || word.as_encoded_bytes().starts_with(b"--action=");
    let mut plain = words.iter().filter(|word| *word != "--json" && *word != "swarm");
    let is_session =
        |word: &str| Later::has_subcommand(word) && Path::new(word).join(".signals").is_dir();
    let only_word = plain.next().filter(|_| plain.next().is_none());
    words.iter().any(has_action) || only_word.and_then(|word| word.to_str()).is_some_and(is_session)
}
