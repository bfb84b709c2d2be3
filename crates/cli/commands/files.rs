use std::path::PathBuf;
use std::time::Duration;

use agents::Caller;
use clap::{Args, Subcommand};
use reservations::{Request, Reservations, Until};

use crate::frame::{Context, Exit, Failure, ListArgs, Outcome, Run, duration};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire files reserve 'src/**' --reason 'renaming the parser' --as ann",
    "sidewire files list",
    "sidewire files release --as ann",
))]
pub(crate) struct Files {
    #[command(subcommand)]
    command: Command,
    /// Who you are [default: $SIDEWIRE_AGENT, else your session's name]
    #[arg(long = "as", global = true, value_name = "AGENT", display_order = 91)]
    name: Option<String>,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Reserve paths, all or none, or renew them; exit 1 if another agent is in the way
    Reserve(Reserve),
    /// End reservations; exit 1 if a pattern names none
    Release(Release),
    /// Show who holds what
    List(List),
    /// Exit 1 if another agent holds one of these paths exclusively
    Check(Check),
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire files reserve Cargo.toml 'src/{lexer,parser}/*.rs' --wait 5m --as ann",
))]
struct Reserve {
    /// A file, a directory, or a quoted glob with * ? [a-z] {a,b} **
    #[arg(required = true, value_name = "PATTERN")]
    patterns: Vec<String>,
    /// Let others reserve the same paths, if they do so with --shared too
    #[arg(long)]
    shared: bool,
    /// End this long after the last renewal; 24h at most [default: 15m]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    ttl: Option<Duration>,
    /// What to tell an agent that is refused
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Wait this long for the paths to come free, and then exit 124
    #[arg(long, value_name = "DUR", value_parser = duration)]
    wait: Option<Duration>,
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire files reserve src/a.rs src/b.rs --as ann",
    "sidewire files release src/a.rs --as ann",
))]
struct Release {
    /// What you reserved, or a directory that it is in [default: all of yours]
    #[arg(value_name = "PATTERN")]
    patterns: Vec<String>,
    /// Also end other agents' reservations that overlap a pattern, and mail them
    #[arg(long)]
    force: bool,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire files list --json"))]
struct List {
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire files check src/main.rs --as ann"))]
struct Check {
    /// A file or a directory, taken literally
    #[arg(required_unless_present = "staged", conflicts_with = "staged", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check what git would commit. A person, who has no agent name, is only warned
    #[arg(long)]
    staged: bool,
    #[command(flatten)]
    list: ListArgs,
}

impl Run for Files {
    fn run(self, cx: &mut Context) -> Outcome {
        let repo = cx.repo()?;
        repo.require_state()?;
        let store = Reservations::of(&cx.env, &repo);
        let caller = Caller::new(&cx.env, &repo).named(self.name.as_deref());
        match self.command {
            Command::Reserve(command) => command.run(&store, caller.name_or_assign(None)?, cx),
            Command::Release(command) => command.run(&store, caller.name_or_assign(None)?, cx),
            Command::List(command) => command.run(&store, cx),
            Command::Check(command) => {
                // An agent without a name holds nothing, and a mere look must not write one.
                let agent = caller.name(None)?.or_else(|| agents::session_id(&cx.env));
                command.run(&store, agent, cx)
            }
        }
    }
}

impl Reserve {
    fn run(self, store: &Reservations, agent: Option<String>, cx: &mut Context) -> Outcome {
        let mut request = Request::new(&require_name(agent)?, self.patterns).shared(self.shared);
        request = request.reason(&self.reason.unwrap_or_default());
        if let Some(ttl) = self.ttl {
            request = request.ttl(ttl);
        }
        let mut answer = match self.wait {
            Some(limit) => store.reserve(&request, &Until::after(limit))?,
            None => store.try_reserve(&request)?,
        };
        answer.warnings.extend(notices::of_reservations(&cx.env, store.repo(), &answer.events));
        cx.warn_each(&answer.warnings);
        if cx.json {
            cx.out.json(&answer);
        } else {
            cx.out.list(&answer.granted, true);
            answer.conflicts.iter().for_each(|conflict| cx.tell(conflict));
        }
        match self.wait {
            _ if answer.is_granted() => Ok(Exit::Yes),
            Some(limit) => Err(Failure::timed_out(limit, "the paths to come free")),
            None => Ok(Exit::No),
        }
    }
}

impl Release {
    fn run(self, store: &Reservations, agent: Option<String>, cx: &mut Context) -> Outcome {
        let mut done = if self.force && !self.patterns.is_empty() {
            store.release_by_force(agent.as_deref(), &self.patterns)?
        } else {
            store.release(&require_name(agent)?, &self.patterns)?
        };
        done.warnings.extend(notices::of_reservations(&cx.env, store.repo(), &done.events));
        cx.warn_each(&done.warnings);
        if cx.json {
            cx.out.json(&done);
        } else {
            cx.out.list(done.lines(), true);
            done.not_held.iter().for_each(|pattern| cx.tell(pattern));
        }
        Ok(Exit::yes_if(done.not_held.is_empty()))
    }
}

impl List {
    fn run(self, store: &Reservations, cx: &mut Context) -> Outcome {
        let listing = store.list()?;
        cx.warn_each(&listing.warnings);
        if cx.json {
            cx.out.json(&listing);
        } else {
            cx.out.list(&listing.reservations, self.list.all);
        }
        Ok(Exit::Yes)
    }
}

impl Check {
    fn run(self, store: &Reservations, agent: Option<String>, cx: &mut Context) -> Outcome {
        let verdict = if self.staged {
            store.check_staged(agent.as_deref())?
        } else {
            store.check(agent.as_deref(), &self.paths)?
        };
        if cx.json {
            cx.out.json(&verdict);
        } else {
            cx.out.list(&verdict.conflicts, self.list.all);
        }
        // The conflicts should come before what is said about them. The frame reports a failure.
        let _ = cx.out.flush();
        cx.warn_each(&verdict.warnings);
        if self.staged && !verdict.allowed {
            cx.tell("leave those files out of the commit, or ask the holder to release them");
        }
        Ok(Exit::yes_if(verdict.allowed))
    }
}

fn require_name(agent: Option<String>) -> Result<String, Failure> {
    agent.ok_or_else(|| Failure::new("no agent name: give --as or set SIDEWIRE_AGENT"))
}
