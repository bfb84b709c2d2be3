//! The flags that `team`, `task` and `inbox` share, and what else the three have in common.

use std::time::Duration;

use clap::Args;
use state_file::Reader;
use team_mail::{QuestionId, Questions, Sent};
use team_store::{AgentId, Error, Scope, Team, Until};

use crate::frame::{Context, Exit, Failure, Outcome, duration};

#[derive(Args, Debug)]
pub(crate) struct ScopeArgs {
    /// The team [default: $OPENCODE_TEAM_NAME, else the project's, else the only one]
    #[arg(long, global = true, value_name = "NAME", display_order = 90)]
    team: Option<String>,
    /// Who you are [default: $OPENCODE_AGENT_ID, else $SIDEWIRE_AGENT, else your session's name]
    #[arg(long = "as", global = true, value_name = "AGENT", display_order = 91)]
    caller: Option<String>,
    /// Exit 124 if a lock takes longer than this [default: 10s in which nothing moves]
    #[arg(long, global = true, value_name = "DUR", value_parser = duration, display_order = 92)]
    lock_timeout: Option<Duration>,
}

impl ScopeArgs {
    /// Runs a command, and then shows the store's warnings, however the command ended.
    pub(crate) fn run(
        &self,
        cx: &mut Context,
        command: impl FnOnce(&Scope, &mut Context) -> Outcome,
    ) -> Outcome {
        let scope = Scope::new(&cx.env, &cx.repo()?)?.lock_timeout(self.lock_timeout);
        let scope = scope.in_team(self.team.as_deref()).acting_as(self.caller.as_deref());
        let outcome = command(&scope, cx);
        cx.warn_each(scope.take_warnings());
        outcome
    }
}

/// The scope's team. If that is in doubt, the failure says how to choose one.
pub(crate) fn team(scope: &Scope) -> Result<Team, Failure> {
    scope.team().map_err(|error| match error {
        Error::AmbiguousTeam(_) => {
            Failure::new(format!("{error}; give --team or set OPENCODE_TEAM_NAME"))
        }
        error => error.into(),
    })
}

/// An argument that is text, or `-` for the text on stdin, which should be `what`.
pub(crate) fn text_or_stdin(argument: String, what: &str, cx: &Context) -> Result<String, Failure> {
    match argument.as_str() {
        "-" => Ok(cx.stdin_text(Reader::record(), what)?.trim_end().to_owned()),
        _ => Ok(argument),
    }
}

/// Fails if a message for several members missed one of them.
pub(crate) fn require_delivery(sent: &Sent, cx: &Context) -> Outcome {
    sent.failures().for_each(|failure| cx.tell(failure));
    Ok(if sent.missed.is_empty() { Exit::Yes } else { Exit::Failed })
}

/// Waits for the reply to a question, and prints it. A rejection is a no. `until` is the end of the
/// whole command's `limit`.
pub(crate) fn await_reply(
    team: &Team,
    id: &QuestionId,
    me: &AgentId,
    until: &Until,
    limit: Duration,
    cx: &mut Context,
) -> Outcome {
    let Some(reply) = Questions::of(team).wait(id, until)? else {
        let again = format!("`sidewire inbox wait --reply {id}` waits again");
        return Err(Failure::timed_out(limit, format_args!("the reply to {id}; {again}")));
    };
    if cx.json {
        cx.out.json(&reply);
    } else {
        cx.out.text(&reply.to_string());
    }
    cx.out.deliver()?;
    Questions::of(team).mark_read(&reply, me)?;
    Ok(Exit::yes_if(!reply.answer.is_rejection()))
}
