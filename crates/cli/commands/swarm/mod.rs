mod launch;
mod manage;
mod map;
mod report;
mod signal;
mod status;
mod summary;
mod verdict;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use clap::{Args, Subcommand};
use swarm_verify::{Criteria, Name, Session};

use crate::frame::{Context, Failure, Outcome, Run};
pub(crate) use signal::Signal;
use summary::{Action, Summary};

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
    /// The swarm's directory, when no command is given
    #[arg(required = true)]
    session: Option<PathBuf>,
    // More words mean that the first was no swarm, but a mistyped command.
    #[arg(hide = true, trailing_var_arg = true)]
    surplus: Vec<OsString>,
    /// What to print then
    #[arg(long, default_value = "summary", requires = "session")]
    action: Action,
    #[command(flatten)]
    judging: Judging,
    /// Keep the signal files in this directory, and look nowhere else
    #[arg(long, value_name = "DIR", global = true, display_order = 96)]
    signals_dir: Option<PathBuf>,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Run a command for each input, several at a time; again, run only what is not done
    Map(Box<map::Map>),
    /// Run one command as a worker, and record how it went
    Run(launch::Launch),
    /// Say who is not done, and why; exit 0 if every worker is done
    Status(status::Status),
    /// Block until every worker has ended, then do as status does; exit 124 on timeout
    Wait(status::Wait),
    /// Say what became of each worker, and what it cost; what needs you comes first
    Report(report::ReportOnWorkers),
    /// Print what a worker's attempts printed
    Logs(manage::Logs),
    /// Stop workers, on whichever host they run
    Cancel(manage::Cancel),
    /// Show this project's swarms, in tmp/swarm and tmp/mux
    List(manage::List),
    /// Remove old swarms in which nothing runs: this worktree's, else the main one's
    Clean(manage::Clean),
    /// Add workers to the roster, the list of those that must finish
    Expect(launch::Expect),
    /// Print the workers that have not reported and are not running
    Missing(status::Missing),
    #[command(about = Signal::ABOUT)]
    Signal(Signal),
    /// Print how many are done, and who failed, is invalid or is missing
    Summary(Summary),
    /// Print how many are done
    Count(Summary),
    /// Print each failure and its error
    Failures(Summary),
    /// Print each completed worker's output
    Paths(Summary),
    /// Print each completed worker's size
    Sizes(Summary),
    /// Print the sum of those sizes
    TotalSize(Summary),
    /// Print a line of JSON; exit 0 if enough workers are done, and no other is left
    Check(summary::Check),
}

#[derive(Args, Clone, Debug)]
struct SessionDir {
    /// The swarm: a directory for one batch of workers, such as tmp/swarm/NAME
    session: PathBuf,
    #[arg(from_global)]
    signals_dir: Option<PathBuf>,
}

// What a worker must show to be done.
#[derive(Args, Debug)]
struct Judging {
    /// Take the signal files at their word, for a swarm whose outputs have been moved
    #[arg(long, requires = "session")]
    trust: bool,
    /// A success must name its output, and give its exact size
    #[arg(long, requires = "session")]
    strict: bool,
    /// Accept an empty output
    #[arg(long, requires = "session")]
    allow_empty: bool,
    /// Accept an output that was there before, and that its worker left alone
    #[arg(long, requires = "session")]
    allow_unchanged: bool,
}

impl Judging {
    fn criteria(&self) -> Criteria {
        let &Self { trust, strict, allow_empty, allow_unchanged } = self;
        Criteria { trust, strict, allow_empty, allow_unchanged, ..Criteria::default() }
    }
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
            let session = SessionDir { session, signals_dir }.open();
            return self.action.print(&session, &self.judging.criteria(), cx);
        };
        match command {
            Command::Map(command) => command.run(cx),
            Command::Report(command) => command.run(cx),
            Command::Logs(command) => command.run(cx),
            Command::Cancel(command) => command.run(cx),
            Command::List(command) => command.run(cx),
            Command::Clean(command) => command.run(cx),
            Command::Signal(command) => command.run(cx),
            Command::Summary(command) => command.print(Action::Summary, cx),
            Command::Count(command) => command.print(Action::Count, cx),
            Command::Failures(command) => command.print(Action::Failures, cx),
            Command::Paths(command) => command.print(Action::Paths, cx),
            Command::Sizes(command) => command.print(Action::Sizes, cx),
            Command::TotalSize(command) => command.print(Action::TotalSize, cx),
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
            "unexpected argument \"{}\" after the swarm",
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
