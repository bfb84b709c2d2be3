use std::time::SystemTime;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use status_board::{Agent, Overview};

use super::Run;
use crate::context::Context;
use crate::reply::{Failure, Reply};

/// See your own name, which other agents work in this repository, and what they hold. Use it when
/// you start, and to find whom to ask. The first call gives you a name if you have none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Project {
    /// agents (default): who is here. reservations: who holds which files. status: problems, task
    /// counts, swarms and all else that is in use.
    #[serde(default)]
    show: Show,
    /// Where the page starts
    #[serde(default)]
    offset: usize,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Show {
    #[default]
    Agents,
    Reservations,
    Status,
}

impl Run for Project {
    fn run(self, cx: &Context) -> Result<Reply, Failure> {
        let me = cx.caller()?;
        let reply = Reply::default().text(format_args!("you are {me}")).with("you", &me)?;
        match self.show {
            Show::Agents => {
                let listing = cx.agents()?;
                let reply = reply.with("warnings", listing.warnings)?;
                reply.paged("agents", &listing.agents, self.offset, agent_line)
            }
            Show::Reservations => {
                let listing = cx.reservations().list()?;
                let reply = reply.with("warnings", listing.warnings)?;
                reply.paged("reservations", &listing.reservations, self.offset, ToString::to_string)
            }
            Show::Status => status(reply, self.offset, cx),
        }
    }
}

/// Each of the overview's lists is paged by the same offset. The text counts them, and gives the
/// problems in full.
fn status(mut reply: Reply, offset: usize, cx: &Context) -> Result<Reply, Failure> {
    let overview =
        Overview::of(&status_board::Project::of(cx.env, cx.repo.clone()), SystemTime::now());
    let Value::Object(parts) = serde_json::to_value(overview)? else { return Ok(reply) };
    for (key, part) in parts {
        reply = match part.as_array() {
            Some(items) if !items.is_empty() => {
                let line = |item: &Value| {
                    if key == "problems" { problem_line(item) } else { String::new() }
                };
                reply
                    .text(format_args!("{key}: {}", items.len()))
                    .paged(&key, items, offset, line)?
            }
            _ => reply.with(&key, part)?,
        };
    }
    Ok(reply)
}

fn problem_line(problem: &Value) -> String {
    let parts = ["text", "detail"].into_iter().filter_map(|key| problem[key].as_str());
    Vec::from_iter(parts).join(": ")
}

fn agent_line(agent: &Agent) -> String {
    let mut line = format!("{}: {}", agent.name, agent.condition());
    if let Some(worktree) = &agent.worktree {
        line += &format!(", in {}", worktree.display());
    }
    if !agent.reservations.is_empty() {
        line += &format!(", {} reserved", agent.reservations.len());
    }
    line
}
