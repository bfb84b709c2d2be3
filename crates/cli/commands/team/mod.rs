//! `sidewire team`.

pub(super) mod scope;
mod shutdown;

use clap::{Args, Subcommand};
use serde_json::json;
use team_store::{Member, NewTeam, Team, TeamName, Topology};

use crate::frame::{Context, Exit, Outcome, Run};
use scope::Scope;

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire team create demo --as lead",
    "sidewire team join demo --as ann",
    "sidewire team show",
))]
pub(crate) struct Teams {
    #[command(flatten)]
    scope: Scope,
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
    Join {
        /// The team
        name: TeamName,
    },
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

impl Run for Teams {
    fn run(self, cx: &mut Context) -> Outcome {
        let Self { scope, command } = self;
        let me = |cx: &Context| scope.caller(cx).map(|id| Member::from_env(&id, &cx.env));
        match command {
            Command::Create(Create { name, description, topology }) => {
                let new = NewTeam::led_by(me(cx)?).description(description).topology(topology);
                changed(&scope.store(cx)?.create(&name, new)?, cx)
            }
            Command::Join { name } => {
                let team = scope.store(cx)?.team(&name)?;
                team.join(me(cx)?)?;
                changed(&team, cx)
            }
            Command::Leave => {
                let team = scope.team(cx)?;
                team.leave(&scope.caller(cx)?)?;
                changed(&team, cx)
            }
            Command::List => list(&scope.store(cx)?.teams()?, cx),
            Command::Show => show(&scope.team(cx)?, cx),
            Command::Delete { name, force } => {
                let team = scope.store(cx)?.team(&name)?;
                if force { team.force_delete() } else { team.delete() }?;
                cx.show(&json!({ "deleted": name }), format_args!("deleted team {name}"));
                Ok(Exit::Yes)
            }
            Command::Shutdown(command) => command.run(&scope, cx),
        }
    }
}

fn changed(team: &Team, cx: &mut Context) -> Outcome {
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
