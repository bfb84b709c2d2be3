use std::time::SystemTime;

use clap::{Args, Subcommand};
use workflow_state::Agent;

use super::{open, open_for};
use crate::frame::{Context, Exit, FailOpen, Outcome, Run, SessionArgs};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire inflight write 'agent-1=review the parser'",
    "sidewire inflight take",
))]
pub(crate) struct Inflight {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Record this session's agents that are still running
    Write(Write),
    /// Print the record as JSON and remove it; exit 1 for all callers but one
    #[command(after_help = example!("sidewire inflight take || echo 'nobody is running'"))]
    Take,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire inflight write 'agent-1=review the parser' --session s1"))]
struct Write {
    /// An agent's id, and what it was asked to do
    #[arg(value_name = "ID=TASK", required = true)]
    agents: Vec<Agent>,
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    fail_open: FailOpen,
}

impl Run for Inflight {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Write(Write { agents, session, .. }) => {
                let count = agents.len();
                open_for(&session, cx)?.write_inflight(agents, SystemTime::now())?;
                if cx.json {
                    cx.out.json(&serde_json::json!({"recorded": count}));
                }
            }
            Command::Take => {
                let Some(held) = open(cx)?.hold_inflight()? else { return Ok(Exit::No) };
                cx.out.json(held.record());
                cx.out.deliver()?;
                held.remove()?;
            }
        }
        Ok(Exit::Yes)
    }
}
