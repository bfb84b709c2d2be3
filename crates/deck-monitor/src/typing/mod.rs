//! Typing a prompt into an agent's tmux pane, which is the last resort.
//!
//! Enter answers whatever dialog is open, submits whatever draft is there, and in a shell runs it.
//! So three things are checked before the paste, and again before Enter: the agent's own process
//! has the keyboard, it is idle, and its prompt holds nothing but our text.

mod occupant;
mod screen;
mod tmux;

use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use agent_formats::{Reason, State, Transcript, escape_tags};
use agents::{AgentRecord, Pane, Session};
use locks::{Lock, Until};
use state_file::{Env, printable};

pub(crate) use occupant::Occupant;
use screen::{Prompt, Screen};
use tmux::View;

use crate::{Error, Timings};

/// How long a client may take to show a paste, or to react to Enter before it gets a second one.
const DRAW_LIMIT: Duration = Duration::from_secs(2);

/// How long a client may take to record a prompt. Its own hooks run first.
const RECORD_LIMIT: Duration = Duration::from_secs(6);

const POLL: Duration = Duration::from_millis(50);

/// How an attempt to type ended. Each text says why, as the end of a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Typed {
    /// The agent was seen to take the text.
    Seen,
    /// Nothing was typed, because the agent is busy or a person is using it. Try again later.
    Held(String),
    /// Nothing was typed, because the agent is not in its pane, or the pane cannot be used.
    Unreachable(String),
    /// The text was pasted, and the agent was not seen to take it. Do not repeat it often.
    Unseen(String),
}

/// Types `text` into an agent's tmux pane as its next prompt, if that is safe: the very process that
/// is on record has the keyboard, is idle, and shows an empty prompt.
///
/// It takes about [`Timings::enter_delay`], and ten seconds more if the agent does not react.
pub fn type_text(env: &Env, agent: &AgentRecord, text: &str, timings: &Timings) -> Typed {
    type_to_session(&Session::of_agent(env, agent), agent.pane().as_ref(), None, text, timings)
}

/// As [`type_text`]. `occupant` is what ran in the pane when the agent was registered as a deck.
pub(crate) fn type_to_session(
    session: &Session,
    pane: Option<&Pane>,
    occupant: Option<&Occupant>,
    text: &str,
    timings: &Timings,
) -> Typed {
    let Some(pane) = pane else {
        return Typed::Unreachable("it has no pane".into());
    };
    // An escape character could end the paste early, and make keys of the rest.
    let text = escape_tags(text).lines().map(printable).collect::<Vec<_>>().join("\n");
    match (Attempt { session, pane, occupant, text: &text, timings }).run() {
        Ok(()) => Typed::Seen,
        Err(outcome) => outcome,
    }
}

struct Attempt<'a> {
    session: &'a Session,
    pane: &'a Pane,
    occupant: Option<&'a Occupant>,
    text: &'a str,
    timings: &'a Timings,
}

impl Attempt<'_> {
    fn run(&self) -> Result<(), Typed> {
        let lock = lock_of(self.pane, &self.look()?);
        let _guard = lock.acquire(&Until::after(RECORD_LIMIT)).map_err(held)?;

        let before = self.look()?.screen;
        let prompt = match before.empty_prompt() {
            Some(prompt) => {
                tmux::paste(self.pane, self.text).map_err(Typed::Unreachable)?;
                sleep(self.timings.enter_delay);
                prompt
            }
            // An earlier attempt was cut short after its paste.
            None if before.spells_out(self.text) => Prompt::Client,
            None => {
                let id = self.pane.id;
                return Err(Typed::Held(format!("pane {id} shows a draft or a dialog")));
            }
        };
        self.submit(prompt, &before).map_err(|outcome| match outcome {
            Typed::Held(why) | Typed::Unreachable(why) => Typed::Unseen(why),
            other => other,
        })
    }

    /// Presses Enter once the prompt shows our text, and waits for the agent to record it.
    fn submit(&self, prompt: Prompt, before: &Screen) -> Result<(), Typed> {
        let shows_text = || Ok(self.look()?.screen.shows_only(self.text, prompt, before));
        if !poll(DRAW_LIMIT, shows_text)? {
            let id = self.pane.id;
            return Err(Typed::Unseen(format!("pane {id} does not show the pasted text alone")));
        }
        let idle = self.session.refreshed();
        let length = idle.open_transcript().map_err(held)?.map_or(0, |it| it.size());
        let has_taken_it = || has_new_prompt(&idle, length).map_err(held);

        tmux::press_enter(self.pane).map_err(Typed::Unreachable)?;
        if poll(DRAW_LIMIT, has_taken_it)? {
            return Ok(());
        }
        // A client that is still taking in a paste may drop the Enter.
        if prompt == Prompt::Client && shows_text() == Ok(true) {
            tmux::press_enter(self.pane).map_err(Typed::Unreachable)?;
        }
        if poll(RECORD_LIMIT, has_taken_it)? {
            return Ok(());
        }
        Err(Typed::Unseen("it did not take the text that was typed".into()))
    }

    /// The pane, provided that the agent has its keyboard and waits for a prompt.
    fn look(&self) -> Result<View, Typed> {
        let view = tmux::view(self.pane).map_err(Typed::Unreachable)?;
        let session = self.session.refreshed();
        let written = session.open_transcript().map_err(held)?.as_ref().map(Transcript::modified);
        occupant::require_agent(&session, self.occupant, self.pane, &view.root, written)
            .map_err(Typed::Unreachable)?;

        let now = SystemTime::now();
        let status = session.assess(now, self.timings.stall).map_err(held)?.confirmed(now);
        let waits_for_prompt = match status.state {
            State::Idle => true,
            State::Error => status.reason == Some(Reason::Failed),
            // A new session has no transcript yet. We need to know where it will appear, or we
            // could not see the text arrive.
            State::Unknown => {
                session.id.is_some() || session.transcript().is_ok_and(|it| it.is_some())
            }
            _ => false,
        };
        if !waits_for_prompt {
            return Err(Typed::Held(format!("its state is {status}")));
        }
        Ok(view)
    }
}

/// Whether an agent that was `idle`, with a transcript of `length` bytes, has begun a turn.
fn has_new_prompt(idle: &Session, length: u64) -> Result<bool, Error> {
    if idle.refreshed().turned_busy_since(idle) {
        return Ok(true);
    }
    Ok(idle
        .open_transcript()?
        .map_or(Ok(false), |transcript| transcript.has_prompt_after(length))?)
}

/// The lock lies beside the server's socket, where every project that uses the pane finds it.
fn lock_of(pane: &Pane, view: &View) -> Lock {
    let server = view.socket.file_name().unwrap_or_default().to_string_lossy();
    Lock::flock(view.socket.with_file_name(format!(".sidewire-{server}-{}.lock", pane.id)))
}

/// Whether `condition` came true within `limit`.
fn poll(limit: Duration, condition: impl Fn() -> Result<bool, Typed>) -> Result<bool, Typed> {
    let deadline = Instant::now() + limit;
    while !condition()? {
        if Instant::now() >= deadline {
            return Ok(false);
        }
        sleep(POLL);
    }
    Ok(true)
}

fn held(cause: impl ToString) -> Typed {
    Typed::Held(cause.to_string())
}
