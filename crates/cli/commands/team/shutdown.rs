use clap::{Args, Subcommand};
use task_board::{Board, Refusal};
use team_mail::{Sent, Vote};
use team_store::{AgentId, Config, Scope, Team};

use super::scope::{require_delivery, team};
use crate::frame::{Context, Exit, Failure, Outcome};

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
    /// Approve even if that makes the shutdown due while tasks are unfinished
    #[arg(long, global = true)]
    force: bool,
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
    Show,
}

impl Shutdown {
    pub(super) fn run(self, scope: &Scope, cx: &mut Context) -> Outcome {
        let team = team(scope)?;
        let vote = match self.command {
            Command::Request => Vote::Request,
            Command::Approve => Vote::Approve,
            Command::Reject => Vote::Reject,
            Command::Show => return show(&team.config()?, &Sent::default(), cx),
        };
        let voter = scope.caller()?;
        if vote != Vote::Reject && !self.force {
            refuse_loss_of_tasks(&team, &voter)?;
        }
        let (config, sent) = team_mail::vote(&team, &voter, vote)?;
        show(&config, &sent, cx)
    }
}

fn refuse_loss_of_tasks(team: &Team, voter: &AgentId) -> Result<(), Failure> {
    let mut config = team.config()?;
    config.shutdown_approvals.push(voter.to_string());
    if config.shutdown_is_due()
        && let unfinished @ [_, ..] = Board::of(team).list()?.unfinished().as_slice()
    {
        let refusal = Refusal::Unfinished(unfinished.to_vec());
        let message = format!("{refusal}; opencode-teams would delete them, so this needs --force");
        return Err(Failure::with(Exit::No, message));
    }
    Ok(())
}

fn show(config: &Config, sent: &Sent, cx: &mut Context) -> Outcome {
    let state = team_mail::Shutdown::of(config);
    cx.show(&state, &state);
    require_delivery(sent, cx)
}
