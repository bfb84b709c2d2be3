use std::collections::HashSet;
use std::time::SystemTime;

use clap::Args;
use status_board::{Overview, Problem};

use super::Scope;
use super::wording::{self, HOW_TO_START, Urgency, ago};
use crate::frame::{Context, Exit, ListArgs, Outcome, Run};

/// How many lines each part has without `--all`.
const MAX_LINES: usize = 8;
const MAX_PROBLEMS: usize = 20;

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire status", "sidewire status --problems --json"))]
pub(crate) struct Status {
    /// Print only what needs someone, and exit 1 if there is any
    #[arg(long)]
    problems: bool,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    list: ListArgs,
}

impl Run for Status {
    fn run(self, cx: &mut Context) -> Outcome {
        let overview = Overview::of(&self.scope.project(cx)?, SystemTime::now());
        if !self.problems {
            print(&overview, self.list.all, cx);
            return Ok(Exit::Yes);
        }
        if cx.json {
            cx.out.json(&serde_json::json!({ "problems": overview.problems }));
        } else {
            print_problems(&overview, self.list.all, cx);
        }
        Ok(Exit::yes_if(overview.problems.is_empty()))
    }
}

pub(super) fn print(overview: &Overview, all: bool, cx: &mut Context) {
    if cx.json {
        return cx.out.json(overview);
    }
    if overview.is_empty() {
        return cx.out.list(HOW_TO_START, true);
    }
    print_problems(overview, all, cx);
    for part in parts(overview).into_iter().chain(wording::notes(overview)) {
        cx.out.first(if all { usize::MAX } else { MAX_LINES }, part);
    }
}

fn print_problems(overview: &Overview, all: bool, cx: &mut Context) {
    let shown = if all { usize::MAX } else { MAX_PROBLEMS };
    for problem in overview.problems.iter().take(shown) {
        print_problem(problem, cx);
        for worker in wording::worst_workers(problem, overview) {
            cx.out.line(format_args!("  {}: {}", worker.name, worker.reason));
        }
    }
    cx.out.first(0, overview.problems.iter().skip(shown));
}

pub(super) fn print_problem(problem: &Problem, cx: &mut Context) {
    cx.out.line(format_args!("problem: {problem}"));
    problem.remedy.iter().for_each(|remedy| cx.out.line(format_args!("  {remedy}")));
}

fn parts(overview: &Overview) -> [Vec<String>; 8] {
    let swarms =
        overview.swarms.iter().map(|s| format!("swarm {}: {}{}", s.dir, s.counts, ago(s.age_secs)));
    let decks = overview.decks.iter().map(|deck| {
        let role = if deck.dj { "dj" } else { "deck" };
        let state = wording::agent_state(deck.state, deck.stalled);
        format!("{role} {}: {state}{}", deck.name, ago(deck.age_secs))
    });
    let mut agents: Vec<_> = overview.agents_without_a_deck().collect();
    agents.sort_by_key(|agent| Urgency::of(agent.state, agent.stalled));
    let agents = agents.into_iter().map(|agent| {
        let state = wording::agent_state(agent.state, agent.stalled);
        let ago = ago(agent.age.map(|age| age.as_secs()));
        let (place, task) = (wording::whereabouts(agent), wording::on_task(agent, overview));
        format!("agent {}: {state}{place}{task}{ago}", agent.name)
    });
    let teams =
        overview.teams.iter().map(|team| format!("tasks {}: {}", team.name, wording::tasks(team)));
    let running = overview.dispatches.iter().filter(|dispatch| dispatch.alive);
    let running = running
        .map(|d| format!("dispatch {}: {}, for {}", d.name, d.activity, wording::age(d.age_secs)));
    let mut senders = HashSet::new();
    let latest = overview.signals.iter().filter(|signal| senders.insert(&signal.agent));
    let latest = latest.map(|s| format!("signal {}: {}{}", s.agent, s.text, ago(s.age_secs)));
    [
        swarms.collect(),
        decks.collect(),
        agents.collect(),
        teams.collect(),
        wording::reservations(overview).iter().map(|held| format!("file {held}")).collect(),
        on_other_hosts(overview),
        running.collect(),
        latest.collect(),
    ]
}

fn on_other_hosts(overview: &Overview) -> Vec<String> {
    let tasks = overview.teams.iter().flat_map(|team| &team.in_progress);
    let tasks =
        tasks.filter_map(|it| Some(format!("task {}: running on {}", it.id, it.host.as_ref()?)));
    let workers = overview.swarms.iter().flat_map(|swarm| &swarm.workers);
    let workers = workers.filter_map(|it| {
        Some(format!("worker {}: {} on {}", it.name, it.state, it.host.as_ref()?))
    });
    tasks.chain(workers).collect()
}
