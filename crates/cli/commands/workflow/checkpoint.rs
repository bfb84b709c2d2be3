use std::time::SystemTime;

use clap::{Args, Subcommand};
use serde_json::json;
use workflow_state::Step;

use super::open;
use crate::commands::guards::answer;
use crate::frame::{Context, Exit, FailOpen, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire checkpoint write --bead iv-1 --phase planned --step plan",
    "sidewire checkpoint show",
))]
pub(crate) struct Checkpoint {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Add a completed step to the checkpoint
    Write(Write),
    /// Print the checkpoint, or {} if there is none
    #[command(after_help = example!("sidewire checkpoint show"))]
    Show,
    /// Exit 1 if HEAD has moved since the checkpoint
    #[command(after_help = example!("sidewire checkpoint validate && echo 'safe to resume'"))]
    Validate,
    /// Remove the checkpoint
    #[command(after_help = example!("sidewire checkpoint clear"))]
    Clear,
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire checkpoint write --bead iv-1 --phase planned --step plan --decision 'use SQLite'",
))]
struct Write {
    /// The id of the piece of work, such as an issue in the beads tracker
    #[arg(long, value_name = "ID")]
    bead: String,
    /// Its phase now
    #[arg(long)]
    phase: String,
    /// What was completed
    #[arg(long)]
    step: String,
    /// Its plan [default: the one in the checkpoint]
    #[arg(long, value_name = "PATH")]
    plan: Option<String>,
    /// A decision to remember; the newest five are kept
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    decision: Option<String>,
    #[command(flatten)]
    fail_open: FailOpen,
}

impl Run for Checkpoint {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Write(command) => command.run(cx),
            Command::Show => show(cx),
            Command::Validate => validate(cx),
            Command::Clear => {
                answer("removed", open(cx)?.clear_checkpoint()?, cx);
                Ok(Exit::Yes)
            }
        }
    }
}

impl Run for Write {
    fn run(self, cx: &mut Context) -> Outcome {
        let Self { bead, phase, step: name, plan, decision, .. } = self;
        let step = Step { bead, phase, name, plan, decision };
        let checkpoint = open(cx)?.record_step(&step, SystemTime::now())?;
        if cx.json {
            cx.out.json(&checkpoint);
        }
        Ok(Exit::Yes)
    }
}

fn show(cx: &mut Context) -> Outcome {
    match open(cx)?.checkpoint()? {
        Some(checkpoint) if cx.json => cx.out.json(&checkpoint),
        Some(checkpoint) => cx.out.text(&checkpoint.to_string()),
        None => cx.out.line("{}"),
    }
    Ok(Exit::Yes)
}

fn validate(cx: &mut Context) -> Outcome {
    let workflow = open(cx)?;
    let drift = workflow.checkpoint()?.map_or(Ok(None), |it| workflow.drift(&it))?;
    if cx.json {
        cx.out.json(&json!({"drift": drift}));
    } else if let Some(drift) = &drift {
        cx.out.line(format_args!("WARNING: {drift}"));
    }
    Ok(Exit::yes_if(drift.is_none()))
}
