use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::Args;
use deck_monitor::{Deck, DeckGlance, Error, Glance, Name, Pane, PaneId, State, Timings};
use serde::Serialize;

use super::project;
use super::timings::Stalling;
use crate::frame::{Context, Exit, Failure, ListArgs, Outcome, Run, roughly};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire deck add auth-refactor --pane %4",
    "sidewire deck add lead --dj --session-id 0b6c1f52",
))]
pub(super) struct Add {
    /// What alerts and its report call it
    name: Name,
    /// Its transcript, which need not exist yet
    #[arg(long, value_name = "FILE")]
    transcript: Option<PathBuf>,
    /// Its Claude Code session
    #[arg(long, value_name = "ID")]
    session_id: Option<Name>,
    /// The tmux pane that it runs in
    #[arg(long, value_name = "%N")]
    pane: Option<PaneId>,
    /// The socket of that pane's server [default: the one in $TMUX]
    #[arg(long, value_name = "PATH", requires = "pane")]
    tmux_socket: Option<PathBuf>,
    /// It supervises the others, and gets their alerts
    #[arg(long)]
    dj: bool,
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire deck add auth-refactor --pane %4",
    "sidewire deck remove auth-refactor",
))]
pub(super) struct Remove {
    /// The deck
    name: Name,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire deck list --stall 2m"))]
pub(super) struct List {
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    stalling: Stalling,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a Name,
    dj: bool,
    #[serde(flatten)]
    glance: Glance,
    transcript: Option<&'a Path>,
    session_id: Option<&'a Name>,
    pane: Option<PaneId>,
    /// Why its transcript cannot be read.
    error: Option<String>,
}

impl Run for Add {
    fn run(self, cx: &mut Context) -> Outcome {
        let here = cx.working_dir()?;
        let socket = self.tmux_socket.map(|path| here.join(path));
        let mut deck = Deck::new(self.name, SystemTime::now());
        deck.dj = self.dj;
        deck.transcript = self.transcript.map(|path| here.join(path));
        deck.session_id = self.session_id;
        deck.pane = self.pane.map(|id| Pane::new(id, socket, &cx.env));
        project(cx)?.add(deck)?;
        Ok(Exit::Yes)
    }
}

impl Run for Remove {
    fn run(self, cx: &mut Context) -> Outcome {
        let removed = project(cx)?.remove(&self.name)?;
        removed
            .then_some(Exit::Yes)
            .ok_or_else(|| Failure::with(Exit::No, Error::NoSuchDeck(self.name)))
    }
}

impl Run for List {
    fn run(self, cx: &mut Context) -> Outcome {
        let decks =
            project(cx)?.glances(SystemTime::now(), &self.stalling.over(Timings::default()))?;
        let mut rows: Vec<_> = decks.iter().map(Row::of).collect();
        rows.sort_by_key(|row| !row.is_a_problem());
        if cx.json {
            cx.out.json(&rows);
        } else {
            cx.out.list(rows.iter().map(Row::describe), self.list.all);
        }
        Ok(Exit::Yes)
    }
}

impl<'a> Row<'a> {
    fn of(DeckGlance { deck, glance, .. }: &'a DeckGlance) -> Self {
        Self {
            name: &deck.name,
            dj: deck.dj,
            glance: glance.as_ref().copied().unwrap_or_default(),
            transcript: deck.transcript.as_deref(),
            session_id: deck.session_id.as_ref(),
            pane: deck.pane.as_ref().map(|pane| pane.id),
            error: glance.as_ref().err().map(Error::to_string),
        }
    }

    fn is_a_problem(&self) -> bool {
        let is_stuck = matches!(self.glance.status.state, State::Error | State::NeedsAttention);
        is_stuck || self.glance.stalled || self.error.is_some()
    }

    fn describe(&self) -> String {
        let role = if self.dj { " (DJ)" } else { "" };
        let detail = self.error.clone().or(self.glance.age.map(roughly));
        let detail = detail.unwrap_or_else(|| "no transcript yet".into());
        format!("{}{role}: {}, {detail}", self.name, self.glance)
    }
}
