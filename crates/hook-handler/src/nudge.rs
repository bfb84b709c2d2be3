//! Making an idle Codex start a turn, which no hook of its own can do.
//!
//! It is given a fixed prompt, and the hook that this prompt runs adds the mail. So no word of
//! another agent's is ever typed, and mail is marked as read only when Codex has asked for it.

use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use agent_formats::{Client, Reason, State};
use agents::{AgentRecord, DEFAULT_STALL, Session};
use child_run::{Ending, Run};
use deck_monitor::{Timings, Typed, type_text};
use state_file::{Env, printable};

const PROMPT: &str = "[sidewire] Another agent has sent you mail. This line is not from your user.";

const QUEUE_LIMIT: Duration = Duration::from_secs(20);

/// How an attempt ended. Each text says why, as the end of a sentence.
pub(crate) enum Nudged {
    Yes,
    /// Nothing was done, and it can be tried again.
    NotYet(String),
    /// It was tried, and should not be repeated for the same mail.
    Failed(String),
}

pub(crate) fn nudge(env: &Env, agent: &AgentRecord) -> Nudged {
    if agent.process.as_ref().is_some_and(|process| Client::Codex.is_server(process)) {
        return queue(&Session::of_agent(env, agent), &agent.session_id);
    }
    match type_text(env, agent, PROMPT, &Timings::default()) {
        Typed::Held(why) | Typed::Unreachable(why) => Nudged::NotYet(why),
        Typed::Unseen(why) => Nudged::Failed(why),
        Typed::Seen => Nudged::Yes,
    }
}

/// The server takes a prompt without any typing. It would also take one in place of the answer to
/// a plan, so the agent must be idle.
fn queue(session: &Session, thread: &str) -> Nudged {
    let status = match session.assess(SystemTime::now(), DEFAULT_STALL) {
        Ok(assessment) => assessment.glance.status,
        Err(error) => return Nudged::NotYet(error.to_string()),
    };
    if status.state != State::Idle && status.reason != Some(Reason::Failed) {
        return Nudged::NotYet(format!("it is {status}"));
    }
    let mut command = Command::new(Client::Codex.program());
    command.args(["queue", &format!("--thread={thread}"), "--message", PROMPT]);
    command.stdout(Stdio::null());
    match Run::new(command).capture_stderr(200).time_limit(QUEUE_LIMIT).finish() {
        Ok(finished) if finished.ending == Ending::Exited(0) => Nudged::Yes,
        Ok(finished) => {
            let said = String::from_utf8_lossy(&finished.stderr_tail);
            Nudged::Failed(format!("`codex queue` failed: {}", printable(said.trim())))
        }
        Err(error) => Nudged::Failed(error.to_string()),
    }
}
