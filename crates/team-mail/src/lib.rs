//! Mail between the members of a team of agents.
//!
//! Each member has an [`Inbox`] of [`Message`]s. The files are those of opencode-teams, which may
//! use them at the same time.
//!
//! ```
//! use team_mail::{Draft, Filter, Inbox};
//! use team_store::{Member, NewTeam, Store};
//!
//! let root = tempfile::tempdir()?;
//! let lead = "lead".parse()?;
//! let team = Store::at(root.path()).create(&"demo".parse()?, NewTeam::led_by(Member::new(&lead)))?;
//!
//! team_mail::send(&team, &lead, Draft::new(&"ci".parse()?, "the build is green"))?;
//! let held = Inbox::of(&team, &lead).take(Filter::unread())?;
//! assert_eq!(held.mail().messages[0].text, "the build is green");
//! held.mark_read()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Questions`] are messages that wait for their own reply, and a [`vote`] on ending the team
//! travels as mail too. The `watch` feature adds the calls that block: `Inbox::wait` and
//! `Questions::wait`.
//!
//! # Guarantees
//!
//! - **Race.** Every call holds the team's `fcntl` lock. No message is lost or handed to two
//!   readers.
//! - **Kill.** A killed reader's messages are delivered again, and a killed broadcast may have
//!   reached only some members.
//! - **Power loss.** What a call reported as done is on disk. A call cut short is as if killed.

mod delivery;
mod error;
mod file;
mod guests;
mod history;
mod inbox;
mod keywords;
mod message;
mod post;
mod question;
mod questions;
mod shutdown;

pub use delivery::HeldMail;
pub use error::{Error, Refusal};
pub use guests::{Guest, guests};
pub use inbox::{Compaction, Filter, Inbox, Unread, unread};
pub use keywords::{MessageType, QuestionId};
pub use message::{Draft, Mail, Message};
pub use post::{Sent, broadcast, send};
pub use question::{Answer, NewQuestion, Question, Reply};
pub use questions::Questions;
pub use shutdown::{Shutdown, Vote, vote};
