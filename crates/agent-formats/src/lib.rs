//! The formats in which coding agents' clients talk to other programs.
//!
//! A *client* is Claude Code, Codex or OpenCode. A *hook* is a command that a client runs when
//! something happens: it gets the event as JSON on its standard input, and may print a reply.
//!
//! | To | Use |
//! |---|---|
//! | read a hook's input | [`HookEvent`], or [`session_id`] for that field alone |
//! | know which files a tool is about to change | [`Tool::edited_paths`] |
//! | tell the model something, or refuse a tool | [`Reply`] |
//! | keep one agent's text from posing as a client's | [`escape_tags`], [`quote()`] |
//! | follow what an agent is doing, event by event | [`Activity`] |
//! | tell the same from a transcript | [`Transcript`], [`Follower`], or line by line [`Classifier`] |
//! | read a status line's input | [`StatusLineInput`] |
//! | read what Claude Code says of its own state | [`StatusFile`] |
//! | run a client headless, and read what it prints | [`headless`] |
//!
//! ```
//! use agent_formats::{HookEvent, Reply};
//!
//! let event = HookEvent::parse(br#"{
//!     "hook_event_name": "PreToolUse", "cwd": "/project",
//!     "tool_name": "Write", "tool_input": {"file_path": "Cargo.lock"}
//! }"#)?;
//! let tool = event.tool.expect("the event is about a tool");
//! assert_eq!(tool.edited_paths, [std::path::Path::new("/project/Cargo.lock")]);
//!
//! let reply = Reply::deny("Cargo.lock is generated").to_string();
//! assert!(reply.contains(r#""permissionDecision":"deny""#));
//! # Ok::<(), agent_formats::Error>(())
//! ```
//!
//! Several of these formats are unofficial, and all of them grow. An unknown field or value is
//! ignored, and a field of an unexpected type counts as absent.
//! Nothing here writes a file.

mod activity;
pub mod claude;
mod client;
pub mod codex;
mod error;
mod event;
pub mod headless;
mod hook_input;
mod object;
pub mod opencode;
mod quote;
mod reply;
mod status;
mod tool;
mod transcript;

pub use activity::{Activity, Doing};
pub use claude::{ClientStatus, StatusFile, StatusLineInput};
pub use client::Client;
pub use error::Error;
pub use event::{EventKind, HookEvent};
pub use hook_input::session_id;
pub use liveness::Process;
pub use quote::{escape_tags, quote, quote_start};
pub use reply::Reply;
pub use state_file::{Env, Error as FileError, ErrorKind, JsonError};
pub use status::{Reason, State, Status};
pub use tool::Tool;
pub use transcript::{Classifier, Details, Follower, Mark, News, NotARecord, Reading, Transcript};
