//! What one hook event does.
//!
//! This runs on every tool call of every agent. In the usual case it reads a handful of small
//! files, takes no lock and writes nothing.

use std::time::SystemTime;

use agent_formats::{Activity, Client, Doing, Event, EventKind, Reply};
use agents::{AgentRecord, Seen, hook_process};
use deck_monitor::{Pane, Project};
use reservations::Reservations;

use crate::nudge::is_server;
use crate::parcel::DAEMON_ROOM;
use crate::{Error, Handler, Parcel, arrival, departure};

/// Claude Code ignores Stop hooks that have kept one turn going eight times, and what they said
/// would be lost.
const MAX_STOPS_IN_A_ROW: u32 = 7;

/// What a hook should do about an event: print the reply, flush it, and [confirm](Self::confirm).
#[derive(Debug, Default)]
#[must_use]
#[non_exhaustive]
pub struct Response {
    /// What to print, if there is anything to say.
    pub reply: Option<Reply>,
    /// The steps that failed.
    pub warnings: Vec<String>,
    /// Whether to start a process that outlives the hook and calls [`Handler::wait`]. Claude Code
    /// starts its own, so this is only ever true for Codex.
    pub needs_waiter: bool,
    parcel: Option<Parcel>,
}

impl Response {
    /// Counts the mail or the alerts in the reply as delivered.
    ///
    /// # Errors
    ///
    /// If that cannot be recorded. They will then be delivered again.
    pub fn confirm(self) -> Result<(), Error> {
        self.parcel.map_or(Ok(()), Parcel::confirm)
    }
}

pub(crate) fn respond(handler: &Handler, event: &Event) -> Response {
    let mut call = Call { handler, event, now: SystemTime::now(), response: Response::default() };
    if event.kind != EventKind::Other && event.session_id.is_some() {
        call.serve();
    }
    call.response
}

/// One run of the hook.
struct Call<'a> {
    handler: &'a Handler,
    event: &'a Event,
    now: SystemTime,
    response: Response,
}

impl Call<'_> {
    fn serve(&mut self) {
        let Self { handler, event, .. } = *self;
        let agent = self.attempt(arrival::agent_of(handler, event)).flatten();
        let decks = Project::with_decks(&handler.env, &handler.repo);
        if let Some(decks) = &decks {
            let process = agent.as_ref().and_then(|agent| agent.process.clone());
            let process = process.or_else(|| hook_process(&handler.env, event));
            self.attempt(decks.note_event(event, process.as_ref(), &handler.env));
        }
        match agent {
            Some(agent) => self.serve_agent(agent, decks.as_ref()),
            None => self.deliver(None, decks.as_ref()),
        }
    }

    fn serve_agent(&mut self, mut agent: AgentRecord, decks: Option<&Project>) {
        let Self { handler, event, now, .. } = *self;
        let (is_new, is_stop) = (agent.seen.is_none(), event.kind == EventKind::Stop);
        let mut seen = seen_after(handler, &agent, event, now);
        if is_stop {
            self.prolong_turn(&agent, &mut seen, decks);
        }
        if agent.seen.as_ref() != Some(&seen)
            && self.attempt(handler.agents.record_seen(&agent.name, &seen)).is_none()
        {
            // Mail that cannot be marked as read comes again at each Stop. The count of Stops ends
            // that loop, so a turn is prolonged only if the count could be stored.
            (self.response.reply, self.response.parcel) = (None, None);
        }
        agent.seen = Some(seen);

        if is_new || matches!(event.kind, EventKind::SessionStart | EventKind::SessionEnd) {
            self.update_roster(&agent);
        }
        self.guard_reservations(&agent);
        self.response.needs_waiter =
            needs_nudging(&agent, event) && !handler.agents.has_waiter(&agent.name);
        if !is_stop {
            self.deliver(Some(&agent), decks);
        }
    }

    /// Keeps a turn going if there is something to deliver at its end.
    ///
    /// This comes before the end is recorded. Otherwise the waiter, which runs beside this hook,
    /// would see an idle agent and take the oldest mail. We would take the next, and the model would
    /// read ours first, since the waiter's text is held back until the turn is really over.
    fn prolong_turn(&mut self, agent: &AgentRecord, seen: &mut Seen, decks: Option<&Project>) {
        let recipient = Some(agent).filter(|_| seen.stops_in_a_row < MAX_STOPS_IN_A_ROW);
        self.deliver(recipient, decks);
        if self.response.parcel.is_some() {
            seen.activity.doing = Doing::Working;
        }
    }

    /// Adds the agent, drops those who have gone, and greets an agent whose session starts.
    fn update_roster(&mut self, agent: &AgentRecord) {
        let Self { handler, event, now, .. } = *self;
        let team = self.attempt(handler.team()).flatten();
        if event.kind != EventKind::SessionEnd {
            self.attempt(team.as_ref().map_or(Ok(()), |it| arrival::join(it, agent.name.as_str())));
            self.attempt(agents::projects::remember(&handler.env, &handler.repo));
        }
        let records = self.attempt(handler.agents.all()).unwrap_or_default();
        let everyone: Vec<AgentRecord> =
            records.into_iter().filter_map(|it| self.attempt(it)).collect();
        self.attempt(departure::sweep(handler, team.as_ref(), &everyone, now));
        if event.kind == EventKind::SessionStart {
            let greeting = arrival::greeting(agent, &everyone, team.as_ref());
            self.response.reply = Some(Reply::tell(event, &greeting));
        }
    }

    /// If the reservations cannot be read, the edit goes through.
    fn guard_reservations(&mut self, agent: &AgentRecord) {
        let Self { handler, event, .. } = *self;
        let (store, name) = (Reservations::of(&handler.env, &handler.repo), agent.name.as_str());
        if event.kind != EventKind::SessionEnd {
            self.attempt(store.renew(name));
        }
        let edited = event.tool.as_ref().map(|it| it.edited_paths.as_slice()).unwrap_or_default();
        if event.kind == EventKind::PreToolUse && !edited.is_empty() {
            let refusal = self.attempt(store.refuse_edit(Some(name), edited)).flatten();
            self.response.reply = refusal.as_deref().map(Reply::deny);
        }
    }

    /// One reply holds alerts or `recipient`'s mail, not both, so that confirming it is one step.
    fn deliver(&mut self, recipient: Option<&AgentRecord>, decks: Option<&Project>) {
        let Self { handler, event, .. } = *self;
        if self.response.reply.is_some() || !can_deliver(event) {
            return;
        }
        let handover = decks.and_then(|it| self.attempt(it.take_text(event, DAEMON_ROOM))?);
        let damage = handover.iter().flat_map(|it| it.warnings());
        self.response.warnings.extend(damage.map(ToString::to_string));

        let parcel = match (handover, recipient) {
            (Some(handover), _) => Some(Parcel::from_daemon(handover)),
            (None, Some(agent)) => self.attempt(take_mail(handler, agent)).flatten(),
            (None, None) => None,
        };
        self.response.reply = parcel.as_ref().map(|parcel| Reply::tell(event, parcel.text()));
        self.response.parcel = parcel;
    }

    /// Turns the failure of a step into a warning.
    fn attempt<T>(&mut self, step: Result<T, impl std::fmt::Display>) -> Option<T> {
        step.map_err(|error| self.response.warnings.push(error.to_string())).ok()
    }
}

/// A subagent must not take its parent's mail. At a session's start no turn follows, so mail is
/// left for the waiter, which starts one.
fn can_deliver(event: &Event) -> bool {
    Reply::can_tell(event) && event.agent_id.is_none() && event.kind != EventKind::SessionStart
}

/// In a pane, the waiter is started with the prompt, because a turn that fails runs no hook. A Codex
/// that has no pane may be a headless run, which needs none.
fn needs_nudging(agent: &AgentRecord, event: &Event) -> bool {
    let has_pane = agent.seen.as_ref().is_some_and(|seen| seen.pane.is_some());
    event.client == Client::Codex
        && match event.kind {
            EventKind::UserPromptSubmit => has_pane,
            EventKind::Stop | EventKind::Interrupt => has_pane || agent.process.is_some(),
            _ => false,
        }
}

fn take_mail(handler: &Handler, agent: &AgentRecord) -> Result<Option<Parcel>, Error> {
    handler.team()?.map_or(Ok(None), |team| Parcel::of_mail(handler, &team, agent))
}

/// What is known of the agent once this event is taken into account.
fn seen_after(handler: &Handler, agent: &AgentRecord, event: &Event, now: SystemTime) -> Seen {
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
        seen.is_job = handler.env.text("SIDEWIRE_SLOT").is_some();
        let is_shared =
            event.client == Client::Codex && agent.process.as_ref().is_some_and(is_server);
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
    if event.kind == EventKind::Stop {
        let so_far = seen.stops_in_a_row.saturating_add(1);
        seen.stops_in_a_row = if event.stop_hook_active { so_far } else { 0 };
    }
    seen.missed_since = None;
    seen
}
