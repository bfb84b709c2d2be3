//! The mark that `expect --fresh` leaves for a worker: `.NAME.fresh`.
//!
//! A signal outside the swarm's own directory may belong to a build or to another swarm, so it
//! is never moved. The mark lists such files instead, and they count again once they have changed.
//! It also says that an output which was already there will not do.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use state_file::{Name, Reader};

use crate::session::WRITER;
use crate::{Error, Session, stamp};

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Mark {
    /// The stamps of the signal files that no longer count.
    superseded: Vec<String>,
}

pub(crate) fn write(
    session: &Session,
    name: &Name,
    superseded: impl Iterator<Item = PathBuf>,
) -> Result<(), Error> {
    let path = session.fresh_mark(name);
    if let Err(newer @ state_file::Error::NewerVersion { .. }) = read(&path) {
        return Err(newer.into());
    }
    let superseded = stamp::all_before_writing(superseded)?;
    Ok(WRITER.replace_versioned(&path, VERSION, &Mark { superseded })?)
}

/// Whether `file`, a signal outside the swarm's own directory, is of a forgotten attempt. One
/// that cannot be looked at is not believed either.
pub(crate) fn supersedes(session: &Session, name: &Name, file: &Path) -> bool {
    let mark = read(&session.fresh_mark(name)).unwrap_or_default();
    let is_listed = |now: Option<String>| now.is_some_and(|now| mark.superseded.contains(&now));
    !mark.superseded.is_empty() && stamp::of(file).map_or(true, is_listed)
}

/// Whether the worker has a mark, and `output` has not changed since that was made.
pub(crate) fn is_newer_than(session: &Session, name: &Name, output: &Metadata) -> bool {
    let changed = (output.ctime(), output.ctime_nsec());
    let mark = session.fresh_mark(name).metadata();
    output.is_file() && mark.is_ok_and(|mark| changed < (mark.mtime(), mark.mtime_nsec()))
}

fn read(path: &Path) -> Result<Mark, state_file::Error> {
    Ok(Reader::record().versioned(path, VERSION)?.unwrap_or_default())
}
