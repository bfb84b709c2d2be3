use std::time::{Duration, SystemTime};

use clap::{Args, Subcommand};
use workflow_state::{Bead, Gate, Outcome as Moved, Phase, Warning, Workflow};

use super::open_for;
use crate::commands::guards::answer;
use crate::frame::{Context, Exit, FailOpen, Failure, Outcome, Run, SessionArgs, duration};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire phase set iv-1 planned --session s1",
    "sidewire phase show iv-1 --session s1",
))]
pub(crate) struct Phases {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Move a piece of work to a phase; exit 1 if it may not go there
    Set(Set),
    /// Print the phase of a piece of work; exit 1 if it has none
    Show(Show),
    /// Exit 0 if work may move from one phase to another, and 1 if not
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
    /// brainstorm, brainstorm-reviewed, strategized, planned, plan-reviewed, executing, shipping,
    /// reflect or done
    phase: Phase,
    /// Why it moves
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Make a move that is not allowed, or that cannot be judged
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    fail_open: FailOpen,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire phase show iv-1 || echo 'no phase yet'"))]
struct Show {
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
    /// The id of the piece of work, such as an issue in the beads tracker
    bead: String,
    /// Its Markdown file, under docs/brainstorms or docs/plans
    #[arg(long, value_name = "FILE")]
    artifact: Option<String>,
    /// The time that bd, the program of the beads tracker, gets to answer
    #[arg(long, value_name = "DUR", value_parser = duration, default_value = "5s")]
    timeout: Duration,
    #[command(flatten)]
    session: SessionArgs,
}

impl Run for Phases {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Set(command) => command.run(cx),
            Command::Show(command) => command.run(cx),
            Command::Check(command) => command.run(cx),
        }
    }
}

impl Run for Set {
    fn run(self, cx: &mut Context) -> Outcome {
        let workflow = open_for(&self.bead.session, cx)?;
        let gate = if self.force { Gate::Force } else { Gate::Enforce };
        let to = self.phase;
        let reason = self.reason.unwrap_or_default();
        let moved = self.bead.of(&workflow)?.set_phase(to, &reason, gate, SystemTime::now())?;
        warn(&moved.warnings, cx);
        if cx.json {
            cx.out.json(&moved);
        }
        match to.check_follows(moved.from) {
            Err(refusal) if moved.outcome == Moved::Blocked => {
                Err(Failure::with(Exit::No, format_args!("{refusal}; --force overrides")))
            }
            _ => Ok(Exit::Yes),
        }
    }
}

impl Run for Show {
    fn run(self, cx: &mut Context) -> Outcome {
        let workflow = open_for(&self.bead.session, cx)?;
        let reading = self.bead.of(&workflow)?.phase(SystemTime::now())?;
        warn(&reading.warnings, cx);
        let Some((name, _)) = reading.name() else { return Ok(Exit::No) };
        cx.show(&reading, name);
        Ok(Exit::Yes)
    }
}

impl Run for Check {
    fn run(self, cx: &mut Context) -> Outcome {
        let from = match self.from.trim().to_lowercase().as_str() {
            "" | "none" | "(none)" => None,
            name => Some(name.parse()?),
        };
        let checked = self.to.check_follows(from);
        let exit = answer("allowed", checked.is_ok(), cx);
        checked.map(|()| exit).map_err(|refusal| Failure::with(exit, refusal))
    }
}

impl BeadArgs {
    fn of<'a>(&self, workflow: &'a Workflow) -> Result<Bead<'a>, Failure> {
        let bead = workflow.bead(&self.bead)?.bd_timeout(self.timeout);
        // Hooks pass `--artifact "$PLAN"` whether or not there is a plan yet.
        Ok(match self.artifact.as_deref() {
            None | Some("") => bead,
            Some(path) => bead.artifact(path),
        })
    }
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
