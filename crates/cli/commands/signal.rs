use std::path::PathBuf;
use std::time::SystemTime;

use clap::{Args, Subcommand};
use serde::Serialize;
use signal_writer::{AgentSignal, Error, Event, Project, Signal};

use crate::frame::{Context, Exit, FailOpen, Failure, Outcome, Run, SessionArgs};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire signal emit reserve 'reserved src/*.rs' --agent a1",
    "sidewire signal tail",
))]
pub(crate) struct Signals {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Append a signal to this agent's log, and mirror it to interband
    Emit(Emit),
    /// Print this agent's last signal; exit 1 if there is none
    Latest(Latest),
    /// Print the signals of all the project's agents, oldest first
    Tail(Tail),
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire signal emit reserve 'reserved src/*.rs' --agent a1"))]
struct Emit {
    /// reserve, release or message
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
    "sidewire signal emit message 'tests pass' --agent a1",
    "sidewire signal latest --agent a1",
))]
struct Latest {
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
    /// The agent's id [default: $INTERMUTE_AGENT_ID]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
}

#[derive(Args, Debug)]
struct Place {
    /// The project [default: $INTERLOCK_PROJECT_SLUG, else the name of the git top level]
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
            Command::Latest(command) => command.run(cx),
            Command::Tail(command) => command.run(cx),
        }
    }
}

impl Run for Emit {
    fn run(self, cx: &mut Context) -> Outcome {
        let Some(agent) = self.agent.id(cx) else {
            return Ok(Exit::Yes);
        };
        let signal =
            Signal::new(self.event, &self.text, SystemTime::now()).map_err(Failure::new)?;
        let session = self.session.resolve(cx)?.id.unwrap_or_default();
        let emitted = self.place.project(cx)?.log(&agent)?.with_session(&session).emit(&signal)?;
        cx.warn_each(emitted.mirror_error);
        if cx.json {
            cx.out.json(&signal);
        }
        Ok(Exit::Yes)
    }
}

impl Run for Latest {
    fn run(self, cx: &mut Context) -> Outcome {
        let unknown = "no agent id: give --agent or set INTERMUTE_AGENT_ID";
        let agent = self.agent.id(cx).ok_or_else(|| Failure::with(Exit::No, unknown))?;
        let Some(signal) = self.place.project(cx)?.log(&agent)?.latest()? else {
            return Ok(Exit::No);
        };
        cx.show(&signal, describe(&agent, &signal));
        Ok(Exit::Yes)
    }
}

impl Run for Tail {
    fn run(self, cx: &mut Context) -> Outcome {
        let mut tail = self.place.project(cx)?.tail();
        print(tail.read()?, cx);
        if !self.follow {
            return Ok(Exit::Yes);
        }
        loop {
            print(tail.wait(Some(cx.out.keep_following()?))?, cx);
        }
    }
}

impl Agent {
    fn id(self, cx: &Context) -> Option<String> {
        self.agent.filter(|id| !id.is_empty()).or_else(|| signal_writer::agent_id(&cx.env))
    }
}

impl Place {
    fn project(self, cx: &Context) -> Result<Project, Failure> {
        let dir = self.dir.map_or_else(|| signal_writer::signal_dir(&cx.env), Ok)?;
        let slug = match self.project {
            Some(slug) => slug,
            None => signal_writer::project_slug(&cx.env, &cx.working_dir()?),
        };
        Ok(Project::new(&cx.env, dir, &slug)?)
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
