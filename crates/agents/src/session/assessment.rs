use std::time::{Duration, SystemTime};

use agent_formats::{Reason, State, Status};
use serde::Serialize;

use super::combine::Source;
use super::glance::Glance;

/// A client writes its transcript and its status file a moment apart. So when a turn begins or
/// ends, one may say working and the other idle. Only if that lasts this long was a turn cut short.
const LAG: Duration = Duration::from_secs(1);

/// What an agent is doing, by all that is known of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Assessment {
    /// Its state, the reason and their age.
    #[serde(flatten)]
    pub glance: Glance,
    /// The question, the tool that awaits permission, or the error, as one short line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The status by the transcript alone.
    #[serde(skip)]
    pub recorded: Status,
    #[serde(skip)]
    pub(crate) source: Source,
    /// When the source said so, if it is not the transcript.
    #[serde(skip)]
    pub source_time: Option<SystemTime>,
    /// When the latest sign of life was written.
    #[serde(skip)]
    pub last_sign: Option<SystemTime>,
}

impl Assessment {
    /// How much longer the status must last before anything is done about it.
    pub fn unconfirmed_for(&self, now: SystemTime) -> Duration {
        let (wait, since) = match self.glance.status.reason {
            _ if self.source == Source::Transcript => return Duration::ZERO,
            Some(Reason::Interrupted) => (LAG, self.last_sign),
            // The transcript is about to say which tool it is for.
            Some(Reason::Permission) if self.detail.is_none() => (LAG / 2, self.source_time),
            _ => return Duration::ZERO,
        };
        match since.map(|since| now.duration_since(since)) {
            Some(Ok(age)) => wait.saturating_sub(age),
            // It was written after `now` was taken, or else by a clock that is not ours.
            Some(Err(ahead)) if ahead.duration() < wait => wait,
            _ => Duration::ZERO,
        }
    }

    /// The status, or that of the transcript while it is [unconfirmed](Self::unconfirmed_for).
    pub fn confirmed(&self, now: SystemTime) -> Status {
        if self.unconfirmed_for(now).is_zero() { self.glance.status } else { self.recorded }
    }

    /// The status of the agent's turn. A dialog or a compaction is no turn, and when it is over the
    /// last turn has not ended or failed a second time.
    pub fn of_turn(&self, now: SystemTime) -> Status {
        let status = self.confirmed(now);
        let is_between_turns = self.source == Source::StatusFile
            && (status.state == State::Working || status.reason == Some(Reason::Dialog));
        match self.recorded.state {
            _ if !is_between_turns => status,
            State::Unknown => Status::new(State::Idle, Some(Reason::Started), 0),
            _ => self.recorded,
        }
    }

    /// Whether the turn has failed by a hook's word alone.
    pub fn is_unrecorded_failure(&self) -> bool {
        self.source == Source::Hook && self.glance.status.reason == Some(Reason::Failed)
    }

    /// When the open question or permission prompt began, if a status file or a hook tells of one.
    pub fn prompt_began(&self) -> Option<SystemTime> {
        match self.glance.status.reason {
            Some(Reason::Permission | Reason::Question) => self.source_time,
            _ => None,
        }
    }
}
