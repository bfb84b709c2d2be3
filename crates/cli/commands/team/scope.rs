//! What `team`, `task` and `inbox` share: which team, and who is asking.

use std::str::FromStr;
use std::time::Duration;

use clap::Args;
use team_store::{AgentId, Error, Sent, Store, Team};

use crate::frame::{Context, Exit, Failure, Outcome, duration};

#[derive(Args, Debug)]
pub(crate) struct Scope {
    /// The team [default: $OPENCODE_TEAM_NAME, else the only one]
    #[arg(long, global = true, value_name = "NAME", display_order = 90)]
    team: Option<String>,
    /// Who you are [default: $OPENCODE_AGENT_ID]
    #[arg(long = "as", global = true, value_name = "AGENT", display_order = 91)]
    caller: Option<String>,
    /// Exit 124 if a lock takes longer than this [default: 10s]
    #[arg(long, global = true, value_name = "DUR", value_parser = duration, display_order = 92)]
    lock_timeout: Option<Duration>,
}

impl Scope {
    pub(crate) fn store(&self, cx: &Context) -> Result<Store, Failure> {
        let store = Store::from_env(&cx.env, &cx.working_dir()?);
        Ok(match self.lock_timeout {
            Some(limit) => store.lock_timeout(limit),
            None => store,
        })
    }

    pub(crate) fn team(&self, cx: &Context) -> Result<Team, Failure> {
        let store = self.store(cx)?;
        Ok(match given(self.team.as_deref(), "OPENCODE_TEAM_NAME", cx)? {
            Some(name) => store.team(&name)?,
            None => store.only_team().map_err(|error| {
                let remedy = "give --team or set OPENCODE_TEAM_NAME";
                match error {
                    Error::AmbiguousTeam(_) => Failure::new(format!("{error}; {remedy}")),
                    error => error.into(),
                }
            })?,
        })
    }

    pub(crate) fn caller(&self, cx: &Context) -> Result<AgentId, Failure> {
        let caller = given(self.caller.as_deref(), "OPENCODE_AGENT_ID", cx)?;
        caller.ok_or_else(|| Failure::new("no agent id: give --as or set OPENCODE_AGENT_ID"))
    }
}

/// Fails if a message for several members missed one of them.
pub(crate) fn require_delivery(sent: &Sent, cx: &Context) -> Outcome {
    for (member, cause) in &sent.missed {
        cx.tell(format_args!("not delivered to {member}: {cause}"));
    }
    Ok(if sent.missed.is_empty() { Exit::Yes } else { Exit::Failed })
}

fn given<T>(flag: Option<&str>, variable: &str, cx: &Context) -> Result<Option<T>, Error>
where
    T: FromStr<Err = Error>,
{
    let text = flag.map(str::to_owned).or_else(|| cx.env.text(variable));
    text.map(|text| text.parse()).transpose()
}
