//! Latest-value messages between hooks.
//!
//! A [`Store`] holds [`Channel`]s, and a channel holds one [`Envelope`] per [`Key`], in
//! `ROOT/NAMESPACE/CHANNEL/KEY.json`. The bash and Go interband libraries use the same files. The
//! [`Payload`] of a well-known message type is checked on write and on read; any other type takes
//! any object.
//!
//! ```
//! use std::time::SystemTime;
//! use interband::{Key, Payload, Store};
//!
//! let root = tempfile::tempdir()?;
//! let channel = Store::at(root.path()).channel("build", "progress")?;
//! let key = Key::parse("job-7")?;
//!
//! let payload = Payload::parse(r#"{"step": "link", "percent": 90}"#)?;
//! channel.write(&key, &channel.envelope("session-1", payload, SystemTime::now())?)?;
//!
//! let message = channel.read(&key)?.expect("it was just written");
//! assert_eq!(message.envelope.payload().text("step").as_deref(), Some("link"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Store::from_env`] finds the store that other tools use. The `watch` feature adds
//! `Channel::watch`, which blocks until a message changes.
//!
//! # Guarantees
//!
//! - **Race.** A reader sees one whole envelope. Of racing writers the last wins. Pruning never
//!   removes a message that replaced the expired one meanwhile.
//! - **Kill.** The old message or the new one is there. Pruning removes the temporary file.
//! - **Power loss.** Nothing is synced: a message may come back old, absent or unreadable, until
//!   the next write replaces it.

mod channel;
mod contract;
mod envelope;
mod error;
mod field;
mod key;
mod payload;
mod prune;
mod retention;
mod store;
#[cfg(feature = "watch")]
mod watch;

pub use channel::Channel;
pub use envelope::{Envelope, Message, TEMP_PREFIX};
pub use error::Error;
pub use field::Field;
pub use key::Key;
pub use payload::Payload;
pub use retention::Retention;
pub use serde_json::Value;
pub use state_file::{Env, Error as FileError, ErrorKind, JsonError};
pub use store::Store;
#[cfg(feature = "watch")]
pub use until::{Cancel, Until};
#[cfg(feature = "watch")]
pub use watch::Watch;
