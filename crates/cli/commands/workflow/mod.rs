//! What hooks remember about a piece of work.

mod checkpoint;
mod dispatch;
mod handoff;
mod inflight;
mod phase;
mod plugin;
mod telemetry;

use workflow_state::Workflow;

pub(super) use self::checkpoint::Checkpoint;
pub(super) use self::dispatch::Dispatch;
pub(super) use self::handoff::Handoff;
pub(super) use self::inflight::Inflight;
pub(super) use self::phase::Phases;
pub(super) use self::plugin::Plugin;
pub(super) use self::telemetry::Telemetry;
use crate::frame::{Context, Failure, SessionArgs};

fn open(cx: &Context) -> Result<Workflow, Failure> {
    Ok(Workflow::from_env(&cx.env, cx.working_dir()?))
}

fn open_for(session: &SessionArgs, cx: &Context) -> Result<Workflow, Failure> {
    Ok(match session.resolve(cx)?.id {
        Some(id) => open(cx)?.with_session(id.parse()?),
        None => open(cx)?,
    })
}

/// Hides `--hook` from the help of a command that uses [`open_with_input`].
fn hidden(arg: clap::Arg) -> clap::Arg {
    arg.hide(true)
}

/// For a command that has `what` on stdin, and so no room there for a hook's JSON.
fn open_with_input(what: &str, session: &SessionArgs, cx: &Context) -> Result<Workflow, Failure> {
    if session.hook {
        return Err(Failure::new(format!("--hook takes stdin, which has {what}: give --session")));
    }
    open_for(session, cx)
}
