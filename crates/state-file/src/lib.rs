//! Files that other processes also touch.
//!
//! | To | Use |
//! |---|---|
//! | replace a file, create it once, append a line | [`Writer`] |
//! | do so under a lock that a shared mount may take away | [`Writer::fenced`] |
//! | keep it from other users, and from git | [`Writer::private`], [`create_private_dir`] |
//! | read a file of bounded size | [`Reader`], [`decode_strict`], [`parse_json`] |
//! | keep JSON that a later release may change | [`Reader::versioned`], [`Writer::replace_versioned`] |
//! | change part of a text file, and no other byte | [`splice_text`] |
//! | tell a missing file from a failing disk | [`probe()`], [`probe_link`] |
//! | rewrite JSON and keep what others put there | [`UnknownFields`] |
//! | read a log forwards, or from its end | [`Lines`], [`LinesFromEnd`] |
//! | keep a name inside its directory | [`Name`], [`file_safe`] |
//! | take the environment as a value | [`Env`] |
//! | tell a refusal from a failure, in any store | [`ErrorKind`] |
//! | show stored text | [`printable`], [`shorten`] |
//!
//! ```
//! use state_file::{Name, Reader, Writer};
//!
//! let dir = tempfile::tempdir()?;
//! let path = dir.path().join(Name::parse("progress.json")?);
//!
//! Writer::synced().replace(&path, br#"{"step": 3}"#)?;
//! let stored: Option<serde_json::Value> = Reader::record().json(&path)?;
//! assert_eq!(stored, Some(serde_json::json!({"step": 3})));
//!
//! assert!(Name::parse("../progress.json").is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** A reader sees the old file or the new one, whole. Of racing replacements the last
//!   wins, of racing creations exactly one, and appended lines never interleave. Read-modify-write
//!   needs a lock, which this crate does not take.
//! - **Kill.** The target is old or new. A temporary dot-file may stay beside it: see
//!   [`TEMP_PREFIX`]. A torn last line costs that line only.
//! - **Power loss.** What [`Writer::synced`] reported as written is on disk. A file from
//!   [`Writer::unsynced`] may come back old, missing or empty.

mod append;
mod batch;
mod encoding;
mod env;
mod error;
mod fenced;
mod json;
mod lines;
mod lines_from_end;
mod name;
mod permissions;
mod private;
mod probe;
mod reader;
mod text;
mod unknown;
mod versioned;
mod writer;

pub use encoding::{decode, decode_strict, splice_text};
pub use env::Env;
pub use error::{Error, ErrorKind};
pub use fenced::Fenced;
pub use json::{JsonError, parse_json, replace_lone_surrogates};
pub use lines::{Line, Lines};
pub use lines_from_end::LinesFromEnd;
pub use name::{MAX_NAME_BYTES, Name, file_safe};
pub use private::{create_private_dir, make_private};
pub use probe::{probe, probe_link};
pub use reader::{Contents, MAX_BULK_BYTES, MAX_RECORD_BYTES, Reader, list_dir};
pub use text::{list_some, printable, shorten};
pub use unknown::UnknownFields;
pub use versioned::{encode_versioned, parse_versioned};
pub use writer::{Creation, TEMP_PREFIX, Writer};
