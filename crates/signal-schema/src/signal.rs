use std::fmt;
use std::str::FromStr;
use std::time::SystemTime;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

use crate::{Error, Event};

const VERSION: u64 = 1;
const MAX_TEXT_CHARS: usize = 99;
/// Under 200 bytes with its newline.
const MAX_LINE_BYTES: usize = 198;

/// One signal. It displays as its line, without a newline, and parses from one.
///
/// Parsing accepts icons, layers and fields that it does not know, and keeps them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Signal(Line);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Line {
    version: u64,
    layer: String,
    icon: String,
    text: String,
    priority: u64,
    ts: String,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

impl Signal {
    /// A signal sent at `now`. Text that would take it to 100 characters, or its line to 200
    /// bytes, is cut and ends in an ellipsis.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyText`].
    pub fn new(event: Event, text: &str, now: SystemTime) -> Result<Self, Error> {
        if text.trim().is_empty() {
            return Err(Error::EmptyText);
        }
        let (icon, priority) = event.icon_and_priority();
        let mut signal = Self(Line {
            version: VERSION,
            layer: "coordination".to_owned(),
            icon: icon.to_owned(),
            text: String::new(),
            priority,
            ts: DateTime::<Utc>::from(now).to_rfc3339_opts(SecondsFormat::Secs, true),
            unknown: serde_json::Map::new(),
        });
        signal.0.text = fit(text, MAX_LINE_BYTES - signal.to_string().len());
        Ok(signal)
    }

    /// The part of the status line that it is for.
    pub fn layer(&self) -> &str {
        &self.0.layer
    }

    /// The name of its icon.
    pub fn icon(&self) -> &str {
        &self.0.icon
    }

    /// What it says. The text may hold control characters.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// How much it matters.
    pub fn priority(&self) -> u64 {
        self.0.priority
    }

    /// When it was sent, as it was written.
    pub fn timestamp(&self) -> &str {
        &self.0.ts
    }

    /// When it was sent, if the timestamp is RFC 3339.
    pub fn time(&self) -> Option<SystemTime> {
        DateTime::parse_from_rfc3339(&self.0.ts).ok().map(SystemTime::from)
    }
}

impl FromStr for Signal {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        // Another version may have other fields, which is not the same as being damaged.
        let Versioned { version } = serde_json::from_str(json)?;
        if version != VERSION {
            return Err(Error::Version(version));
        }
        let line: Line = serde_json::from_str(json)?;
        if line.text.is_empty() { Err(Error::EmptyText) } else { Ok(Self(line)) }
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// Cuts `text` to the character limit, and to `room` bytes once escaped.
fn fit(text: &str, room: usize) -> String {
    let fits = |text: &str| serde_json::to_string(text).is_ok_and(|json| json.len() - 2 <= room);
    let mut kept: String = text.chars().take(MAX_TEXT_CHARS).collect();
    if kept.len() == text.len() && fits(&kept) {
        return kept;
    }
    kept.pop();
    while !kept.is_empty() && !fits(&format!("{kept}…")) {
        kept.pop();
    }
    kept + "…"
}
