//! What the DJ and the decks are told, and in which words.

use std::fmt;

use chrono::{DateTime, FixedOffset};
use serde::{Deserialize, Serialize};
use state_file::{Name, printable, shorten};

use crate::project::report_in_project;

/// Something about a deck that its DJ must hear.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeckEvent {
    /// It is idle, with a terminal report.
    Reported,
    /// Its turn failed.
    Failed,
    /// It has been retrying for too long.
    StillRetrying,
    /// It is on its last retry.
    OutOfRetries,
    /// It wrote `[NEEDS ATTENTION]`.
    Marker,
    /// It opened a question, or a plan for approval.
    Question,
    /// It has had all its booth checks, and has no terminal report.
    NoReport {
        /// How many booth checks it had.
        checks: u32,
        /// The status that its report has instead.
        status: Option<String>,
    },
    /// It is due a booth check, which does not get through for this reason.
    Unreachable(String),
    /// It is idle, with a report whose status is this one of `FAIL`, `FAILED` and `ERROR`.
    ReportedFailure(String),
    /// A tool of its awaits permission.
    Permission,
    /// It has had a dialog open for the stall time.
    Dialog,
    /// It is in a turn, and has been silent for the stall time.
    Stalled,
    /// Its process was killed, or ended in the middle of a turn.
    Gone,
}

/// What kind of news an [`Alert`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AlertKind {
    /// A report is ready.
    DeckIdle,
    /// The API is failing the deck, its report says that it failed, or its process has gone.
    DeckError,
    /// The deck will not get further by itself.
    DeckNeedsAttention,
}

/// One entry of the alert log. Displays as its line in a `[booth-alert]` block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alert {
    /// Counts up from 1.
    pub id: u64,
    /// When it was raised, in the daemon's time zone.
    pub at: DateTime<FixedOffset>,
    /// What kind of news it is.
    pub kind: AlertKind,
    /// The deck that it is about.
    pub deck: Name,
    /// What the DJ reads.
    pub message: String,
    /// The question, the tool that awaits permission, or the error, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl Alert {
    /// Puts an event into words.
    pub fn new(id: u64, at: DateTime<FixedOffset>, deck: &Name, event: &DeckEvent) -> Self {
        let kind = match event {
            DeckEvent::Reported => AlertKind::DeckIdle,
            DeckEvent::Failed
            | DeckEvent::StillRetrying
            | DeckEvent::OutOfRetries
            | DeckEvent::ReportedFailure(_)
            | DeckEvent::Gone => AlertKind::DeckError,
            _ => AlertKind::DeckNeedsAttention,
        };
        let report = report_in_project(deck);
        // None of these spells out the marker: a DJ that quoted it would need attention itself.
        let what = match event {
            DeckEvent::Reported => format!("check complete. Report ready at {report}"),
            DeckEvent::ReportedFailure(status) => {
                format!("reports that it failed (status {status}). Report ready at {report}")
            }
            DeckEvent::Permission => "needs attention: it is waiting for permission".into(),
            DeckEvent::Dialog => "needs attention: a dialog has been left open".into(),
            DeckEvent::Stalled => "has stalled: it is in a turn, and has gone silent".into(),
            DeckEvent::Gone => "is gone: its process was killed, or ended in a turn".into(),
            DeckEvent::Failed => "hit an error: its turn failed".into(),
            DeckEvent::StillRetrying => "hit an error: it is still retrying".into(),
            DeckEvent::OutOfRetries => "hit an error: it is out of retries".into(),
            DeckEvent::Marker => "needs attention: see its last message".into(),
            DeckEvent::Question => "needs attention: it is waiting for an answer".into(),
            DeckEvent::NoReport { checks, status } => {
                let found = match status {
                    Some(status) => format!("{report} has status \"{}\"", shorten(status, 60)),
                    None => format!("there is no report with a status at {report}"),
                };
                let plural = if *checks == 1 { "" } else { "s" };
                format!("is idle after {checks} booth check{plural}, and {found}")
            }
            DeckEvent::Unreachable(why) => {
                let why = shorten(why, 200);
                format!("is idle without a final report, and cannot be reached: {why}")
            }
        };
        let message = format!("Deck \"{deck}\" {what}");
        Self { id, at, kind, deck: deck.clone(), message, detail: None }
    }

    /// Adds the detail of `event`, and puts it in the message where the DJ could not act without it.
    pub(crate) fn with_detail(mut self, event: &DeckEvent, detail: Option<String>) -> Self {
        if let (DeckEvent::Permission | DeckEvent::Unreachable(_), Some(detail)) = (event, &detail)
        {
            self.message +=
                &format!(" ({})", detail.replace("[NEEDS ATTENTION]", "NEEDS ATTENTION"));
        }
        Self { detail, ..self }
    }

    /// The `[booth-alert]` block for these alerts, without a last newline.
    pub fn block(alerts: &[Self]) -> String {
        block("booth-alert", alerts)
    }
}

impl fmt::Display for AlertKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Alert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}", self.at.format("%H:%M:%S"), printable(&shorten(&self.message, 1000)))
    }
}

/// Indents `lines` between two tags. No control character gets through, so the block cannot end a
/// bracketed paste early. Nor does a tag, so text from a deck cannot seem to end the block.
pub(crate) fn block(tag: &str, lines: impl IntoIterator<Item: fmt::Display>) -> String {
    let mut body = String::new();
    for line in lines {
        let line = line.to_string().replace("[booth-", "(booth-").replace("[/booth-", "(/booth-");
        body += &format!("  {}\n", printable(&line));
    }
    format!("[{tag}]\n{body}[/{tag}]")
}
