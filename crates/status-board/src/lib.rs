//! Read-only views of what agents and their hooks keep in files.
//!
//! A [`StatusLine`] is one line for one [`Session`] of Claude Code: its model, project and branch,
//! and the first [`Layer`] that has something to say.
//!
//! ```
//! use std::time::SystemTime;
//! use status_board::{Env, Session, StatusLine};
//!
//! let dir = tempfile::tempdir()?;
//! let env = Env::from_iter([("HOME", dir.path()), ("SIDEWIRE_TMP", dir.path())]);
//! std::fs::write(dir.path().join("clavain-bead-s1.json"), r#"{"id":"iv-1","phase":"planned"}"#)?;
//!
//! let stdin = br#"{"session_id": "s1", "model": {"display_name": "Opus"}}"#;
//! let session = Session::parse(stdin, &dir.path().join("shop"));
//! let line = StatusLine::gather(&env, &session, SystemTime::now());
//! assert_eq!(line.to_string(), "[Opus] shop | iv-1 (planned)");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Each file is seen whole, but two files may be seen at different moments. No lock is
//!   taken, so no writer waits. A damaged file hides only itself.
//! - **Kill** and **power loss.** Nothing is written.

mod line;

pub use line::{Layer, Session, StatusLine};
pub use state_file::Env;
