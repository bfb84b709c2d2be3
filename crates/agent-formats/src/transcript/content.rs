//! What the rules need to know of `message.content`, gathered without keeping any of it.

use std::fmt;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::field::{Field, Object};

static MARKER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("[NEEDS ATTENTION]"));

const OPENINGS: [(&str, Opening); 7] = [
    ("[Request interrupted by user", Opening::Interrupt),
    ("Stop hook feedback:", Opening::HookFeedback),
    ("<command-name>", Opening::LocalCommand),
    ("<local-command-", Opening::LocalCommand),
    ("<bash-", Opening::LocalCommand),
    ("<task-notification>", Opening::TaskNotification),
    ("<proposed_plan>", Opening::Plan),
];

/// How a text starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Opening {
    Interrupt,
    HookFeedback,
    LocalCommand,
    TaskNotification,
    Plan,
    Other,
}

#[derive(Default)]
pub(super) struct Content {
    /// How the first text starts, unless a later one is an interrupt. `None` if there is no text.
    pub(super) opening: Option<Opening>,
    pub(super) has_marker: bool,
    pub(super) has_question: bool,
    pub(super) has_tool_result: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Block<'a> {
    r#type: Field<'a>,
    name: Field<'a>,
    text: Field<'a>,
}

impl Field<'_> {
    /// What the rules need to know of a string or an array of blocks.
    pub(super) fn content(&self) -> Content {
        serde_json::from_str(self.raw()).unwrap_or_default()
    }
}

impl Content {
    fn add_block(&mut self, block: &Block<'_>) {
        match &*block.r#type.text() {
            b"text" | b"output_text" => self.add_text(&block.text.text()),
            b"tool_result" => self.has_tool_result = true,
            b"tool_use" => {
                self.has_question |=
                    matches!(&*block.name.text(), b"AskUserQuestion" | b"ExitPlanMode");
            }
            _ => {}
        }
    }

    fn add_text(&mut self, text: &[u8]) {
        let known = OPENINGS.iter().find(|(start, _)| text.starts_with(start.as_bytes()));
        let opening = known.map_or(Opening::Other, |&(_, opening)| opening);
        if self.opening.is_none() || opening == Opening::Interrupt {
            self.opening = Some(opening);
        }
        self.has_marker |= MARKER.find(text).is_some();
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // When asked for bytes, serde_json accepts both an array and a string. It then also accepts
        // half of a surrogate pair, which JavaScript leaves when it cuts text inside an emoji.
        deserializer.deserialize_bytes(Self::default())
    }
}

impl<'de> Visitor<'de> for Content {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or an array of blocks")
    }

    fn visit_bytes<E: de::Error>(mut self, text: &[u8]) -> Result<Self, E> {
        self.add_text(text);
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut blocks: A) -> Result<Self, A::Error> {
        while let Some(Object(block)) = blocks.next_element()? {
            self.add_block(&block);
        }
        Ok(self)
    }
}
