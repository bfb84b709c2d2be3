//! The command line of `sidewire-mcp`.

use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;

use clap::Args;
use state_file::Env;

use crate::frame::{Context, Entry, Exit, Failure, Outcome, Run};

pub(crate) const SIDEWIRE_MCP: Entry = Entry::of::<Mcp>(
    "sidewire-mcp",
    "Serve reservations, tasks and mail as MCP tools, on stdin and stdout",
);

pub(crate) type Serve = fn(Env, PathBuf) -> io::Result<()>;

/// The program hands the server in. This library is part of every program, and if it named the
/// server itself, all of them would be linked with an async runtime.
pub(crate) static SERVE: OnceLock<Serve> = OnceLock::new();

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire-mcp </dev/null"))]
struct Mcp {}

impl Run for Mcp {
    fn run(self, cx: &mut Context) -> Outcome {
        let serve = SERVE.get().ok_or_else(|| Failure::new("this program has no MCP server"))?;
        serve(cx.env.clone(), cx.working_dir()?).map_err(Failure::new)?;
        Ok(Exit::Yes)
    }
}
