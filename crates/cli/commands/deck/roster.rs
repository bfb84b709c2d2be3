use std::path::PathBuf;
use std::time::SystemTime;

use agents::{Pane, PaneId};
use clap::Args;
use deck_monitor::{Deck, DeckGlance, Error};
use serde_json::json;
use state_file::Name;

use super::project;
use super::timings::Stalling;
use crate::frame::{Context, Exit, Failure, ListArgs, Outcome, Run, roughly};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire deck add auth-refactor --pane %4",
    "sidewire deck add lead --dj --session 0b6c1f52",
))]
pub(super) struct Add {
    /// What alerts and its report call it
    name: Name,
    /// Its transcript, which need not exist yet
    #[arg(long, value_name = "FILE")]
    transcript: Option<PathBuf>,
    /// Its Claude Code or Codex session
    #[arg(long, value_name = "ID")]
    session: Option<Name>,
    /// The tmux pane that it runs in
    #[arg(long, value_name = "%N")]
    pane: Option<PaneId>,
    /// The socket of that pane's server [default: the one in $TMUX]
    #[arg(long, value_name = "PATH", requires = "pane")]
    tmux_socket: Option<PathBuf>,
    /// Make it the DJ, which supervises the other decks and gets their alerts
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

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire deck add auth-refactor --pane %4",
    "sidewire deck show auth-refactor --json",
))]
pub(super) struct Show {
    /// The deck
    name: Name,
    #[command(flatten)]
    stalling: Stalling,
}

impl Run for Add {
    fn run(self, cx: &mut Context) -> Outcome {
        let here = cx.working_dir()?;
        let socket = self.tmux_socket.map(|path| here.join(path));
        let mut deck = Deck::new(self.name.clone(), SystemTime::now());
        deck.dj = self.dj;
        deck.transcript = self.transcript.map(|path| here.join(path));
        deck.session_id = self.session;
        deck.pane = self.pane.map(|id| Pane::new(id, socket, &cx.env));
        project(cx)?.add(deck)?;
        if cx.json {
            cx.out.json(&json!({"added": self.name}));
        }
        Ok(Exit::Yes)
    }
}

impl Run for Remove {
    fn run(self, cx: &mut Context) -> Outcome {
        if !project(cx)?.remove(&self.name)? {
            return Err(Failure::with(Exit::No, Error::NoSuchDeck(self.name)));
        }
        if cx.json {
            cx.out.json(&json!({"removed": self.name}));
        }
        Ok(Exit::Yes)
    }
}

impl Run for List {
    fn run(self, cx: &mut Context) -> Outcome {
        let mut decks = glances(cx, &self.stalling)?;
        decks.sort_by_key(|deck| !deck.is_a_problem());
        if cx.json {
            cx.out.json(&decks);
        } else {
            cx.out.list(decks.iter().map(describe), self.list.all);
        }
        Ok(Exit::Yes)
    }
}

impl Run for Show {
    fn run(self, cx: &mut Context) -> Outcome {
        let decks = glances(cx, &self.stalling)?;
        let Some(found) = decks.iter().find(|found| found.deck.name == self.name) else {
            return Err(Failure::with(Exit::No, Error::NoSuchDeck(self.name)));
        };
        if cx.json {
            cx.out.json(found);
        } else {
            cx.out.line(describe(found));
            found.detail.iter().for_each(|detail| cx.out.line(format_args!("  {detail}")));
        }
        Ok(Exit::Yes)
    }
}

fn glances(cx: &Context, stalling: &Stalling) -> Result<Vec<DeckGlance>, Failure> {
    Ok(project(cx)?.glances(SystemTime::now(), stalling.limit())?)
}

fn describe(DeckGlance { deck, glance, waiting, .. }: &DeckGlance) -> String {
    let role = if deck.dj { " (DJ)" } else { "" };
    let state = match glance {
        Ok(glance) => {
            let age = glance.age.map_or_else(|| "no transcript yet".into(), roughly);
            format!("{glance}, {age}")
        }
        Err(error) => format!("unknown, {error}"),
    };
    let waiting = waiting.as_ref().map(|why| format!("; a text waits for it: {why}"));
    format!("{}{role}: {state}{}", deck.name, waiting.unwrap_or_default())
}
