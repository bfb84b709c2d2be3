//! End-to-end tests: the built programs, as real processes, in a scratch home.

#![cfg(test)]

mod container;
mod sandbox;
mod tmux;

mod agents;
mod board;
mod deck;
mod docs;
mod files;
mod frame;
mod guards;
mod help;
mod interband;
mod landing;
mod limits;
mod mcp;
mod one_host;
mod reference;
mod release;
mod report;
mod signal;
mod state;
mod statusline;
mod swarm;
mod teams;
mod workers;
mod workflow;
