//! sidewire's stores as MCP tools, for an agent that has no shell, or only a sandboxed one.
//!
//! This is a front end, as the command line is. A tool is its arguments, a call into a library and
//! a short rendering, and its structured result is the JSON of the matching command.
//!
//! ```no_run
//! mcp_server::serve_stdio(state_file::Env::process(), std::env::current_dir()?)?;
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! # The way of a call
//!
//! 1. `transport` reads a line, answers it if it is no message, and enters a call in `calls`.
//! 2. `rmcp` deals with the protocol, and hands the call to `server`.
//! 3. `server` runs the tool on a thread of its own, as the stores block, and reports progress.
//! 4. `transport` writes the result, and `calls` tells that thread whether it was written. Only
//!    then is mail marked as read. If it was not, a claim or a reservation is given back.
//!
//! # Guarantees
//!
//! - **Race.** Those of each store. A call that is cancelled before its result is written, or
//!   whose result cannot be written, has claimed nothing and marked nothing read.
//! - **Kill.** The server stores nothing of its own. Mail that was being handed over comes again.
//!   A claim or a reservation stands for as long as the agent does.
//! - **Power loss.** Those of each store.

mod calls;
mod context;
mod reply;
mod server;
mod tools;
mod transport;

use std::io;
use std::path::PathBuf;

use rmcp::service::ServerInitializeError;
use state_file::Env;

use calls::Calls;
use context::Surroundings;
use server::Server;
use transport::Stdio;

/// Serves the project of `working_dir` to the parent process, until stdin ends.
///
/// # Errors
///
/// If a thread cannot be started, or the client's first exchange fails.
pub fn serve_stdio(env: Env, working_dir: PathBuf) -> io::Result<()> {
    let calls = Calls::default();
    let server = Server::new(Surroundings::new(env, working_dir), calls.clone());
    let transport = Stdio::start(calls)?;
    // Dropping the runtime waits for the threads that are still settling a call.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    runtime.block_on(async {
        match rmcp::serve_server(server, transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(io::Error::other(cause)),
        }
    })
}
