//! An agent arrives: it gets its name, joins the team, and is told who else is here.

use std::fmt::Write;

use agent_formats::{Client, EventKind, HookEvent, StatusFile, claude};
use agents::{AgentRecord, Caller, Newcomer, hook_process};
use liveness::{Life, Process};
use state_file::{Name, printable, shorten};
use team_store::{AgentId, Member, Team};

use crate::{Error, Handler};

/// The variable by which the team store is told an agent's name.
const TEAM_AGENT_VARIABLE: &str = "OPENCODE_AGENT_ID";

/// The type, on a roster, of a member that joined by itself. Only these are ever dropped.
pub(crate) const MEMBER_TYPE: &str = "session";

/// How many of the other agents a greeting names.
const MAX_INTRODUCED: usize = 12;

/// The agent that sent `event`, which is given a name if it has none. `None` for the last event of
/// a session that we never knew, or that its agent has left behind.
pub(crate) fn agent_of(handler: &Handler, event: &HookEvent) -> Result<Option<AgentRecord>, Error> {
    let Some(session) = event.session_id.as_deref().filter(|_| handler.keeps_records()) else {
        return Ok(None);
    };
    if event.kind != EventKind::SessionStart {
        // A subagent may outlast the session that started it, and must not bring that one back.
        let is_current =
            |agent: &AgentRecord| agent.session_id == session || event.agent_id.is_some();
        let known = handler.agents.of_session(session)?.filter(is_current);
        let is_late = matches!(event.kind, EventKind::SessionEnd | EventKind::SubagentStop);
        // Two processes may run one session. The end of the second is not the end of the agent, and
        // after the end of the first the second takes its place.
        let is_second_process = |agent: &AgentRecord| {
            let both = agent.process.as_ref().zip(hook_process(&handler.env, event));
            both.is_some_and(|(first, ours)| !first.is_same_as(&ours) && ours.life() == Life::Alive)
        };
        if is_late {
            return Ok(known.filter(|it| it.life() != Life::Alive || !is_second_process(it)));
        }
        // A name that a sandboxed command has asked for has no process yet, so that is added.
        let is_settled = |it: &AgentRecord| {
            it.seen.is_some() && (it.life() != Life::Dead || !is_second_process(it))
        };
        if known.as_ref().is_some_and(is_settled) {
            return Ok(known);
        }
    }
    let process = hook_process(&handler.env, event);
    // Codex and OpenCode call it a start-up when `/new` replaces the session. One that has a
    // terminal is one agent, unlike a server, which runs many.
    let is_one_agent = event.client != Client::ClaudeCode
        && process.as_ref().is_some_and(|process| !event.client.is_server(process));
    let moved_from = claude::moved_from(&handler.env, session);
    let mut newcomer = newcomer(handler, session, process).moved_from(moved_from);
    if is_one_agent || event.source.as_deref().is_some_and(|source| source != "startup") {
        newcomer = newcomer.replacing_session();
    }
    Ok(Some(handler.agents.assign(&newcomer)?))
}

impl Handler {
    /// The name of the agent whose client is the process `client_pid`, such as the parent of an MCP
    /// server. It is the name that the agent has in its hooks and its shell. Ask on every call,
    /// since `/clear` changes the session. An agent that has no name is given one, and joins the
    /// team.
    ///
    /// `codex_session` is the `sessionId`, else the `threadId`, that Codex sends with a call.
    ///
    /// # Errors
    ///
    /// If the names or the roster cannot be read or written.
    pub fn identify(&self, client_pid: u32, codex_session: Option<&str>) -> Result<String, Error> {
        let process = Process::find(client_pid).unwrap_or_else(|| Process::with_pid(client_pid));
        let status = StatusFile::of_process(&self.env, &process);
        let session = match (codex_session, &status) {
            (Some(session), _) => session.to_owned(),
            (None, Some(file)) => file.session_id.clone(),
            (None, None) => session_of_process(self, &process)?,
        };

        let is_current = |agent: &AgentRecord| {
            agent.session_id == session && agent.process.is_some() && agent.life() != Life::Dead
        };
        if !self.agents.of_session(&session)?.is_some_and(|agent| is_current(&agent)) {
            let mut newcomer = newcomer(self, &session, Some(process));
            if status.is_some() {
                newcomer = newcomer.replacing_session();
            }
            self.agents.assign(&newcomer)?;
        }
        let caller = Caller::new(&self.env, &self.repo).in_session(Some(&session));
        let name = caller.name(Some(TEAM_AGENT_VARIABLE))?.unwrap_or(session);
        if let Some(team) = self.team()? {
            join(&team, &name)?;
        }
        Ok(name)
    }
}

pub(crate) fn join(team: &Team, name: &str) -> Result<(), Error> {
    if team.config()?.members.iter().any(|member| member.agent_id == name) {
        return Ok(());
    }
    let mut member = Member::new(&name.parse::<AgentId>()?);
    member.agent_type = MEMBER_TYPE.into();
    team.join(member)?;
    Ok(())
}

/// What an agent is told when its session starts. `everyone` may include the agent itself.
pub(crate) fn greeting(
    agent: &AgentRecord,
    everyone: &[AgentRecord],
    team: Option<&Team>,
) -> String {
    let mut text = format!("[sidewire] Your name in this repository is {}.", agent.name);
    let is_other = |other: &&AgentRecord| other.name != agent.name && other.life() != Life::Dead;
    let others: Vec<&AgentRecord> = everyone.iter().filter(is_other).collect();
    if others.is_empty() {
        text.push_str(" No other agent is here yet.");
    } else {
        let introduced: Vec<_> =
            others.iter().take(MAX_INTRODUCED).map(|it| introduce(it)).collect();
        let _ = write!(text, " Other agents here: {}", introduced.join(", "));
        let _ = match others.len() - introduced.len() {
            0 => write!(text, "."),
            rest => write!(text, " and {rest} more."),
        };
    }
    text.push_str("\n`sidewire agents` shows who is here and what each is doing.");
    if let Some(team) = team {
        let _ = write!(
            text,
            "\n`sidewire inbox send NAME 'TEXT'` writes to one. Mail for you arrives by itself.\
             \n`sidewire task list` shows the tasks of your team, {}.",
            team.name()
        );
    }
    text + "\n`sidewire files reserve PATH...` keeps the others from editing files that you work on.\
            \nIf a sandbox refuses these commands, use sidewire's MCP tools, which do the same."
}

fn introduce(agent: &AgentRecord) -> String {
    let Some(seen) = &agent.seen else {
        return agent.name.to_string();
    };
    let client = seen.client.title();
    match &seen.cwd {
        Some(dir) => {
            let dir = dir.to_string_lossy();
            format!("{} ({client}, in {})", agent.name, printable(&shorten(&dir, 100)))
        }
        None => format!("{} ({client})", agent.name),
    }
}

/// The name that the agent was started with.
pub(crate) fn wanted_name(handler: &Handler) -> Option<Name> {
    let mut variables = [TEAM_AGENT_VARIABLE, "SIDEWIRE_AGENT"].into_iter();
    Name::parse(variables.find_map(|variable| handler.env.text(variable))?).ok()
}

fn newcomer(handler: &Handler, session: &str, process: Option<Process>) -> Newcomer {
    Newcomer::new(session).process(process).wanting(wanted_name(handler))
}

/// The one session that hooks have recorded for a process, else an id that stands for the process.
fn session_of_process(handler: &Handler, process: &Process) -> Result<String, Error> {
    let runs_in_it =
        |agent: &AgentRecord| agent.runs_in(Some(process)) && agent.life() != Life::Dead;
    let mut inside: Vec<_> =
        handler.agents.all()?.into_iter().flatten().filter(runs_in_it).collect();
    // Of several agents in one server, there is no telling which one is calling.
    let recorded = inside.pop().filter(|_| inside.is_empty());
    Ok(recorded.map(|agent| agent.session_id).unwrap_or_else(|| {
        let place = [process.host(), process.pid_namespace()].map(Option::unwrap_or_default);
        let start = process.start().unwrap_or_default();
        format!("process-{}-{start}-{}", process.pid(), place.concat())
    }))
}
