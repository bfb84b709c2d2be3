//! `sidewire team`.

pub(super) mod scope;
mod shutdown;

use std::time::Duration;

use clap::{Args, Subcommand};
use serde_json::json;
use task_board::Board;
use team_mail::{Answer, Questions};
use team_store::{AgentId, Member, NewTeam, Scope, Team, TeamName, Topology, Until};

use crate::frame::{Context, Exit, Outcome, Run, duration};
use scope::{ScopeArgs, await_reply, team};

macro_rules! request_example {
    ($line:literal) => {
        example!(
            "sidewire team create demo --as lead",
            "sidewire team join demo --request --timeout 1m --as ann &",
            "sidewire inbox wait --as lead",
            $line,
        )
    };
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire team create demo --as lead",
    "sidewire team join demo --as ann",
    "sidewire team show",
))]
pub(crate) struct Teams {
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Create a team, with you as its leader
    #[command(after_help = example!("sidewire team create demo --as lead"))]
    Create(Create),
    /// Become a member of a team
    #[command(after_help = example!(
        "sidewire team create demo --as lead",
        "OPENCODE_AGENT_TYPE=reviewer sidewire team join demo --as ann",
    ))]
    Join(Join),
    /// As the leader, let in an agent that ran `join --request`
    #[command(after_help = request_example!("sidewire team admit ann --as lead; wait"))]
    Admit(Verdict),
    /// As the leader, turn down an agent that ran `join --request`
    #[command(after_help = request_example!("sidewire team refuse ann --reason full --as lead; wait"))]
    Refuse(Verdict),
    /// Stop being a member; your inbox and your claims stay
    #[command(after_help = example!(
        "sidewire team create demo --as lead",
        "sidewire team join demo --as ann",
        "sidewire team leave --as ann",
    ))]
    Leave,
    /// Print the name of each team
    #[command(after_help = example!("sidewire team list"))]
    List,
    /// Print a team's members
    #[command(after_help = example!("sidewire team create demo --as lead", "sidewire team show"))]
    Show,
    /// Delete a team with its tasks and inboxes
    #[command(after_help = example!(
        "sidewire team create demo --as lead",
        "sidewire team delete demo",
    ))]
    Delete {
        /// The team
        name: TeamName,
        /// Even if tasks are unfinished
        #[arg(long)]
        force: bool,
    },
    /// Agree on ending a team
    Shutdown(shutdown::Shutdown),
}

#[derive(Args, Debug)]
struct Create {
    /// Letters, digits, _ and -
    name: TeamName,
    /// What the team is for
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// flat, or hierarchical if only leaders and task managers may claim [default: flat]
    #[arg(long)]
    topology: Option<Topology>,
}

#[derive(Args, Debug)]
struct Join {
    /// The team
    name: TeamName,
    /// Ask the leader first, and wait for the answer; exit 1 if it is no
    #[arg(long)]
    request: bool,
    /// With --request: exit 124 after this long [default: wait for ever]
    #[arg(long, value_name = "DUR", value_parser = duration, requires = "request")]
    timeout: Option<Duration>,
}

#[derive(Args, Debug)]
struct Verdict {
    /// Who has asked to join
    agent: AgentId,
    /// What to tell them
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Admission {
    Admit,
    Refuse,
}

impl Run for Teams {
    fn run(self, cx: &mut Context) -> Outcome {
        self.scope.run(cx, |scope, cx| self.command.run(scope, cx))
    }
}

impl Command {
    fn run(self, scope: &Scope, cx: &mut Context) -> Outcome {
        match self {
            Self::Create(Create { name, description, topology }) => {
                let new =
                    NewTeam::led_by(scope.member()?).description(description).topology(topology);
                show_if_json(&scope.store().create(&name, new)?, cx)
            }
            Self::Join(command) => command.run(scope, cx),
            Self::Admit(verdict) => verdict.give(Admission::Admit, scope, cx),
            Self::Refuse(verdict) => verdict.give(Admission::Refuse, scope, cx),
            Self::Leave => {
                let team = team(scope)?;
                team.leave(&scope.caller()?)?;
                show_if_json(&team, cx)
            }
            Self::List => list(&scope.store().teams()?, cx),
            Self::Show => show(&team(scope)?, cx),
            Self::Delete { name, force } => {
                let team = scope.store().team(&name)?;
                if force {
                    team.force_delete()?
                } else {
                    Board::of(&team).delete_team()?
                }
                cx.show(&json!({ "deleted": name }), format_args!("deleted team {name}"));
                Ok(Exit::Yes)
            }
            Self::Shutdown(command) => command.run(scope, cx),
        }
    }
}

impl Join {
    fn run(self, scope: &Scope, cx: &mut Context) -> Outcome {
        let team = scope.store().team(&self.name)?;
        let me = scope.member()?;
        let limit = self.timeout.unwrap_or(Duration::MAX);
        let until = Until::after(limit);
        if !self.request {
            team.join(me)?;
        } else if let Some(request) = Questions::of(&team.until(&until)).ask_to_join(me)? {
            return await_reply(&team, &request.id, &request.from, &until, limit, cx);
        }
        show_if_json(&team, cx)
    }
}

impl Verdict {
    fn give(self, admission: Admission, scope: &Scope, cx: &mut Context) -> Outcome {
        let is_admitted = admission == Admission::Admit;
        let answer = Answer::saying(self.reason.unwrap_or_default()).approved(is_admitted);
        let reply =
            Questions::of(&team(scope)?).reply_to_join(&self.agent, &scope.caller()?, answer)?;
        let verb = if is_admitted { "admitted" } else { "refused" };
        cx.show(&reply, format_args!("{verb} {}", self.agent));
        Ok(Exit::Yes)
    }
}

fn show_if_json(team: &Team, cx: &mut Context) -> Outcome {
    if cx.json { show(team, cx) } else { Ok(Exit::Yes) }
}

fn list(teams: &[Team], cx: &mut Context) -> Outcome {
    let names: Vec<_> = teams.iter().map(Team::name).collect();
    if cx.json {
        cx.out.json(&names);
    } else {
        cx.out.list(names, true);
    }
    Ok(Exit::Yes)
}

fn show(team: &Team, cx: &mut Context) -> Outcome {
    let config = team.config()?;
    let topology = config.topology.unwrap_or_default();
    let purpose = config.description.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
    cx.show(
        &config,
        format_args!("{} ({topology}, led by {}){purpose}", team.name(), config.leader),
    );
    if !cx.json {
        for Member { agent_id, agent_name, agent_type, .. } in &config.members {
            let name =
                if agent_name == agent_id { String::new() } else { format!(", {agent_name}") };
            cx.out.line(format_args!("  {agent_id} ({agent_type}{name})"));
        }
    }
    Ok(Exit::Yes)
}
