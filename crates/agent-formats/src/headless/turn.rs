//! One run of a client, from what it prints.

use std::time::SystemTime;

use state_file::Env;

use super::fact::Fact;
use super::{Answer, Exit, Failure, FailureKind, Usage, events, rollout};
use crate::Client;

/// A longer line is passed over. Only a tool's output makes one.
const MAX_LINE_BYTES: usize = 16 << 20;
/// How much is kept of the events that the user has asked for, and of output that is no event.
const MAX_KEPT_BYTES: usize = 64 << 20;
/// How much of the end of stderr is kept.
const STDERR_BYTES: usize = 16 << 10;

/// How one run of a client ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turn {
    /// The client's session, if it got as far as to name one.
    pub session: Option<String>,
    /// The model's last message.
    pub answer: Answer,
    /// Set if the client has failed, whatever its exit status.
    pub failure: Option<Failure>,
    /// The files that it was not allowed to edit. Codex names none, and gives its reason instead.
    pub denied_edits: Vec<String>,
    /// What the user's own command line would have printed, without the status line.
    pub printed: String,
    /// Claude Code and Codex give totals for the session, across resumes.
    session_total: Usage,
    /// OpenCode gives what each step used.
    spent: Usage,
}

/// Reads what a client prints, in pieces of any size. [`Invocation::reader`](super::Invocation::reader) makes one.
#[derive(Debug)]
pub struct TurnReader {
    client: Client,
    format: Format,
    turn: Turn,
    unfinished_line: Vec<u8>,
    /// The lines that the user's format shows.
    events: String,
    /// The lines that are no events.
    plain: String,
    stderr: Vec<u8>,
    message: Option<String>,
    resets_at: Option<SystemTime>,
    has_ended: bool,
}

/// What the user's own command line prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Text,
    /// Only the last event.
    Result,
    Events,
    /// All events, as one JSON list.
    List,
}

impl Turn {
    /// What this run used, given the session's [total](Self::total) before it. For a new session that
    /// is `Usage::default()`.
    pub fn spent(&self, before: Usage) -> Usage {
        let total = self.session_total;
        // A total that has fallen was started afresh.
        let tokens =
            total.tokens.map(|now| now.checked_sub(before.tokens.unwrap_or(0)).unwrap_or(now));
        let cost_usd = total.cost_usd.map(|now| {
            Some(now - before.cost_usd.unwrap_or(0.0)).filter(|it| *it >= 0.0).unwrap_or(now)
        });
        Usage { tokens: tokens.or(self.spent.tokens), cost_usd: cost_usd.or(self.spent.cost_usd) }
    }

    /// What the session has used after this run. Keep it for the run that resumes the session.
    pub fn total(&self, before: Usage) -> Usage {
        let summed = before.plus(self.spent);
        // A run that never reached the model may report nothing but zeros.
        Usage {
            tokens: self.session_total.tokens.filter(|it| *it > 0).or(summed.tokens),
            cost_usd: self.session_total.cost_usd.filter(|it| *it > 0.0).or(summed.cost_usd),
        }
    }
}

impl TurnReader {
    pub(super) fn new(client: Client, format: Format) -> Self {
        Self {
            client,
            format,
            turn: Turn::default(),
            unfinished_line: Vec::new(),
            events: String::new(),
            plain: String::new(),
            stderr: Vec::new(),
            message: None,
            resets_at: None,
            has_ended: false,
        }
    }

    /// Takes the next bytes of its stdout.
    pub fn read_stdout(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.unfinished_line.len() <= MAX_LINE_BYTES {
                self.unfinished_line.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    /// Takes the next bytes of its stderr.
    pub fn read_stderr(&mut self, bytes: &[u8]) {
        self.stderr.extend_from_slice(bytes);
        if self.stderr.len() > 2 * STDERR_BYTES {
            self.note_rejected_patch();
            self.stderr.drain(..self.stderr.len() - STDERR_BYTES);
        }
    }

    /// Whether the final result has been seen, so that a client that goes on running is hung.
    pub fn has_result(&self) -> bool {
        self.has_ended
    }

    /// The client's session, as soon as it has named it.
    pub fn session(&self) -> Option<&str> {
        self.turn.session.as_deref()
    }

    /// Gives the outcome. After a failed turn of Codex this reads the session's rollout, which `env`
    /// says where to find.
    pub fn finish(mut self, env: &Env) -> Turn {
        self.end_line();
        self.note_rejected_patch();
        if !self.has_ended {
            self.turn.failure = self.failure_without_result();
        }
        if self.client == Client::Codex
            && self.turn.failure.is_some()
            && let Some((total, resets_at)) = self.session().and_then(|it| rollout::read(env, it))
        {
            self.turn.session_total = total;
            self.resets_at = resets_at;
        }
        if let Some(Failure { kind: FailureKind::Limit { resets_at }, .. }) = &mut self.turn.failure
        {
            *resets_at = self.resets_at.or(*resets_at);
        }
        let message = self.message.take().unwrap_or(self.plain.clone());
        self.turn.answer = Answer::parse(&message);
        self.turn.printed = self.printed(&message);
        self.turn
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.unfinished_line);
        if line.len() > MAX_LINE_BYTES {
            return;
        }
        let line = String::from_utf8_lossy(&line);
        let Some(facts) = events::parse(&line).as_ref().map(events::facts) else {
            return keep(&mut self.plain, &line);
        };
        let is_result = facts.iter().any(|fact| matches!(fact, Fact::Ended));
        match self.format {
            Format::Result if is_result => self.events = line.into_owned(),
            Format::Events | Format::List => keep(&mut self.events, &line),
            Format::Result | Format::Text => {}
        }
        facts.into_iter().for_each(|fact| self.learn(fact));
    }

    fn learn(&mut self, fact: Fact) {
        let turn = &mut self.turn;
        match fact {
            Fact::Session(session) => turn.session = Some(session),
            Fact::Said(message) => self.message = Some(message),
            // Claude Code begins another turn when work in the background ends.
            Fact::Used(_) => self.has_ended = false,
            Fact::DeniedEdit(path) => turn.denied_edits.push(path),
            Fact::LimitResetsAt(time) => self.resets_at = Some(time),
            Fact::Trouble(_) => {}
            Fact::Failed(failure) => turn.failure = Some(failure),
            Fact::Ended => self.has_ended = true,
            Fact::SessionTotal(total) => turn.session_total = total,
            Fact::Spent(spent) => turn.spent = turn.spent.plus(spent),
        }
    }

    /// Codex has no event for a patch that its sandbox rejects.
    fn note_rejected_patch(&mut self) {
        let stderr = String::from_utf8_lossy(&self.stderr);
        let reason = stderr.lines().find_map(|line| Some(line.split_once("patch rejected: ")?.1));
        if self.turn.denied_edits.is_empty() {
            self.turn.denied_edits.extend(reason.map(|reason| format!("a file ({reason})")));
        }
    }

    /// A client that fails as it starts says why in plain words. A wrapper may print only those even
    /// when all is well, and OpenCode just stops at a tool that it may not use.
    fn failure_without_result(&self) -> Option<Failure> {
        let stderr = String::from_utf8_lossy(&self.stderr);
        let has_events = self.turn.session.is_some();
        if !has_events && !self.plain.trim().is_empty() {
            let last_lines = self.plain.trim_end().lines().rev().take(2);
            return last_lines.into_iter().find_map(Failure::in_line);
        }
        if !self.turn.denied_edits.is_empty() && self.client.grammar().stops_at_denial {
            return None;
        }
        let words = Failure::of_command(&self.plain, &stderr, Exit::Killed)?.message;
        let failure = Failure::of_client(&words, None);
        let message = format!("{} ended without a result\n{words}", self.client.program())
            .trim_end()
            .to_owned();
        Some(if failure.kind == FailureKind::Other {
            Failure { message, ..failure }
        } else {
            failure
        })
    }

    fn printed(&self, message: &str) -> String {
        let answer = &self.turn.answer;
        if self.format == Format::Text || self.events.is_empty() {
            return if answer.text.is_empty() {
                String::new()
            } else {
                format!("{}\n", answer.text)
            };
        }
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let events = match answer.status {
            Some(_) => self.events.replace(&quoted(message), &quoted(&answer.text)),
            None => self.events.clone(),
        };
        match self.format {
            Format::List => format!("[{}]\n", Vec::from_iter(events.lines()).join(",")),
            _ => events,
        }
    }
}

fn keep(kept: &mut String, line: &str) {
    if kept.len() < MAX_KEPT_BYTES {
        kept.push_str(line);
    }
}
