use std::collections::HashSet;
use std::time::SystemTime;

use clap::Args;
use status_board::Overview;

use super::Scope;
use super::wording::{self, HOW_TO_START, ago};
use crate::frame::{Context, Exit, ListArgs, Outcome, Run};

/// How many lines each part has without `--all`.
const MAX_LINES: usize = 8;

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire status"))]
pub(crate) struct Status {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    list: ListArgs,
}

impl Run for Status {
    fn run(self, cx: &mut Context) -> Outcome {
        print(&self.scope.project(cx)?.overview(SystemTime::now()), self.list.all, cx);
        Ok(Exit::Yes)
    }
}

pub(super) fn print(overview: &Overview, all: bool, cx: &mut Context) {
    if cx.json {
        return cx.out.json(overview);
    }
    if overview.is_empty() {
        return cx.out.list(HOW_TO_START, true);
    }
    for part in parts(overview).into_iter().chain(wording::notes(overview)) {
        cx.out.first(if all { usize::MAX } else { MAX_LINES }, part);
    }
}

fn parts(overview: &Overview) -> [Vec<String>; 6] {
    let problems = overview.problems.iter().map(|problem| format!("problem: {problem}"));
    let swarms =
        overview.swarms.iter().map(|s| format!("swarm {}: {}{}", s.dir, s.counts, ago(s.age_secs)));
    let decks = overview.decks.iter().map(|deck| {
        let role = if deck.dj { "dj" } else { "deck" };
        format!("{role} {}: {}{}", deck.name, wording::deck_state(deck), ago(deck.age_secs))
    });
    let teams =
        overview.teams.iter().map(|team| format!("tasks {}: {}", team.name, wording::tasks(team)));
    let running = overview.dispatches.iter().filter(|dispatch| dispatch.alive);
    let running = running
        .map(|d| format!("dispatch {}: {}, for {}", d.name, d.activity, wording::age(d.age_secs)));
    let mut agents = HashSet::new();
    let latest = overview.signals.iter().filter(|signal| agents.insert(&signal.agent));
    let latest = latest.map(|s| format!("signal {}: {}{}", s.agent, s.text, ago(s.age_secs)));
    [
        problems.collect(),
        swarms.collect(),
        decks.collect(),
        teams.collect(),
        running.collect(),
        latest.collect(),
    ]
}
