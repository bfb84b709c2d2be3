mod claims;
mod later;
mod launch;
mod manage;
mod map;
mod signal;
mod truth;
mod verdict;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use clap::{Args, Subcommand};
use swarm_verify::{Name, Session};

use crate::frame::{Context, Failure, Outcome, Run};
use claims::{Action, Claims};
pub(crate) use signal::Signal;

#[derive(Args, Debug)]
#[command(
    subcommand_negates_reqs = true,
    arg_required_else_help = true,
    after_help = example!(
        "swarm-verify map tmp/swarm/s1 api db --stdout 'out/{name}.md' -- echo reviewed {}",
        "swarm-verify summary tmp/swarm/s1",
        "swarm-verify status tmp/swarm/s1",
    ),
)]
pub(crate) struct Swarm {
    #[command(subcommand)]
    command: Option<Command>,
    /// The session's directory, when no command is given
    #[arg(required = true)]
    session: Option<PathBuf>,
    // More words mean that the first was no session, but a mistyped command.
    #[arg(hide = true, trailing_var_arg = true)]
    surplus: Vec<OsString>,
    /// What to print then
    #[arg(long, default_value = "summary", requires = "session")]
    action: Action,
    /// Keep the signals in this directory, and look nowhere else
    #[arg(long, value_name = "DIR", global = true, display_order = 96)]
    signals_dir: Option<PathBuf>,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    #[command(flatten)]
    Later(later::Later),
    /// Run one command as a worker, and record how it went
    Run(launch::Launch),
    /// Check what the workers claim against the disk; exit 0 if every worker is done
    Status(truth::Status),
    /// Block until every worker has ended, then do as status does; exit 124 on timeout
    Wait(truth::Wait),
    /// Add workers to the roster, the list of those that must finish
    Expect(launch::Expect),
    /// Print the workers that have not reported and are not running
    Missing(truth::Missing),
    #[command(about = Signal::ABOUT)]
    Signal(Signal),
    /// Print what the workers claim, unchecked
    Summary(Claims),
    /// Print how many claim success
    Count(Claims),
    /// Print each failure and its error
    Failures(Claims),
    /// Print each completed worker's output
    Paths(Claims),
    /// Print each completed worker's size
    Sizes(Claims),
    /// Print the sum of those sizes
    TotalSize(Claims),
    /// Print a line of JSON; exit 0 if enough workers claim success and none failed
    Check(claims::Check),
}

#[derive(Args, Clone, Debug)]
struct SessionDir {
    /// The session: a directory for one batch of workers, such as tmp/swarm/NAME
    session: PathBuf,
    #[arg(from_global)]
    signals_dir: Option<PathBuf>,
}

impl Swarm {
    pub(crate) const ABOUT: &str =
        "Run many workers, and learn which really finished without reading their output";

    /// Declares only the command that was typed, if one was. clap copies each global flag into every
    /// command, which for all of them is a tenth of a `summary`.
    pub(crate) fn declare(program: clap::Command, first_word: Option<&OsStr>) -> clap::Command {
        let whole = Self::augment_args(program.clone());
        let Some(typed) = first_word.and_then(|word| whole.find_subcommand(word)) else {
            return whole;
        };
        program.args(whole.get_arguments()).subcommand(typed).subcommand_negates_reqs(true)
    }
}

impl Run for Swarm {
    fn run(self, cx: &mut Context) -> Outcome {
        let Some(command) = self.command else {
            let (session, signals_dir) = (self.session.unwrap_or_default(), self.signals_dir);
            if let Some(surplus) = self.surplus.first() {
                return Err(not_a_command(&session, surplus));
            }
            return self.action.print(&SessionDir { session, signals_dir }.open(), cx);
        };
        match command {
            Command::Later(command) => command.run(cx),
            Command::Signal(command) => command.run(cx),
            Command::Summary(claims) => claims.print(Action::Summary, cx),
            Command::Count(claims) => claims.print(Action::Count, cx),
            Command::Failures(claims) => claims.print(Action::Failures, cx),
            Command::Paths(claims) => claims.print(Action::Paths, cx),
            Command::Sizes(claims) => claims.print(Action::Sizes, cx),
            Command::TotalSize(claims) => claims.print(Action::TotalSize, cx),
            Command::Check(command) => command.run(cx),
            Command::Expect(command) => command.run(cx),
            Command::Run(command) => command.run(cx),
            Command::Status(command) => command.run(cx),
            Command::Missing(command) => command.run(cx),
            Command::Wait(command) => command.run(cx),
        }
    }
}

impl SessionDir {
    fn open(self) -> Session {
        let session = Session::new(self.session);
        match self.signals_dir {
            Some(dir) => session.only_in(dir),
            None => session,
        }
    }
}

/// Has clap say which command may have been meant.
fn not_a_command(word: &std::path::Path, surplus: &OsString) -> Failure {
    if word.exists() {
        return Failure::new(format!(
            "unexpected argument \"{}\" after the session",
            surplus.display()
        ));
    }
    let swarm =
        Command::augment_subcommands(clap::Command::new("swarm-verify").no_binary_name(true));
    match swarm.try_get_matches_from([word]) {
        Err(usage) => Failure::Usage(usage),
        Ok(_) => Failure::new(format!("\"{}\" is not a command", word.display())),
    }
}

/// A worker, which may be given as its file is named.
fn worker(text: &str) -> Result<Name, state_file::Error> {
    Name::parse(text.strip_suffix(".done").or(text.strip_suffix(".fail")).unwrap_or(text))
}
