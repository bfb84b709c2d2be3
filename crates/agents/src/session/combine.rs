//! The rule that makes one status out of all the signs of an agent. It opens no file.
//!
//! The transcript is the base. Claude Code's status file corrects it where it is known to mislead.
//! Where there is no status file, the last hook event does.

use std::time::SystemTime;

use agent_formats::{Activity, ClientStatus, Doing, Reason, State, Status, StatusFile};

/// Where a status came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Source {
    #[default]
    Transcript,
    StatusFile,
    Hook,
    Process,
}

/// The status by the transcript and a status file. `recorded_at` gives the time of the record
/// behind `recorded`.
pub(super) fn with_status_file(
    recorded: Status,
    recorded_at: impl FnOnce() -> Option<SystemTime>,
    file: &StatusFile,
) -> Option<Status> {
    let (state, reason) = match file.status {
        // The status file calls a plan's approval a permission prompt.
        ClientStatus::Permission if recorded.reason == Some(Reason::Question) => {
            (State::NeedsAttention, Some(Reason::Question))
        }
        ClientStatus::Permission => (State::NeedsAttention, Some(Reason::Permission)),
        ClientStatus::Question => (State::NeedsAttention, Some(Reason::Question)),
        ClientStatus::Dialog => (State::NeedsAttention, Some(Reason::Dialog)),
        ClientStatus::Idle | ClientStatus::Shell => at_the_prompt(recorded)?,
        ClientStatus::Busy => {
            let is_at_rest = matches!(recorded.state, State::Unknown | State::Idle)
                || recorded.reason == Some(Reason::Failed);
            if !is_at_rest {
                return None;
            }
            // The file may stay busy after a turn has ended: for a moment always, and for as long
            // as the agent has teammates. Only what began since then is work that the transcript
            // lacks, such as a compaction.
            let began_since = match (file.since, recorded_at()) {
                (Some(busy_since), Some(ended)) => busy_since > ended,
                _ => recorded.reason != Some(Reason::Failed),
            };
            if !began_since {
                return None;
            }
            (State::Working, None)
        }
        _ => return None,
    };
    Some(Status::new(state, reason, recorded.offset))
}

/// Whether a turn has failed that the other two signs would show as interrupted, or not at all.
pub(super) fn is_unrecorded_failure(recorded: Status, file: &StatusFile, last: &Activity) -> bool {
    last.doing == Doing::Failed
        && file.status == ClientStatus::Idle
        && at_the_prompt(recorded).is_some()
}

/// The status by the transcript and the last hook event.
pub(super) fn with_activity(recorded: Status, activity: &Activity) -> Option<Status> {
    let has_no_record = recorded.state == State::Unknown;
    let is_newer =
        has_no_record || activity.transcript_len.is_some_and(|len| recorded.offset < len);
    if !is_newer {
        return None;
    }
    // Codex ends its turn, and runs its Stop hook, with the dialog for a plan still open.
    let lacks_the_end =
        has_no_record || (recorded.is_mid_turn() && recorded.reason != Some(Reason::Question));
    let (state, reason) = match activity.doing {
        Doing::Permission => (State::NeedsAttention, Some(Reason::Permission)),
        Doing::Question => (State::NeedsAttention, Some(Reason::Question)),
        Doing::Started => at_the_prompt(recorded)?,
        Doing::Idle if lacks_the_end => (State::Idle, Some(Reason::Answered)),
        Doing::Interrupted if lacks_the_end => (State::Idle, Some(Reason::Interrupted)),
        Doing::Background if lacks_the_end => (State::Working, Some(Reason::Background)),
        // The transcript records both of these itself, at the same moment.
        Doing::Working if has_no_record => (State::Working, None),
        Doing::Failed if has_no_record => (State::Error, Some(Reason::Failed)),
        _ => return None,
    };
    Some(Status::new(state, reason, recorded.offset))
}

/// The status of an agent that is known to wait for a prompt, if the transcript does not show that.
fn at_the_prompt(recorded: Status) -> Option<(State, Option<Reason>)> {
    if recorded.state == State::Unknown {
        return Some((State::Idle, Some(Reason::Started)));
    }
    // Esc before the model's first word leaves no record, and neither does a kill.
    let was_cut_short = recorded.is_mid_turn() || recorded.state == State::Working;
    was_cut_short.then_some((State::Idle, Some(Reason::Interrupted)))
}
