use clap::{Args, Subcommand};
use task_board::Board;
use team_mail::{Sent, Vote};
use team_store::Scope;

use super::scope::{require_delivery, team};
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
    #[command(after_help = shutdown_example!("sidewire team shutdown show"))]
    #[command(alias = "status")]
    Show,
}

impl Shutdown {
    pub(super) fn run(self, scope: &Scope, cx: &mut Context) -> Outcome {
        let team = team(scope)?;
        let (config, sent) = match self.command {
            Command::Request => team_mail::vote(&team, &scope.caller()?, Vote::Request)?,
            Command::Approve => team_mail::vote(&team, &scope.caller()?, Vote::Approve)?,
            Command::Reject => team_mail::vote(&team, &scope.caller()?, Vote::Reject)?,
            Command::Show => (team.config()?, Sent::default()),
        };
        let state = team_mail::Shutdown::of(&config);
        if state.due
            && let count @ 1.. = Board::of(&team).list()?.unfinished().len()
        {
            cx.warn_each([format!(
                "opencode-teams may now delete the team; unfinished tasks: {count}"
            )]);
        }
        cx.show(&state, &state);
        require_delivery(&sent, cx)
    }
}
