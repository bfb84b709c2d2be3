//! What `top` shows: a title, one scrolling page, and the keys.

use std::time::Duration;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use state_file::{printable, shorten};
use status_board::Overview;
use swarm_verify::State;

use super::wording::{self, HOW_TO_START, age};
use crate::frame::roughly;

const NAME_WIDTH: usize = 18;
const BAR_WIDTH: usize = 16;

/// How many lines a list has that is not the point of the page.
const MAX_LINES: usize = 10;

pub(super) struct Screen {
    pub(super) overview: Overview,
    /// The time between refreshes.
    pub(super) pace: Duration,
    colour: bool,
    top_line: usize,
    height: u16,
}

impl Screen {
    pub(super) fn new(colour: bool) -> Self {
        Self { overview: Overview::default(), pace: Duration::ZERO, colour, top_line: 0, height: 0 }
    }

    pub(super) fn scroll(&mut self, lines: isize) {
        self.top_line = self.top_line.saturating_add_signed(lines);
    }

    pub(super) fn page(&self) -> isize {
        self.height.try_into().unwrap_or(isize::MAX)
    }

    pub(super) fn draw(&mut self, frame: &mut Frame) {
        let rows = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)];
        let [title, body, keys] = Layout::vertical(rows).areas(frame.area());
        let lines = page(&self.overview);
        let total = lines.len();
        self.height = body.height;
        self.top_line = self.top_line.min(total.saturating_sub(body.height.into()));
        let last_line = total.min(self.top_line + usize::from(body.height));

        let name = format!(" sidewire top: {}", printable(&self.overview.project));
        frame.render_widget(Line::from(name).bold().reversed(), title);
        frame.render_widget(
            Line::from(format!("every {} ", roughly(self.pace))).right_aligned(),
            title,
        );
        frame.render_widget(Paragraph::new(&lines[self.top_line..last_line]), body);
        frame.render_widget(Line::from(" q quit  ↑↓ PgUp PgDn scroll  r refresh").dim(), keys);
        if total > body.height.into() {
            let place = format!("{}-{last_line} of {total} ", self.top_line + 1);
            frame.render_widget(Line::from(place).right_aligned(), keys);
        }
        if !self.colour {
            frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
        }
    }
}

fn page(overview: &Overview) -> Vec<Line<'static>> {
    if overview.is_empty() {
        return HOW_TO_START.map(Line::from).into();
    }
    let problems = overview.problems.iter().map(|problem| text(problem).red().into());
    let signals = overview.signals.iter().map(|signal| {
        let icon = Span::from(cell(&signal.icon, 7)).cyan();
        row(&signal.agent, icon, signal.age_secs, &signal.text)
    });
    let notes = wording::notes(overview).concat().into_iter().map(|note| text(&note).into());
    let sections: [(_, Vec<Line>); 5] = [
        ("Problems", problems.collect()),
        ("Progress", progress(overview)),
        ("Agents", agents(overview)),
        ("Signals", signals.take(MAX_LINES).collect()),
        ("Also", notes.collect()),
    ];
    let mut page = Vec::new();
    for (heading, lines) in sections.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        page.push(Line::from(heading).bold());
        page.extend(
            lines.into_iter().map(|line| Line::from_iter([" ".into()].into_iter().chain(line))),
        );
    }
    page
}

fn progress(overview: &Overview) -> Vec<Line<'static>> {
    let swarms = overview.swarms.iter().map(|swarm| {
        let counts = swarm.counts;
        let parts = [counts.done, counts.bad(), counts.running, counts.missing];
        bar(swarm.dir.trim_start_matches("tmp/"), parts, &counts.to_string())
    });
    let teams = overview.teams.iter().map(|team| {
        let parts = [team.completed, 0, team.in_progress.len(), team.ready + team.blocked];
        bar(&format!("tasks/{}", team.name), parts, &wording::tasks(team))
    });
    swarms.chain(teams).collect()
}

/// `parts` are how many went well, went badly, are under way and are yet to start.
fn bar(name: &str, parts: [usize; 4], counts: &str) -> Line<'static> {
    let looks = [("█", Color::Green), ("▚", Color::Red), ("▒", Color::Yellow), ("·", Color::Reset)];
    let total = parts.iter().sum::<usize>();
    // Each part that exists gets a cell, so that one failure in a thousand shows.
    let spare = BAR_WIDTH - parts.iter().filter(|part| **part > 0).count();
    let (mut counted, mut drawn) = (0, 0);
    let mut spans = vec![Span::from(cell(name, NAME_WIDTH))];
    for (part, (symbol, colour)) in parts.into_iter().zip(looks).filter(|(part, _)| *part > 0) {
        counted += part;
        let share = counted * spare / total - drawn;
        drawn += share;
        spans.push(Span::styled(symbol.repeat(1 + share), Style::new().fg(colour)));
    }
    spans.extend((total == 0).then(|| "·".repeat(BAR_WIDTH).into()));
    spans.push(format!(" {counts}").into());
    spans.into()
}

fn agents(overview: &Overview) -> Vec<Line<'static>> {
    let state = |state: &str, colour| Span::styled(cell(state, 15), Style::new().fg(colour));
    let decks = overview.decks.iter().map(|deck| {
        let colour = match deck.state {
            _ if deck.needs_someone() => Color::Red,
            deck_monitor::State::Working => Color::Yellow,
            _ => Color::Green,
        };
        let role = if deck.dj { "dj" } else { "deck" };
        let detail = deck.reason.map_or(role.to_owned(), |reason| format!("{role}: {reason}"));
        row(&deck.name, state(&wording::deck_state(deck), colour), deck.age_secs, &detail)
    });
    let dispatches = overview.dispatches.iter().filter(|dispatch| dispatch.alive).map(|dispatch| {
        let detail = format!("dispatch: turn {}", dispatch.turns);
        row(
            &dispatch.name,
            state(&dispatch.activity, Color::Yellow),
            Some(dispatch.age_secs),
            &detail,
        )
    });
    let owners = overview.teams.iter().flat_map(|team| &team.in_progress).map(|task| {
        let (owner, detail) =
            (task.owner.as_deref().unwrap_or("?"), format!("task: {}", task.title));
        row(owner, state("in progress", Color::Yellow), task.age_secs, &detail)
    });
    let workers = overview.swarms.iter().flat_map(|swarm| {
        let session = swarm.dir.rsplit('/').next().unwrap_or_default();
        swarm.workers.iter().map(move |worker| {
            let (colour, detail) = match worker.state {
                State::Running => (Color::Yellow, session.to_owned()),
                State::Missing => (Color::Reset, session.to_owned()),
                _ => (Color::Red, format!("{session}: {}", worker.reason)),
            };
            row(&worker.name, state(&worker.state.to_string(), colour), worker.age_secs, &detail)
        })
    });
    decks.chain(dispatches).chain(owners).chain(workers).collect()
}

fn row(name: &str, state: Span<'static>, seconds: Option<u64>, detail: &str) -> Line<'static> {
    let age = format!("{:>3}  ", age(seconds));
    vec![cell(name, NAME_WIDTH).into(), state, age.dim(), text(detail)].into()
}

/// Text cut or padded to a column, and a space.
fn cell(stored: &str, width: usize) -> String {
    format!("{:width$} ", shorten(&printable(stored), width))
}

fn text(stored: &str) -> Span<'static> {
    printable(stored).into_owned().into()
}
