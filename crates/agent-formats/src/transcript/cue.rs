//! What one record of a transcript says, whatever came before it.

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

impl Cue {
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
