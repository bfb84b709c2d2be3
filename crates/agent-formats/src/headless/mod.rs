//! Running a client without a person: its command line, and what it prints. No process is started here.
//!
//! Each client exits 0 when its edit is denied, when it gives up and when it asks a question. So the
//! truth is in its events, and in a last line that the model is asked to write.
//!
//! | To | Use |
//! |---|---|
//! | know whether a command is a client | [`Client::of`](crate::Client::of) |
//! | make it print events, or resume a session | [`Invocation`] |
//! | learn how its turn ended and what it cost | [`TurnReader`], [`Turn`] |
//! | ask for the outcome, and read it | [`STATUS_REQUEST`], [`Answer`] |
//! | judge any other command, which may wrap a client | [`Failure::of_command`] |
//! | show an event to a person | [`readable`] |
//!
//! ```
//! use agent_formats::{Client, Env};
//! use agent_formats::headless::{Invocation, StatedStatus};
//!
//! let invocation = Invocation::parse(Client::ClaudeCode, &["claude", "-p"])?;
//! assert_eq!(invocation.start(), ["claude", "-p", "--output-format", "stream-json", "--verbose"]);
//!
//! let mut reader = invocation.reader();
//! reader.read_stdout(br#"{"type": "result", "result": "Which port?\nSTATUS: blocked"}"#);
//! let turn = reader.finish(&Env::empty());
//! assert_eq!(turn.answer.status, Some(StatedStatus::Blocked));
//! assert_eq!(turn.printed, "Which port?\n");
//! # Ok::<(), agent_formats::headless::Undrivable>(())
//! ```

mod answer;
mod clients;
mod command;
mod events;
pub(crate) mod fact;
mod failure;
pub(crate) mod grammar;
mod invocation;
mod reset_time;
mod rollout;
mod turn;
mod usage;

pub use answer::{Answer, STATUS_REQUEST, StatedStatus};
pub use command::Exit;
pub use events::readable;
pub use failure::{Failure, FailureKind};
pub use invocation::{Invocation, Undrivable};
pub use turn::{Turn, TurnReader};
pub use usage::Usage;
