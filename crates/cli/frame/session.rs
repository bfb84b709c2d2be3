use clap::Args;
use state_file::Reader;

use super::{Context, Failure};

#[derive(Args, Debug)]
pub(crate) struct SessionArgs {
    /// The agent's session id [default: that of the Claude Code or Codex that runs this]
    #[arg(long, value_name = "ID", display_order = 97)]
    session: Option<String>,
    /// Take the session id from the hook's JSON on stdin
    #[arg(long, display_order = 98)]
    pub(crate) hook: bool,
}

/// The agent's session.
#[derive(Debug)]
pub(crate) struct Session {
    pub(crate) id: Option<String>,
    /// What `--hook` took from stdin, to be handed to a wrapped command.
    pub(crate) hook_input: Option<Vec<u8>>,
}

impl SessionArgs {
    pub(crate) fn resolve(&self, cx: &Context) -> Result<Session, Failure> {
        let hook_input =
            self.hook.then(|| cx.stdin(Reader::bulk(), "the hook's JSON")).transpose()?;
        let id = match (self.session.clone().filter(|id| !id.is_empty()), &hook_input) {
            (None, Some(input)) => agent_formats::session_id(input)?,
            (given, _) => given,
        };
        Ok(Session { id: id.or_else(|| agents::session_id(&cx.env)), hook_input })
    }
}

impl Session {
    /// The id, for commands that cannot do without.
    pub(crate) fn required(&self) -> Result<&str, Failure> {
        let remedy = match self.hook_input {
            Some(_) => "no session id: the hook's JSON on stdin has no session_id",
            None => "no session id: give --session or --hook, or set CLAUDE_SESSION_ID",
        };
        self.id.as_deref().ok_or_else(|| Failure::new(remedy))
    }
}
