use std::time::{Duration, SystemTime};

use clap::{Args, Subcommand};
use serde_json::json;
use workflow_state::{Bead, Gate, Outcome as Moved, Phase, Warning, Workflow};

use super::open_for;
use crate::frame::{Context, Exit, FailOpen, Failure, Outcome, Run, SessionArgs, duration};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire phase set iv-1 planned --session s1",
    "sidewire phase get iv-1 --session s1",
))]
pub(crate) struct Phases {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Move a bead to a phase; exit 1 if it may not go there
    Set(Set),
    /// Print a bead's phase; exit 1 if it has none
    Get(Get),
    /// Exit 0 if a bead may move from one phase to another, and 1 if not
    Check(Check),
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    "mkdir -p docs/plans && echo '# Login' >docs/plans/login.md",
    "sidewire phase set iv-1 planned --artifact docs/plans/login.md --reason 'plan written'",
))]
struct Set {
    #[command(flatten)]
    bead: BeadArgs,
    /// brainstorm, brainstorm-reviewed, strategized, planned, plan-reviewed, executing, shipping
    /// or done
    phase: Phase,
    /// Why it moves
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Make a move that is not allowed
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    fail_open: FailOpen,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire phase get iv-1 || echo 'no phase yet'"))]
struct Get {
    #[command(flatten)]
    bead: BeadArgs,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire phase check planned executing"))]
struct Check {
    /// The phase that it is in, or none
    from: String,
    /// The phase that it is to have
    to: Phase,
}

#[derive(Args, Debug)]
struct BeadArgs {
    /// The piece of work
    bead: String,
    /// Its Markdown file, under docs/brainstorms or docs/plans
    #[arg(long, value_name = "FILE")]
    artifact: Option<String>,
    /// The time that bd gets to answer
    #[arg(long, value_name = "DUR", value_parser = duration, default_value = "5s")]
    bd_timeout: Duration,
    #[command(flatten)]
    session: SessionArgs,
}

impl Run for Phases {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Set(command) => command.run(cx),
            Command::Get(command) => command.run(cx),
            Command::Check(command) => command.run(cx),
        }
    }
}

impl Run for Set {
    fn run(self, cx: &mut Context) -> Outcome {
        let workflow = open_for(&self.bead.session, cx)?;
        let gate = if self.force { Gate::Force } else { Gate::Enforce };
        let (to, reason) = (self.phase, self.reason.unwrap_or_default());
        let moved = self.bead.of(&workflow)?.set_phase(to, &reason, gate, SystemTime::now())?;
        warn(&moved.warnings, cx);
        let Moved::Stored(stored) = moved.outcome else {
            let why = format!("{}; --force overrides", refusal(moved.from, to));
            return Err(Failure::with(Exit::No, why));
        };
        if cx.json {
            cx.out.json(&json!({"from": moved.from, "to": to, "stored": stored}));
        }
        Ok(Exit::Yes)
    }
}

impl Run for Get {
    fn run(self, cx: &mut Context) -> Outcome {
        let workflow = open_for(&self.bead.session, cx)?;
        let reading = self.bead.of(&workflow)?.phase(SystemTime::now());
        warn(&reading.warnings, cx);
        let Some((phase, source)) = reading.found else {
            return Ok(Exit::No);
        };
        cx.show(&json!({"phase": phase, "source": source}), phase);
        Ok(Exit::Yes)
    }
}

impl Run for Check {
    fn run(self, _: &mut Context) -> Outcome {
        let from = match self.from.trim().to_lowercase().as_str() {
            "" | "none" | "(none)" => None,
            name => Some(name.parse()?),
        };
        if !self.to.may_follow(from) {
            return Err(Failure::with(Exit::No, refusal(from, self.to)));
        }
        Ok(Exit::Yes)
    }
}

impl BeadArgs {
    fn of<'a>(&self, workflow: &'a Workflow) -> Result<Bead<'a>, Failure> {
        let bead = workflow.bead(&self.bead)?.bd_timeout(self.bd_timeout);
        // Hooks pass `--artifact "$PLAN"` whether or not there is a plan yet.
        Ok(match self.artifact.as_deref() {
            None | Some("") => bead,
            Some(path) => bead.artifact(path),
        })
    }
}

fn refusal(from: Option<Phase>, to: Phase) -> String {
    let allowed: Vec<_> = Phase::after(from).iter().map(|phase| phase.as_str()).collect();
    let from = from.map_or("no phase", Phase::as_str);
    format!("cannot move from {from} to {to}, only to {}", allowed.join(", "))
}

fn warn(warnings: &[Warning], cx: &Context) {
    for warning in warnings {
        match warning {
            // Scripts look for the line that the shell hooks print.
            Warning::Desync { .. } => cx.note(format_args!("WARNING: {warning}")),
            _ => cx.warn(warning),
        }
    }
}
