//! Forgetting a worker's earlier attempts.
//!
//! Its signals in the session's own directory are renamed. A file of the same name anywhere else
//! may belong to a build or to another session, so it is not touched. The worker's mark,
//! `.NAME.fresh`, lists such files instead, and they count again once they have changed. The mark
//! also tells the next `run` that an output which is already there will not do.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use job_slot::{SlotState, Take};
use serde::{Deserialize, Serialize};
use state_file::{Name, Reader, Writer};

use crate::claims::{Places, file_names};
use crate::session::WRITER;
use crate::{Error, Session, stamp};

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Mark {
    version: u32,
    /// The stamps of the signal files that no longer count.
    superseded: Vec<String>,
}

pub(crate) fn mark_path(session: &Session, name: &Name) -> PathBuf {
    session.signals_dir().join(format!(".{name}.fresh"))
}

/// The worker that a file would be the mark of.
pub(crate) fn worker_of(file: &OsStr) -> Option<Name> {
    Name::parse(file.to_str()?.strip_prefix('.')?.strip_suffix(".fresh")?).ok()
}

pub(crate) fn forget_attempts(session: &Session, names: &[Name]) -> Result<(), Error> {
    let places = Places::find(session, &mut Vec::new());
    for name in names {
        let slot = session.slot(name);
        // A free slot is not taken, as that could make a `run` that starts just now fail.
        let hold = match slot.state()? {
            SlotState::Free => None,
            SlotState::Held(_) => continue,
            SlotState::Abandoned(_) => match slot.try_take()? {
                Take::Taken(hold) => Some(hold),
                Take::Busy => continue,
                // The worker stays dead, and its next `run` says what is in the way.
                Take::Survivor(_) => None,
            },
        };
        write_mark(session, name, &places)?;
        set_aside(session, name)?;
        if let Some(hold) = hold {
            hold.release()?;
        }
    }
    Ok(())
}

/// Hides the worker's own signals as `.NAME.done.earlier` and `.NAME.fail.earlier`.
pub(crate) fn set_aside(session: &Session, name: &Name) -> Result<(), Error> {
    let dir = session.signals_dir();
    for file in file_names(name) {
        if state_file::probe_link(&dir.join(&file))?.is_some() {
            Writer::unsynced().rename(&dir.join(&file), &dir.join(format!(".{file}.earlier")))?;
        }
    }
    Ok(())
}

/// Whether `file`, a signal outside the session's own directory, is of a forgotten attempt. One
/// that cannot be looked at is not believed either.
pub(crate) fn is_superseded(session: &Session, name: &Name, file: &Path) -> bool {
    let mark = read_mark(&mark_path(session, name));
    let is_listed = |now: Option<String>| now.is_some_and(|now| mark.superseded.contains(&now));
    !mark.superseded.is_empty() && stamp::of(file).map_or(true, is_listed)
}

fn write_mark(session: &Session, name: &Name, places: &Places) -> Result<(), Error> {
    let path = mark_path(session, name);
    if read_mark(&path).version > VERSION {
        return Err(Error::NewerVersion(path));
    }
    let superseded = stamp::all_before_writing(places.files_elsewhere(name))?;
    let mark = serde_json::json!(Mark { version: VERSION, superseded });
    Ok(WRITER.replace(&path, format!("{mark}\n").as_bytes())?)
}

fn read_mark(path: &Path) -> Mark {
    Reader::record().json(path).ok().flatten().unwrap_or_default()
}
