//! The lines that `top` shows for an overview, most urgent first.

use std::path::PathBuf;

use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use state_file::printable;
use status_board::overview::{AgentState, Swarm, Worker, WorkerState};
use status_board::{Overview, Pane, Problem};

use super::columns::{bar, cell, wrap};
use super::wording::{self, HOW_TO_START, Urgency, age, on_host};

const NAME_WIDTH: usize = 18;
const STATE_WIDTH: usize = 15;

/// How many signals are listed.
const MAX_SIGNALS: usize = 10;

/// How many lines a long question or error may take.
const MAX_WRAPPED: usize = 3;

/// One line of the page.
pub(super) struct Row {
    pub(super) line: Line<'static>,
    /// Where Enter leads from it.
    pub(super) target: Option<Target>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Pane(Pane),
    Log(PathBuf),
}

pub(super) fn rows(overview: &Overview, width: usize) -> Vec<Row> {
    if overview.is_empty() {
        return HOW_TO_START.map(Row::plain).into();
    }
    let (finished, unfinished): (Vec<_>, Vec<_>) =
        overview.swarms.iter().partition(|swarm| swarm.complete);
    let progress = unfinished.into_iter().map(swarm_bar).chain(team_bars(overview));
    let problems = overview.problems.iter().flat_map(|it| problem(it, overview, width));
    let notes = wording::notes(overview).concat();
    let sections: [(_, Vec<Row>); 8] = [
        ("Needs you", problems.collect()),
        ("Progress", progress.collect()),
        ("Agents", agents(overview)),
        ("Work", work(overview)),
        ("Reserved files", wording::reservations(overview).iter().map(Row::plain).collect()),
        ("Finished", finished.into_iter().map(swarm_bar).collect()),
        ("Signals", signals(overview)),
        ("Also", notes.iter().map(Row::plain).collect()),
    ];
    let mut page = Vec::new();
    for (heading, rows) in sections.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        page.push(Row::from(Line::from(heading).bold()));
        page.extend(rows.into_iter().map(|mut row| {
            row.line.spans.insert(0, " ".into());
            row
        }));
    }
    page
}

impl Row {
    pub(super) fn plain(stored: impl AsRef<str>) -> Self {
        Line::from(printable(stored.as_ref()).into_owned()).into()
    }

    fn columns(name: &str, state: Span<'static>, seconds: Option<u64>, detail: &str) -> Self {
        let age = format!("{:>3}  ", age(seconds));
        let detail = printable(detail).into_owned();
        Line::from(vec![cell(name, NAME_WIDTH).into(), state, age.dim(), detail.into()]).into()
    }

    fn leading_to(self, target: Option<Target>) -> Self {
        Self { target, ..self }
    }
}

impl From<Line<'static>> for Row {
    fn from(line: Line<'static>) -> Self {
        Self { line, target: None }
    }
}

fn problem(problem: &Problem, overview: &Overview, width: usize) -> Vec<Row> {
    // One column goes to the margin, and two more to the indent of the lines after the first.
    let lines = wrap(&problem.to_string(), width.saturating_sub(3), MAX_WRAPPED);
    let indented = |(nth, line)| if nth == 0 { line } else { format!("  {line}") };
    let lines = lines.into_iter().enumerate().map(indented);
    let mut rows: Vec<Row> = lines.map(|line| Line::from(line).red().into()).collect();
    if let Some(first) = rows.first_mut() {
        first.target = problem.pane.clone().map(Target::Pane).or(log(problem.log.as_ref()));
    }
    rows.extend(problem.remedy.iter().map(|remedy| Row::plain(format!("  {remedy}"))));
    rows.extend(wording::worst_workers(problem, overview).map(|worker| {
        Row::plain(format!("  {}: {}", worker.name, worker.reason)).leading_to(log_of(worker))
    }));
    rows
}

fn swarm_bar(swarm: &Swarm) -> Row {
    let counts = swarm.counts;
    let parts = [counts.done, counts.bad(), counts.running, counts.missing];
    let name = swarm.dir.rsplit_once("tmp/").map_or(swarm.dir.as_str(), |(_, below)| below);
    named_bar(name, parts, &counts.to_string())
}

fn team_bars(overview: &Overview) -> impl Iterator<Item = Row> {
    overview.teams.iter().map(|team| {
        let parts =
            [team.completed, team.failed, team.in_progress.len(), team.ready + team.blocked];
        named_bar(&format!("tasks/{}", team.name), parts, &wording::tasks(team))
    })
}

fn named_bar(name: &str, parts: [usize; 4], counts: &str) -> Row {
    let name = Span::from(cell(name, NAME_WIDTH));
    Line::from_iter([name].into_iter().chain(bar(parts)).chain([format!(" {counts}").into()]))
        .into()
}

/// Those that are stuck, then those at work, then the rest.
fn agents(overview: &Overview) -> Vec<Row> {
    let mut rows = Vec::new();
    for deck in &overview.decks {
        let role = if deck.dj { "dj" } else { "deck" };
        let detail = deck.reason.map_or(role.to_owned(), |reason| format!("{role}: {reason}"));
        let target = deck.pane.clone().map(Target::Pane);
        rows.push(agent_row(&deck.name, deck.state, deck.stalled, deck.age_secs, &detail, target));
    }
    for agent in overview.agents_without_a_deck() {
        let seconds = agent.age.map(|age| age.as_secs());
        let detail = wording::whereabouts(agent) + &wording::on_task(agent, overview);
        let detail = detail.trim_start_matches([',', ' ']);
        // A job's agent has inherited the pane of its worker, which shows nothing of it.
        let task_log = overview.task_of(agent).and_then(|task| log(task.log.as_ref()));
        let target = task_log.or_else(|| Pane::of_agent(agent).map(Target::Pane));
        rows.push(agent_row(&agent.name, agent.state, agent.stalled, seconds, detail, target));
    }
    rows.sort_by_key(|(rank, _)| *rank);
    rows.into_iter().map(|(_, row)| row).collect()
}

fn agent_row(
    name: &str,
    state: AgentState,
    stalled: bool,
    seconds: Option<u64>,
    detail: &str,
    target: Option<Target>,
) -> (Urgency, Row) {
    let rank = Urgency::of(state, stalled);
    let colour = match rank {
        Urgency::Stuck => Color::Red,
        Urgency::Working => Color::Yellow,
        Urgency::Idle => Color::Green,
        Urgency::Gone => Color::Reset,
    };
    let state = state_cell(&wording::agent_state(state, stalled), colour);
    let place = match &target {
        Some(Target::Pane(pane)) => format!("{} ", pane.id),
        _ => String::new(),
    };
    (rank, Row::columns(name, state, seconds, &(place + detail)).leading_to(target))
}

/// Tasks, dispatches and workers that are not finished. Workers that have not started come last.
fn work(overview: &Overview) -> Vec<Row> {
    let mut rows = Vec::new();
    for task in overview.teams.iter().flat_map(|team| &team.in_progress) {
        let owner = task.owner.as_deref();
        let state = state_cell("in progress", Color::Yellow);
        let detail = format!("task {}{}: {}", task.id, on_host(task.host.as_ref()), task.title);
        let row = Row::columns(owner.unwrap_or("?"), state, task.age_secs, &detail);
        rows.push(row.leading_to(log(task.log.as_ref())));
    }
    for dispatch in overview.dispatches.iter().filter(|dispatch| dispatch.alive) {
        let state = state_cell(&dispatch.activity, Color::Yellow);
        let detail = format!("dispatch: turn {}", dispatch.turns);
        rows.push(Row::columns(&dispatch.name, state, Some(dispatch.age_secs), &detail));
    }
    let mut not_started = Vec::new();
    for swarm in &overview.swarms {
        let name = swarm.dir.rsplit('/').next().unwrap_or_default();
        for worker in &swarm.workers {
            let place = format!("{name}{}", on_host(worker.host.as_ref()));
            let (list, colour, detail) = match worker.state {
                WorkerState::Running => (&mut rows, Color::Yellow, place),
                WorkerState::Missing => (&mut not_started, Color::Reset, place),
                _ => (&mut rows, Color::Red, format!("{place}: {}", worker.reason)),
            };
            let state = state_cell(&worker.state.to_string(), colour);
            let row = Row::columns(&worker.name, state, worker.age_secs, &detail);
            list.push(row.leading_to(log_of(worker)));
        }
    }
    rows.extend(not_started);
    rows
}

fn signals(overview: &Overview) -> Vec<Row> {
    let rows = overview.signals.iter().take(MAX_SIGNALS).map(|signal| {
        let icon = Span::from(cell(&signal.icon, 7)).cyan();
        Row::columns(&signal.agent, icon, signal.age_secs, &signal.text)
    });
    rows.collect()
}

fn state_cell(state: &str, colour: Color) -> Span<'static> {
    Span::styled(cell(state, STATE_WIDTH), Style::new().fg(colour))
}

fn log(path: Option<&String>) -> Option<Target> {
    path.map(|path| Target::Log(path.into()))
}

fn log_of(worker: &Worker) -> Option<Target> {
    log(worker.log.as_ref())
}
