use serde::{Deserialize, Serialize};

use super::cue::Cue;
use crate::{Reason, State, Status};

/// Folds the lines of a transcript into a [`Status`]. It opens no file and reads no clock.
///
/// It knows Claude Code transcripts, `codex exec --json` streams and Codex rollouts. None of these
/// formats is official, so an unknown record changes nothing, and any field may be absent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Classifier {
    status: Status,
    /// A Stop hook sent the agent on, so the summary of that hook does not end the turn.
    stop_was_blocked: bool,
}

/// A line is not a JSON object. The state is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the line is not a JSON record")]
pub struct NotARecord;

impl Classifier {
    /// Knows nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The status after the lines so far.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Takes the line that starts at `offset`. Returns the status if the line set it, which may be
    /// to the same state as before: see [`Status::is_change_from`].
    pub fn feed(&mut self, offset: u64, line: &[u8]) -> Result<Option<Status>, NotARecord> {
        Ok(Cue::of(line)?.and_then(|cue| self.apply(cue, offset)))
    }

    pub(super) fn apply(&mut self, cue: Cue, offset: u64) -> Option<Status> {
        if cue.forgets_the_past() {
            *self = Self::new();
        }
        if cue == Cue::HookSummary && std::mem::take(&mut self.stop_was_blocked) {
            return None;
        }
        self.stop_was_blocked |= cue == Cue::HookFeedback;

        let (state, reason) = match (self.status.reason, cue) {
            (Some(Reason::Marker), _) => return None,
            // A failed turn ends with the same records as any other.
            (Some(Reason::Failed), Cue::TurnEnd | Cue::Background | Cue::HookSummary) => {
                return None;
            }
            (_, Cue::Prompt | Cue::Activity | Cue::HookFeedback) => (State::Working, None),
            (_, Cue::Background) => (State::Working, Some(Reason::Background)),
            (_, Cue::Answer | Cue::HookSummary) => (State::Idle, Some(Reason::Answered)),
            (_, Cue::TurnEnd) => (State::Idle, Some(Reason::TurnEnded)),
            (_, Cue::Interrupt) => (State::Idle, Some(Reason::Interrupted)),
            (_, Cue::Retry { .. }) => (State::Error, Some(Reason::Retrying)),
            (_, Cue::Failure) => (State::Error, Some(Reason::Failed)),
            (_, Cue::Marker) => (State::NeedsAttention, Some(Reason::Marker)),
            (_, Cue::Question) => (State::NeedsAttention, Some(Reason::Question)),
        };
        let out_of_retries = cue == Cue::Retry { last: true };
        self.status = Status { state, reason, offset, out_of_retries };
        Some(self.status)
    }
}
