use clap::Args;
use status_board::{Agent, agents_everywhere, agents_in};

use crate::frame::{Context, Exit, Outcome, Run, roughly};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire agents", "sidewire agents --all --json"))]
pub(crate) struct Agents {
    /// List your agents in every project
    #[arg(long)]
    all: bool,
}

impl Run for Agents {
    fn run(self, cx: &mut Context) -> Outcome {
        let repo = cx.repo()?;
        let listing =
            if self.all { agents_everywhere(&cx.env, &repo)? } else { agents_in(&cx.env, &repo)? };
        cx.warn_each(&listing.warnings);
        if cx.json {
            cx.out.json(&listing);
            return Ok(Exit::Yes);
        }
        if listing.agents.is_empty() {
            cx.out.line(if self.all { "no agents" } else { "no agents in this project" });
        }
        let rows: Vec<_> = listing.agents.iter().map(columns).collect();
        let width = |index: usize| rows.iter().map(|row| row[index].chars().count()).max();
        let widths: Vec<usize> = (0..COLUMNS).filter_map(width).collect();
        for (agent, row) in listing.agents.iter().zip(&rows) {
            let cells = row.iter().zip(&widths).filter(|(_, width)| **width > 0);
            let line: String = cells.map(|(cell, width)| format!("{cell:width$}  ")).collect();
            cx.out.line(line.trim_end());
            notes(agent).iter().for_each(|note| cx.out.line(format_args!("  {note}")));
        }
        Ok(Exit::Yes)
    }
}

const COLUMNS: usize = 6;

fn columns(agent: &Agent) -> [String; COLUMNS] {
    let host = agent.host.as_ref().map(|host| format!("{host}:")).unwrap_or_default();
    let worktree = agent.worktree.as_ref().map(|dir| dir.to_string_lossy()).unwrap_or_default();
    [
        agent.name.clone(),
        agent.client.map(|client| client.to_string()).unwrap_or_default(),
        agent.condition().to_string(),
        agent.age.map(roughly).unwrap_or_default(),
        agent.pane.clone().unwrap_or_default(),
        host + &worktree,
    ]
}

fn notes(agent: &Agent) -> Vec<String> {
    let mut notes = Vec::from_iter(agent.detail.clone());
    match (agent.unread, &agent.undelivered) {
        (0, _) => {}
        (count, Some(why)) => notes.push(format!("{count} unread, waiting because {why}")),
        (count, None) => notes.push(format!("{count} unread")),
    }
    if !agent.reservations.is_empty() {
        let patterns = agent.reservations.iter().map(|it| it.pattern.as_str());
        notes.push(format!("has reserved {}", state_file::list_some(patterns, 5)));
    }
    notes
}
