//! The process that waits, beside an idle agent, for something to deliver to it.
//!
//! Claude Code starts another waiter at every event that has the hook, and ends none. The newest
//! writes its name into the agent's `turn` file and waits for the lock. The older one sees that and
//! leaves, which frees the lock. So there is one waiter, and it has the longest time left to run.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use agent_formats::{Client, ClientStatus, Doing, EventKind, HookEvent, StatusFile};
use agents::{AgentRecord, hook_process};
use deck_monitor::Project;
use dir_watch::Watcher;
use liveness::{Guard, Life, Process};
use state_file::{Env, Name, Reader, Writer};
use team_mail::{Filter, Inbox, Message};
use team_store::Team;
use until::Until;

use crate::nudge::{Nudged, nudge};
use crate::parcel::DAEMON_ROOM;
use crate::{Error, Handler, Parcel, arrival};

/// How soon the death of the agent is noticed, and how often typing is tried.
const RESCAN: Duration = Duration::from_millis(500);

/// How long a waiter that was started by a prompt takes nothing.
///
/// For a moment the agent still looks idle, as neither its status file nor the other hook has
/// recorded the turn. The client would hold our text back until the turn's end, and the model would
/// read later mail before it. Little is lost by waiting: an ordinary end starts a new waiter.
const TURN_START: Duration = Duration::from_secs(3);

struct Waiter<'a> {
    handler: &'a Handler,
    event: &'a HookEvent,
    name: Name,
    /// The client that started this waiter. A resumed agent has the same name and another process.
    client: Option<Process>,
    token: String,
    started: Instant,
    /// The newest message for which Codex was nudged.
    nudged_for: Option<String>,
}

enum Look {
    Deliver(Parcel),
    Leave,
}

impl Handler {
    /// Becomes the waiter of the agent that sent `event`, in place of any earlier one.
    ///
    /// This returns as soon as the agent is idle and something has come for it.
    /// Codex cannot be woken by a hook, so it is given a fixed prompt when that is safe, which
    /// makes it run the hook that delivers, and goes on waiting.
    ///
    /// `None` means that there is nothing to deliver: the agent is headless or has gone, a newer
    /// waiter has taken over, or `until` has ended the wait.
    ///
    /// # Errors
    ///
    /// If the agent cannot be named, or its waiter's lock cannot be taken.
    pub fn wait(&self, event: &HookEvent, until: &Until) -> Result<Option<Parcel>, Error> {
        if !can_be_woken(&self.env, event) || event.agent_id.is_some() {
            return Ok(None);
        }
        let Some(agent) = arrival::agent_of(self, event)? else {
            return Ok(None);
        };
        let started = Instant::now();
        let token = format!("{:?} {started:?}", Process::current());
        let mut waiter = Waiter {
            handler: self,
            event,
            name: agent.name,
            client: agent.process,
            token,
            started,
            nudged_for: None,
        };
        let Some(_lock) = waiter.take_over(until)? else {
            return Ok(None);
        };

        let mut watcher = Watcher::new().rescan_every(RESCAN);
        watcher.add(self.agents.dir());
        if let Some(dir) = StatusFile::dir(&self.env).filter(|_| event.client == Client::ClaudeCode)
        {
            watcher.add(&dir);
        }
        loop {
            // What cannot be read now may be readable at the next look, and nobody else would wake the
            // agent then. `hook event` meets the same error, and reports it.
            match waiter.look(&mut watcher).unwrap_or(None) {
                Some(Look::Deliver(parcel)) => return Ok(Some(parcel)),
                Some(Look::Leave) => return Ok(None),
                None if watcher.wait(until).is_err() => return Ok(None),
                None => {}
            }
        }
    }
}

/// Other programs run the hooks in Claude Code's settings too, and would wait for this one for ever.
/// So would `claude -p`, which has no idle agent to wake.
fn can_be_woken(env: &Env, event: &HookEvent) -> bool {
    // Codex's waiter is started by our own hook, and may know its agent by the pane alone.
    let is_known = event.client == Client::Codex || hook_process(env, event).is_some();
    is_known && !event.is_headless(env)
}

impl Waiter<'_> {
    fn take_over(&self, until: &Until) -> Result<Option<Guard>, Error> {
        Writer::unsynced().private().replace(&self.turn_file(), self.token.as_bytes())?;
        let lock = self.handler.agents.waiter_lock(&self.name);
        let mut pause = Duration::from_millis(1);
        loop {
            if let Some(guard) = lock.hold()? {
                return Ok(Some(guard));
            }
            if self.agent_to_serve()?.is_none() || until.sleep(pause).is_err() {
                return Ok(None);
            }
            pause = RESCAN.min(pause * 2);
        }
    }

    /// The team and the decks may be made after the wait began, so each look finds them anew, and
    /// watches them before it reads them.
    fn look(&mut self, watcher: &mut Watcher) -> Result<Option<Look>, Error> {
        let Some(agent) = self.agent_to_serve()? else {
            return Ok(Some(Look::Leave));
        };
        let Handler { env, repo, .. } = self.handler;
        let team = self.handler.team()?;
        if let Some(team) = &team {
            watcher.add(&team.inboxes_dir());
        }
        if self.event.client == Client::Codex {
            team.map_or(Ok(()), |team| self.nudge(&team, &agent))?;
            return Ok(None);
        }
        let decks = Project::of_repo(env, repo)?;
        watcher.add(&decks.own_dir());
        let is_turn_starting =
            self.event.kind == EventKind::UserPromptSubmit && self.started.elapsed() < TURN_START;
        if is_turn_starting || !is_ready(env, &agent) {
            return Ok(None);
        }
        // Decks that cannot be read must not hold back the mail.
        let deck = decks.deck_of(&agent.session_id).unwrap_or(None);
        let at_once = Until::after(Duration::ZERO);
        let handover = deck.and_then(|it| decks.take_text(&it, DAEMON_ROOM, &at_once).ok()?);
        let parcel = match (handover, team) {
            (Some(handover), _) => Some(Parcel::from_daemon(handover)),
            (None, Some(team)) => Parcel::of_mail(self.handler, &team, &agent)?,
            (None, None) => None,
        };
        Ok(parcel.map(Look::Deliver))
    }

    /// The agent as it is now, unless it has gone or has a newer waiter.
    fn agent_to_serve(&self) -> Result<Option<AgentRecord>, Error> {
        if self.client.as_ref().is_some_and(|client| client.life() == Life::Dead)
            || Reader::record().text(&self.turn_file())?.as_ref() != Some(&self.token)
        {
            return Ok(None);
        }
        Ok(self.handler.agents.get(&self.name)?.filter(|agent| agent.life() != Life::Dead))
    }

    /// Nudges Codex, once for each new message, and records what is in the way.
    fn nudge(&mut self, team: &Team, agent: &AgentRecord) -> Result<(), Error> {
        let inbox = Inbox::of(team, &self.name.as_str().parse()?);
        if !inbox.may_have_unread() {
            return Ok(self.handler.agents.set_obstacle(&self.name, None)?);
        }
        let newest = inbox.peek(Filter::unread())?.messages.last().map(identity);
        if newest.is_none() || newest == self.nudged_for {
            return Ok(());
        }
        let obstacle = match nudge(&self.handler.env, agent) {
            Nudged::NotYet(why) => {
                return Ok(self.handler.agents.set_obstacle(&self.name, Some(&why))?);
            }
            Nudged::Failed(why) => Some(why),
            Nudged::Yes => None,
        };
        self.nudged_for = newest;
        Ok(self.handler.agents.set_obstacle(&self.name, obstacle.as_deref())?)
    }

    fn turn_file(&self) -> PathBuf {
        self.handler.agents.file_of(&self.name, "turn")
    }
}

/// Whether a text would start a turn now. In a turn, hooks deliver, and the waiter stays for the
/// case that the turn ends with no hook, as it does at Esc. Under a dialog, mail stays unread.
fn is_ready(env: &Env, agent: &AgentRecord) -> bool {
    let file = agent.process.as_ref().and_then(|process| StatusFile::of_process(env, process));
    let doing = agent.seen.as_ref().map(|seen| seen.activity.doing);
    match file.map(|file| file.status) {
        Some(ClientStatus::Idle | ClientStatus::Shell) => true,
        Some(ClientStatus::Permission | ClientStatus::Question | ClientStatus::Dialog) => false,
        // The file also says busy between turns, while subagents or teammates work.
        _ => !matches!(doing, Some(Doing::Working | Doing::Permission | Doing::Question)),
    }
}

/// Tells one message from the next.
fn identity(message: &Message) -> String {
    let sender = state_file::shorten(&message.from, 200);
    format!("{} {} {sender}", message.timestamp, message.text.len())
}
