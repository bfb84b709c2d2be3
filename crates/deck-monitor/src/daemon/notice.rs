use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use state_file::{Name, printable};

use crate::{Alert, Status};

/// Something that the daemon saw or did. Displays as one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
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
    /// A block was typed into a pane.
    #[non_exhaustive]
    Typed {
        /// Whose pane.
        deck: Name,
        /// Which sort of block.
        block: Block,
    },
    /// Something is wrong, and the daemon goes on. A lasting fault is reported once.
    #[non_exhaustive]
    Warning {
        /// What is wrong.
        message: String,
    },
}

/// A sort of text that the daemon types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Block {
    /// `[booth-check]`, to a deck.
    Check,
    /// `[booth-alert]`, to the DJ.
    Alert,
    /// `[booth-beat]`, to the DJ.
    Beat,
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ready { decks: 1 } => write!(f, "following 1 deck"),
            Self::Ready { decks } => write!(f, "following {decks} decks"),
            Self::Changed { deck, status } => write!(f, "{deck}: {status}"),
            Self::Alerted(alert) => write!(f, "alert: {}", printable(&alert.message)),
            Self::Typed { deck, block } => {
                write!(f, "{deck}: typed ")?;
                block.serialize(f)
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
