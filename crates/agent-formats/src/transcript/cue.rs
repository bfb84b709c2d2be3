//! What one record of a transcript says, whatever came before it.

use serde::de::IgnoredAny;
use state_file::Line;

use super::NotARecord;
use super::record::Record;

/// The meaning of one record. The [`Classifier`](super::Classifier) folds cues into a status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cue {
    /// A real prompt: not a tool result, nor anything else that the client sends as the user.
    Prompt,
    /// A slash command or a `!` command, which may or may not start a turn.
    Command,
    /// The client sent a request to the model. A second one in a row is a retry.
    Request,
    /// The model is thinking or calling a tool.
    ModelWork,
    /// Any other sign of a turn in progress, such as a tool result.
    Activity,
    /// A Codex tool has returned, which closes an open question.
    ToolOutput,
    /// A Stop hook sent the agent back to work.
    HookFeedback,
    /// The turn is over, but agents that it started are running.
    Background,
    /// The model gave a final answer.
    Answer,
    /// The Stop hooks have run.
    HookSummary,
    TurnEnd,
    Interrupt,
    /// The conversation was compacted. A person can only order that at the prompt.
    Compaction {
        manual: bool,
    },
    Retry {
        last: bool,
    },
    Failure,
    Marker,
    Question,
    /// Codex proposed a plan. Its turn then ends with the approval dialog open.
    Plan,
}

/// Whose records a transcript is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Subject {
    /// A main agent. The records of its subagents are ignored.
    #[default]
    Main,
    /// A subagent, in a file of its own where every record is marked as a sidechain.
    Subagent,
}

impl Subject {
    /// The subject of the transcript that starts with this line.
    pub(super) fn of_first_line(line: &[u8]) -> Self {
        let text = state_file::decode(line);
        match Record::parse(&text) {
            Ok(Some(record)) if record.is_sidechain() => Self::Subagent,
            _ => Self::Main,
        }
    }
}

impl Cue {
    /// The cue in a line, if it has one.
    pub(super) fn of(line: &[u8], subject: Subject) -> Result<Option<Self>, NotARecord> {
        let text = state_file::decode(line);
        Ok(Record::parse(&text)?.and_then(|record| record.cue(subject)))
    }

    /// As [`of`](Self::of). A line over the size limit is no record.
    pub(super) fn of_line(line: Line<'_>, subject: Subject) -> Result<Option<Self>, NotARecord> {
        Self::of(line.bytes.ok_or(NotARecord)?, subject)
    }

    /// As [`of_line`](Self::of_line), for a last line that has no newline yet. The first part of a
    /// record is no fault there, since the rest is still being written.
    pub(super) fn of_unfinished(
        line: Line<'_>,
        subject: Subject,
    ) -> Result<Option<Self>, NotARecord> {
        match Self::of_line(line, subject) {
            Err(NotARecord) if line.bytes.is_some_and(is_start_of_record) => Ok(None),
            outcome => outcome,
        }
    }

    /// Whether nothing before this cue bears on the state after it.
    pub(super) fn resets_state(self) -> bool {
        matches!(self, Self::Prompt | Self::Interrupt)
    }

    /// Whether the model is behind this cue. Right after a [`Command`](Self::Command), such a cue
    /// shows that the command started a turn.
    pub(super) fn involves_model(self) -> bool {
        matches!(
            self,
            Self::Request | Self::ModelWork | Self::Answer | Self::Marker | Self::Question
        )
    }

    /// Whether the state after this cue is plain work, unless an earlier marker still holds.
    pub(super) fn is_work(self) -> bool {
        matches!(self, Self::ModelWork | Self::Activity)
    }
}

fn is_start_of_record(line: &[u8]) -> bool {
    let text = state_file::decode(line);
    let json = Record::without_padding(&text);
    json.starts_with('{') && serde_json::from_str::<IgnoredAny>(json).is_err_and(|it| it.is_eof())
}
