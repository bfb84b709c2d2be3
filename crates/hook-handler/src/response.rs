//! What one hook event does.
//!
//! This runs on every tool call of every agent. In the usual case it reads a handful of small
//! files, takes no lock and writes nothing.

use std::time::{Duration, SystemTime};

use agent_formats::{Client, Doing, EventKind, HookEvent, Reply};
use agents::{AgentRecord, Seen};
use deck_monitor::{Deck, Project};
use state_file::{Env, Name};
use until::Until;

use crate::parcel::DAEMON_ROOM;
use crate::shell::{ShellWatch, refuse_commit};
use crate::sighting::seen_after;
use crate::{Error, Handler, Parcel, arrival, departure, frame};

/// Claude Code ignores Stop hooks that have kept one turn going eight times, and what they said
/// would be lost.
const MAX_STOPS_IN_A_ROW: u32 = 7;

/// Longer than typing into a pane takes, and shorter than an agent waits for its hook.
const ALERTS_WAIT: Duration = Duration::from_secs(10);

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

impl Handler {
    /// Does what a hook event calls for, and gives the reply to print.
    ///
    /// | Event | What happens |
    /// |---|---|
    /// | any | what the agent is doing is recorded, and its reservations are renewed |
    /// | a session's start | it gets its name, joins the team, and is told who else is here |
    /// | an edit, or a shell's `git commit` | it is refused if another agent has reserved the path |
    /// | the end of a shell command | if that has changed another agent's files, both are told |
    /// | a prompt, a tool call, a turn's end | it gets its alerts or its mail |
    ///
    /// This cannot fail: a step that does is a warning, and the others still happen.
    pub fn respond(&self, event: &HookEvent) -> Response {
        let mut call =
            Call { handler: self, event, now: SystemTime::now(), response: Response::default() };
        if event.kind == EventKind::PluginLoad {
            call.response.reply = Some(Reply::tell(event, ""));
        } else if let Some(session_id) =
            event.session_id.as_ref().filter(|_| event.kind != EventKind::Other)
        {
            call.serve(session_id);
        }
        call.response
    }
}

/// One run of the hook.
struct Call<'a> {
    handler: &'a Handler,
    event: &'a HookEvent,
    now: SystemTime,
    response: Response,
}

impl Call<'_> {
    fn serve(&mut self, session_id: &str) {
        let Self { handler, event, .. } = *self;
        match arrival::agent_of(handler, event) {
            Ok(Some(agent)) => self.serve_agent(agent),
            Ok(None) => {}
            Err(error) => {
                self.response.warnings.push(error.to_string());
                self.serve_unrecorded(session_id);
            }
        }
    }

    fn serve_agent(&mut self, mut agent: AgentRecord) {
        let Self { handler, event, now, .. } = *self;
        let mut seen = seen_after(handler, &agent, event, now);
        let earlier = agent.seen.replace(seen.clone());
        let role = self.role(|decks| decks.take_role(&agent, event));

        // A turn is prolonged before its end is recorded. Otherwise the waiter, which runs beside
        // this hook, would see an idle agent and take the oldest mail. We would take the next, and
        // the model would read ours first, as the waiter's text is held back until the turn is over.
        let is_stop = event.kind == EventKind::Stop;
        if is_stop && may_prolong_turn(&handler.env, event, &seen) {
            self.deliver(Some(&agent), role.as_ref());
            if self.response.parcel.is_some() {
                seen.activity.doing = Doing::Working;
            }
        }
        let arrives = earlier.is_none() || event.kind == EventKind::SessionStart;
        if arrives || seen.has_yet_to_join {
            seen.has_yet_to_join = !self.join(&agent);
        }

        if earlier.as_ref() != Some(&seen)
            && self.or_warn(handler.agents.record_seen(&agent.name, &seen)).is_none()
            && event.stop_hook_active
        {
            // A text that cannot be marked as delivered comes again at each Stop. The count of Stops
            // ends that loop, so a turn is prolonged a second time only if the count was stored.
            (self.response.reply, self.response.parcel) = (None, None);
        }
        agent.seen = Some(seen);

        let mut notes = Vec::new();
        if arrives || event.kind == EventKind::SessionEnd {
            notes.extend(self.update_roster(&agent));
        }
        self.renew_reservations(&agent.name);
        self.refuse_tool(agent.name.as_str());
        if self.response.reply.is_none() && !is_stop {
            notes.extend(self.changed_by_shell(&agent.name));
            notes.extend(self.lost_reservations(&agent.name));
        }
        if !notes.is_empty() {
            self.response.reply = Some(Reply::tell(event, &notes.join("\n")));
        }
        self.response.needs_waiter =
            needs_nudging(&agent, event) && !handler.agents.has_waiter(&agent.name);
        // The result of a tool that a person has stopped may never reach the model.
        let is_stopped =
            agent.seen.as_ref().is_some_and(|it| it.activity.doing == Doing::Interrupted);
        if !is_stop && !is_stopped {
            self.deliver(Some(&agent), role.as_ref());
        }
    }

    /// On a full disk a new agent gets no record. Others' files are still kept from it, and that is
    /// when a DJ most needs its alerts.
    fn serve_unrecorded(&mut self, session_id: &str) {
        let name = arrival::wanted_name(self.handler);
        self.refuse_tool(name.as_ref().map_or("an agent", Name::as_str));
        if !self.event.stop_hook_active {
            let role = self.role(|decks| decks.deck_of(session_id));
            self.deliver(None, role.as_ref());
        }
    }

    /// The agent's deck, if it is one. A subagent is not.
    fn role(
        &mut self,
        find: impl FnOnce(&Project) -> Result<Option<Deck>, deck_monitor::Error>,
    ) -> Option<(Project, Deck)> {
        if self.event.agent_id.is_some() {
            return None;
        }
        let decks = self.or_warn(Project::of_repo(&self.handler.env, &self.handler.repo))?;
        let deck = self.or_warn(find(&decks))??;
        Some((decks, deck))
    }

    /// Puts the agent on the team's roster, and returns whether that is settled.
    fn join(&mut self, agent: &AgentRecord) -> bool {
        if self.event.kind == EventKind::SessionEnd {
            return true;
        }
        let Handler { env, repo, .. } = self.handler;
        self.or_warn(agents::projects::remember(env, repo));
        let join =
            |team: Option<_>| team.map_or(Ok(()), |it| arrival::join(&it, agent.name.as_str()));
        self.or_warn(self.handler.team().and_then(join)).is_some()
    }

    /// Drops those who have gone, and returns the greeting for an agent whose session starts.
    fn update_roster(&mut self, agent: &AgentRecord) -> Option<String> {
        let Self { handler, event, now, .. } = *self;
        let team = self.or_warn(handler.team()).flatten();
        let records = self.or_warn(handler.agents.all()).unwrap_or_default();
        let everyone: Vec<_> = records.into_iter().filter_map(|it| self.or_warn(it)).collect();
        self.or_warn(departure::sweep(handler, team.as_ref(), &everyone, now));
        let is_start = event.kind == EventKind::SessionStart;
        is_start.then(|| arrival::greeting(agent, &everyone, team.as_ref()))
    }

    fn renew_reservations(&mut self, name: &Name) {
        let Handler { env, repo, .. } = self.handler;
        let ended = match self.event.kind {
            EventKind::SessionEnd => return,
            EventKind::SessionStart => self.handler.reservations().resume(name.as_str()),
            _ => self.handler.reservations().renew(name.as_str()),
        };
        let ended = self.or_warn(ended).unwrap_or_default();
        self.response.warnings.extend(notices::of_reservations(env, repo, &ended));
    }

    /// Refuses an edit or a commit of another agent's files. If the reservations cannot be read,
    /// it goes through.
    fn refuse_tool(&mut self, name: &str) {
        let Self { handler, event, .. } = *self;
        let Some(tool) = event.tool.as_ref().filter(|_| event.kind == EventKind::PreToolUse) else {
            return;
        };
        let refusal = if tool.edited_paths.is_empty() {
            self.or_warn(refuse_commit(handler, name, tool))
        } else {
            self.or_warn(handler.reservations().refuse_edit(Some(name), &tool.edited_paths))
        };
        self.response.reply = refusal.flatten().as_deref().map(Reply::deny);
    }

    /// What to tell an agent whose shell command has changed another's files.
    fn changed_by_shell(&mut self, name: &Name) -> Option<String> {
        let Self { handler, event, .. } = *self;
        let watch = ShellWatch::of(handler, name, event);
        match (event.kind, &event.tool) {
            (EventKind::PreToolUse, Some(tool)) => self.or_warn(watch.before(tool)).and(None),
            (EventKind::PostToolUse | EventKind::PostToolUseFailure, _) => {
                let changed = self.or_warn(watch.after())?;
                self.or_warn(watch.tell_holders(&changed));
                frame::changed_by_shell(&changed)
            }
            _ => None,
        }
    }

    fn lost_reservations(&mut self, name: &Name) -> Option<String> {
        if !Reply::can_tell(self.event) || self.event.agent_id.is_some() {
            return None;
        }
        frame::lost_reservations(
            &self.or_warn(self.handler.reservations().take_lost(name.as_str()))?,
        )
    }

    /// One reply holds alerts or `recipient`'s mail, not both, so that confirming it is one step.
    fn deliver(&mut self, recipient: Option<&AgentRecord>, role: Option<&(Project, Deck)>) {
        let Self { handler, event, .. } = *self;
        if self.response.reply.is_some() || !can_deliver(event) {
            return;
        }
        // A Stop may be the DJ's last chance, so it waits for the lock. Other events must not. When
        // the daemon has typed alerts, it holds the lock until the agent records them, and the agent
        // first runs its hooks, which come here.
        let wait = if event.kind == EventKind::Stop { ALERTS_WAIT } else { Duration::ZERO };
        let handover = role.and_then(|(decks, deck)| {
            self.or_warn(decks.take_text(deck, DAEMON_ROOM, &Until::after(wait)))?
        });
        let damage = handover.iter().flat_map(|it| it.warnings());
        self.response.warnings.extend(damage.map(ToString::to_string));

        let parcel = match (handover, recipient) {
            (Some(handover), _) => Some(Parcel::from_daemon(handover)),
            (None, Some(agent)) => self.or_warn(take_mail(handler, agent)).flatten(),
            (None, None) => None,
        };
        self.response.reply = parcel.as_ref().map(|parcel| Reply::tell(event, parcel.text()));
        self.response.parcel = parcel;
    }

    /// Turns the failure of a step into a warning.
    fn or_warn<T>(&mut self, step: Result<T, impl std::fmt::Display>) -> Option<T> {
        step.map_err(|error| self.response.warnings.push(error.to_string())).ok()
    }
}

/// A headless run prints only its last message, so a reply to mail would replace its answer.
fn may_prolong_turn(env: &Env, event: &HookEvent, seen: &Seen) -> bool {
    !seen.is_job && seen.stops_in_a_row < MAX_STOPS_IN_A_ROW && !event.is_headless(env)
}

/// A subagent must not take its parent's mail. At a session's start no turn follows, so mail is
/// left for the waiter, which starts one.
fn can_deliver(event: &HookEvent) -> bool {
    Reply::can_tell(event) && event.agent_id.is_none() && event.kind != EventKind::SessionStart
}

/// In a pane, the waiter is started with the prompt, because a turn that fails runs no hook. A Codex
/// that has no pane may be a headless run, which needs none.
fn needs_nudging(agent: &AgentRecord, event: &HookEvent) -> bool {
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
