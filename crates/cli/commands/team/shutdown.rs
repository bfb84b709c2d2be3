use clap::{Args, Subcommand};
use serde_json::json;
use team_store::{Sent, Vote};

use super::scope::{Scope, require_delivery};
use crate::frame::{Context, Outcome};

macro_rules! shutdown_example {
    ($line:literal) => {
        example!("sidewire team create demo --as lead", "sidewire team join demo --as ann", $line)
    };
}

#[derive(Args, Debug)]
#[command(after_help = shutdown_example!("sidewire team shutdown request --as ann"))]
pub(super) struct Shutdown {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Approve of a shutdown, and ask the leader for it
    #[command(after_help = shutdown_example!("sidewire team shutdown request --as ann"))]
    Request,
    /// Approve of a shutdown, and tell the others who did
    #[command(after_help = shutdown_example!("sidewire team shutdown approve --as lead"))]
    Approve,
    /// Withdraw your approval, and tell those who approve
    #[command(after_help = shutdown_example!("sidewire team shutdown reject --as lead"))]
    Reject,
    /// Print who approves, and whether shutdown is due
    #[command(after_help = shutdown_example!("sidewire team shutdown status"))]
    Status,
}

impl Shutdown {
    pub(super) fn run(self, scope: &Scope, cx: &mut Context) -> Outcome {
        let team = scope.team(cx)?;
        let (config, sent) = match self.command {
            Command::Request => team.vote(&scope.caller(cx)?, Vote::Request)?,
            Command::Approve => team.vote(&scope.caller(cx)?, Vote::Approve)?,
            Command::Reject => team.vote(&scope.caller(cx)?, Vote::Reject)?,
            Command::Status => (team.config()?, Sent::default()),
        };
        let (due, approvals) = (config.shutdown_is_due(), &config.shutdown_approvals);
        let verdict = if due { "due" } else { "not due" };
        let who = if approvals.is_empty() { "nobody".to_owned() } else { approvals.join(", ") };
        let line = format_args!("shutdown is {verdict}; approved by {who}");
        cx.show(&json!({ "due": due, "approvals": approvals }), line);

        if due && let count @ 1.. = team.board().list()?.unfinished().len() {
            cx.warn(format_args!(
                "opencode-teams may now delete the team; unfinished tasks: {count}"
            ));
        }
        require_delivery(&sent, cx)
    }
}
