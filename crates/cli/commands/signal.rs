use std::path::PathBuf;
use std::time::SystemTime;

use clap::{Args, Subcommand};
use serde::Serialize;
use signal_writer::{AgentSignal, Caller, Error, Event, Project, Repo, Signal};

use crate::frame::{Context, Exit, FailOpen, Failure, Outcome, Run, SessionArgs};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire signal emit reserve 'reserved src/*.rs' --as a1",
    "sidewire signal tail",
))]
pub(crate) struct Signals {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Add a short line to this agent's log, for status lines to show
    Emit(Emit),
    /// Print this agent's last signal; exit 1 if there is none
    Show(Show),
    /// Print the signals of all the project's agents, oldest first
    Tail(Tail),
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire signal emit reserve 'reserved src/*.rs' --as a1"))]
struct Emit {
    /// reserve, release, message or escalation
    event: Event,
    /// What to show; cut at 99 characters
    #[arg(allow_hyphen_values = true)]
    text: String,
    #[command(flatten)]
    agent: Agent,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    fail_open: FailOpen,
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire signal emit message 'tests pass' --as a1",
    "sidewire signal show --as a1",
))]
struct Show {
    #[command(flatten)]
    agent: Agent,
    #[command(flatten)]
    place: Place,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire signal tail --project shop"))]
struct Tail {
    /// Go on printing signals as they come
    #[arg(short, long)]
    follow: bool,
    #[command(flatten)]
    place: Place,
}

#[derive(Args, Debug)]
struct Agent {
    /// The agent's name [default: $INTERMUTE_AGENT_ID, $SIDEWIRE_AGENT, or that of its session]
    #[arg(long = "as", value_name = "NAME")]
    agent: Option<String>,
}

#[derive(Args, Debug)]
struct Place {
    /// The project [default: $INTERLOCK_PROJECT_SLUG, else the name of the repository]
    #[arg(long, value_name = "SLUG")]
    project: Option<String>,
    /// The directory of the logs [default: $INTERLOCK_SIGNAL_DIR, else /var/run/intermute/signals]
    #[arg(long)]
    dir: Option<PathBuf>,
}

impl Run for Signals {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Emit(command) => command.run(cx),
            Command::Show(command) => command.run(cx),
            Command::Tail(command) => command.run(cx),
        }
    }
}

impl Run for Emit {
    fn run(self, cx: &mut Context) -> Outcome {
        let repo = cx.repo()?;
        let session = self.session.resolve(cx)?;
        let Some(agent) = self.agent.name(session.id.as_deref(), &repo, cx)? else {
            if cx.json {
                cx.out.line("null");
            }
            return Ok(Exit::Yes);
        };
        let signal =
            Signal::new(self.event, &self.text, SystemTime::now()).map_err(Failure::new)?;
        let log = self.place.project(&repo, cx)?.log(&agent)?;
        let emitted = log.with_session(&session.id.unwrap_or_default()).emit(&signal)?;
        cx.warn_each(emitted.mirror_error);
        if cx.json {
            cx.out.json(&signal);
        }
        Ok(Exit::Yes)
    }
}

impl Run for Show {
    fn run(self, cx: &mut Context) -> Outcome {
        let repo = cx.repo()?;
        let Some(agent) = self.agent.name(None, &repo, cx)? else {
            return Err(Failure::with(Exit::No, "no agent name: give --as, or set SIDEWIRE_AGENT"));
        };
        let Some(signal) = self.place.project(&repo, cx)?.log(&agent)?.latest()? else {
            return Ok(Exit::No);
        };
        cx.show(&signal, describe(&agent, &signal));
        Ok(Exit::Yes)
    }
}

impl Run for Tail {
    fn run(self, cx: &mut Context) -> Outcome {
        let mut tail = self.place.project(&cx.repo()?, cx)?.tail();
        print(tail.read()?, cx);
        if !self.follow {
            return Ok(Exit::Yes);
        }
        loop {
            print(tail.wait(&until::Until::at(cx.out.keep_following()?))?, cx);
        }
    }
}

impl Agent {
    fn name(
        &self,
        session: Option<&str>,
        repo: &Repo,
        cx: &Context,
    ) -> Result<Option<String>, Error> {
        let given = self.agent.as_deref().filter(|name| !name.is_empty());
        signal_writer::agent_name(&Caller::new(&cx.env, repo).named(given).in_session(session))
    }
}

impl Place {
    fn project(self, repo: &Repo, cx: &Context) -> Result<Project, Error> {
        let dir = self.dir.map_or_else(|| signal_writer::signal_dir(&cx.env), Ok)?;
        match self.project {
            Some(slug) => Project::new(&cx.env, dir, &slug),
            None => Project::of_repo(&cx.env, dir, repo),
        }
    }
}

fn print(signals: Vec<Result<AgentSignal, Error>>, cx: &mut Context) {
    #[derive(Serialize)]
    struct Line<'a> {
        agent: &'a str,
        #[serde(flatten)]
        signal: &'a Signal,
    }
    for read in &signals {
        match read {
            Ok(AgentSignal { agent, signal, .. }) => {
                cx.show(&Line { agent, signal }, describe(agent, signal));
            }
            Err(unreadable) => cx.warn(unreadable),
        }
    }
}

fn describe(agent: &str, signal: &Signal) -> String {
    format!("{} {agent} {}: {}", signal.timestamp(), signal.icon(), signal.text())
}
