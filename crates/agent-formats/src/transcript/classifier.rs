use serde::{Deserialize, Serialize};

use super::NotARecord;
use super::cue::{Cue, Subject};
use crate::{Reason, State, Status};

/// Folds the lines of a transcript into a [`Status`]. It opens no file and reads no clock.
///
/// It knows Claude Code's transcripts and `stream-json` output, `codex exec --json` streams and
/// Codex rollouts. None of these formats is official, so an unknown record changes nothing, and any
/// field may be absent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Classifier {
    status: Status,
    /// A Stop hook sent the agent back to work, so the summary of that hook does not end the turn.
    stop_was_blocked: bool,
    #[serde(default)]
    previous: Previous,
    #[serde(default)]
    subject: Subject,
}

/// The last cue, where it changes the meaning of the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Previous {
    #[default]
    Other,
    Command,
    Request,
    Plan,
}

impl Classifier {
    /// A classifier that has seen no line yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The status after the lines so far.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Takes the line that starts at `offset`. Returns the status if the line set it, which may be
    /// to the same state as before: see [`Status::is_change_from`].
    ///
    /// # Errors
    ///
    /// [`NotARecord`] if the line is neither blank nor a JSON object.
    pub fn feed(&mut self, offset: u64, line: &[u8]) -> Result<Option<Status>, NotARecord> {
        if offset == 0 && *self == Self::new() {
            self.subject = Subject::of_first_line(line);
        }
        Ok(Cue::of(line, self.subject)?.and_then(|cue| self.apply(cue, offset)))
    }

    pub(super) fn apply(&mut self, cue: Cue, offset: u64) -> Option<Status> {
        let command_started_turn = self.previous == Previous::Command && cue.involves_model();
        if cue.resets_state() || command_started_turn {
            *self = Self { subject: self.subject, ..Self::new() };
        }
        let next = self.state_after(cue);

        if cue == Cue::HookFeedback {
            self.stop_was_blocked = true;
        } else if cue == Cue::HookSummary || cue.is_work() {
            self.stop_was_blocked = false;
        }
        self.previous = match cue {
            Cue::Command => Previous::Command,
            Cue::Request => Previous::Request,
            Cue::Plan => Previous::Plan,
            _ => Previous::Other,
        };

        let (state, reason) = next?;
        let out_of_retries = cue == Cue::Retry { last: true };
        self.status = Status { state, reason, offset, out_of_retries };
        Some(self.status)
    }

    /// The state and the reason that `cue` leads to; `None` if it changes nothing.
    fn state_after(&self, cue: Cue) -> Option<(State, Option<Reason>)> {
        let reason = self.status.reason;
        if reason == Some(Reason::Marker) {
            return None;
        }
        Some(match cue {
            // A failed turn ends with the same records as any other.
            Cue::TurnEnd | Cue::Background | Cue::HookSummary if reason == Some(Reason::Failed) => {
                return None;
            }
            Cue::TurnEnd if self.previous == Previous::Plan => return None,
            Cue::HookSummary if self.stop_was_blocked => return None,
            Cue::Request if self.previous == Previous::Request => {
                (State::Error, Some(Reason::Retrying))
            }
            Cue::ToolOutput if reason == Some(Reason::Question) => (State::Working, None),
            // The turn was cut short without a record, or the person would not be at the prompt.
            Cue::Compaction { manual: true } if self.status.is_mid_turn() => {
                (State::Idle, Some(Reason::Interrupted))
            }
            Cue::Command | Cue::ToolOutput | Cue::Compaction { .. } => return None,

            Cue::Prompt | Cue::Request | Cue::ModelWork | Cue::Activity | Cue::HookFeedback => {
                (State::Working, None)
            }
            Cue::Background => (State::Working, Some(Reason::Background)),
            Cue::Answer | Cue::HookSummary => (State::Idle, Some(Reason::Answered)),
            Cue::TurnEnd => (State::Idle, Some(Reason::TurnEnded)),
            Cue::Interrupt => (State::Idle, Some(Reason::Interrupted)),
            Cue::Retry { .. } => (State::Error, Some(Reason::Retrying)),
            Cue::Failure => (State::Error, Some(Reason::Failed)),
            Cue::Marker => (State::NeedsAttention, Some(Reason::Marker)),
            Cue::Question | Cue::Plan => (State::NeedsAttention, Some(Reason::Question)),
        })
    }
}
