//! What a hook event adds to its agent's record.

use std::time::{Duration, SystemTime};

use agent_formats::{Activity, Doing, EventKind, HookEvent};
use agents::{AgentRecord, Pane, Seen};

use crate::Handler;

/// How often a turn that has no transcript is recorded as going on.
const SIGN_OF_LIFE: Duration = Duration::from_secs(30);

/// What is known of the agent once this event is taken into account.
pub(crate) fn seen_after(
    handler: &Handler,
    agent: &AgentRecord,
    event: &HookEvent,
    now: SystemTime,
) -> Seen {
    let earlier = agent.seen.as_ref();
    let mut seen = match earlier {
        Some(earlier) => earlier.clone(),
        None => Seen::new(event.client, Activity::new(Doing::Unknown, now)),
    };
    if event.agent_id.is_none() || earlier.is_none() {
        seen.cwd =
            event.cwd.clone().or(seen.cwd).or_else(|| Some(handler.repo.working_dir().into()));
        seen.transcript = event.transcript_path.clone().or(seen.transcript);
    }
    if earlier.is_none() || event.kind == EventKind::SessionStart {
        seen.task = handler.env.text("SIDEWIRE_TASK");
        seen.is_job = handler.env.text("SIDEWIRE_SLOT").is_some() || seen.task.is_some();
        let is_shared = agent.process.as_ref().is_some_and(|it| event.client.is_server(it));
        // The pane in the environment of a server is that of whichever window started it.
        if !is_shared {
            let pane = Pane::current(&handler.env);
            seen.pane = pane.as_ref().map(|pane| pane.id.to_string());
            seen.tmux_socket = pane.and_then(|pane| pane.socket);
        }
    }
    if let Some(mut activity) = Activity::after(earlier.map(|it| &it.activity), event, now) {
        let transcript = seen.transcript.as_ref().and_then(|path| path.metadata().ok());
        activity.transcript_len = transcript.map(|file| file.len());
        seen.activity = activity;
    }
    // With no transcript, these events are the only sign that a long turn has not stalled.
    let is_quiet = now.duration_since(seen.activity.since).is_ok_and(|age| age > SIGN_OF_LIFE);
    if seen.transcript.is_none() && seen.activity.doing == Doing::Working && is_quiet {
        seen.activity.since = now;
    }
    if event.kind == EventKind::Stop {
        let so_far = seen.stops_in_a_row.saturating_add(1);
        seen.stops_in_a_row = if event.stop_hook_active { so_far } else { 0 };
    }
    seen.missed_since = None;
    seen
}
