//! The entry points of sidewire's programs: parse, call a library, print, exit.
//!
//! To build on sidewire, depend on the library that does the job, such as `interband` or
//! `swarm-verify`. This crate exists so that the programs share one body of code.
//!
//! `frame` is what all commands have in common, and `commands` has a module for each.

#[macro_use]
mod frame;
mod commands;
mod mcp;

use std::process::ExitCode;

use commands::{INTERBAND_WRITE, SIDEWIRE, SWARM_SIGNAL, SWARM_VERIFY};
use mcp::SIDEWIRE_MCP;

/// Runs `sidewire`.
pub fn sidewire() -> ExitCode {
    SIDEWIRE.main()
}

/// Runs `interband-write`, which is `sidewire interband write`.
pub fn interband_write() -> ExitCode {
    INTERBAND_WRITE.main()
}

/// Runs `swarm-signal`, which is `sidewire swarm signal`.
pub fn swarm_signal() -> ExitCode {
    SWARM_SIGNAL.main()
}

/// Runs `swarm-verify`, which is `sidewire swarm`.
pub fn swarm_verify() -> ExitCode {
    SWARM_VERIFY.main()
}

/// Runs `sidewire-mcp`, with the server that only that program links.
#[doc(hidden)]
pub fn sidewire_mcp(serve: mcp::Serve) -> ExitCode {
    mcp::SERVE.get_or_init(|| serve);
    SIDEWIRE_MCP.main()
}

/// The command line of each program, for making manuals and completions. Its type follows the
/// version of clap, so it is no part of the stable interface.
#[doc(hidden)]
pub fn programs() -> Vec<clap::Command> {
    [SIDEWIRE, INTERBAND_WRITE, SWARM_SIGNAL, SWARM_VERIFY, SIDEWIRE_MCP]
        .map(|entry| entry.program(None))
        .into()
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
