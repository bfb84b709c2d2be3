use std::collections::BTreeSet;
use std::fmt;

use agent_formats::Status;
use serde::Serialize;
use state_file::{Name, printable};

use crate::Alert;

/// Something that the daemon saw or did. Displays as one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Notice {
    /// It has caught up with every transcript, and waits for changes.
    #[non_exhaustive]
    Ready {
        /// How many decks it follows, the DJ included.
        decks: usize,
    },
    /// A deck's state or reason changed.
    #[non_exhaustive]
    Changed {
        /// The deck.
        deck: Name,
        /// Its new status.
        #[serde(flatten)]
        status: Status,
    },
    /// An alert is in the log.
    Alerted(Alert),
    /// A block was typed into a pane, and the agent was seen to take it.
    #[non_exhaustive]
    Typed {
        /// Whose pane.
        deck: Name,
        /// Which kind of block.
        block: Block,
    },
    /// Something is wrong, and the daemon goes on. A lasting fault is reported once.
    #[non_exhaustive]
    Warning {
        /// What is wrong.
        message: String,
    },
    /// A booth check or a beat was delivered by one of the agent's hooks.
    #[non_exhaustive]
    Handed {
        /// The deck that has it.
        deck: Name,
        /// Which kind of block.
        block: Block,
    },
    /// A block waits, because it is not safe to type it now.
    #[non_exhaustive]
    Held {
        /// The deck that it is for.
        deck: Name,
        /// Which kind of block.
        block: Block,
        /// What is in the way.
        why: String,
    },
}

/// A kind of text that the daemon sends to an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Block {
    /// `[booth-check]`, to a deck.
    Check,
    /// `[booth-alert]`, to the DJ.
    Alert,
    /// `[booth-beat]`, to the DJ.
    Beat,
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ready { decks: 1 } => write!(f, "following 1 deck"),
            Self::Ready { decks } => write!(f, "following {decks} decks"),
            Self::Changed { deck, status } => write!(f, "{deck}: {status}"),
            Self::Alerted(alert) => write!(f, "alert: {}", printable(&alert.message)),
            Self::Typed { deck, block } => write!(f, "{deck}: typed {block}"),
            Self::Handed { deck, block } => write!(f, "{deck}: its hook took the {block}"),
            Self::Held { deck, block, why } => {
                write!(f, "{deck}: the {block} waits: {}", printable(why))
            }
            Self::Warning { message } => f.write_str(&printable(message)),
        }
    }
}

/// The notices of one round.
#[derive(Debug, Default)]
pub(super) struct Notices {
    waiting: Vec<Notice>,
    warned: BTreeSet<String>,
}

impl Notices {
    pub(super) fn push(&mut self, notice: Notice) {
        self.waiting.push(notice);
    }

    pub(super) fn drain(&mut self) -> impl Iterator<Item = Notice> {
        self.waiting.drain(..)
    }

    /// Warns, unless these words have been said before.
    pub(super) fn warn(&mut self, message: impl fmt::Display) {
        if self.warned.len() > 1000 {
            self.warned.clear();
        }
        let message = message.to_string();
        if self.warned.insert(message.clone()) {
            self.push(Notice::Warning { message });
        }
    }

    /// The value, or a warning in its place.
    pub(super) fn or_warn<T>(&mut self, result: Result<T, impl fmt::Display>) -> Option<T> {
        result.map_err(|error| self.warn(error)).ok()
    }
}
