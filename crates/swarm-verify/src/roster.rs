//! Who is expected: `.signals/.roster`, a name a line.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use locks::{Lock, Until};
use state_file::{Name, Reader};

use crate::session::WRITER;
use crate::{Error, Session};

const LOCK_WAIT: Duration = Duration::from_mins(1);

impl Session {
    /// Adds workers to the roster, creating the swarm if need be. Adding one twice is harmless.
    ///
    /// # Errors
    ///
    /// If a name starts with a dot, or would share its files with another. Then none is added.
    pub fn expect(&self, names: &[Name]) -> Result<(), Error> {
        for name in names {
            Name::parse_visible(name.as_str())?;
        }
        self.create()?;
        if with_names(self, names)?.is_none() {
            return Ok(());
        }
        // The roster is replaced whole. An append that ran out of disk would leave part of a name,
        // which would then be waited for as a worker.
        self.update_under_roster_lock(path(self), || with_names(self, names))
    }

    /// Under the lock of the roster, replaces the file at `path` with `new_text`, if there is any.
    ///
    /// # Errors
    ///
    /// That of `new_text`, or if the lock cannot be had or the file cannot be written.
    pub fn update_under_roster_lock(
        &self,
        path: PathBuf,
        new_text: impl FnOnce() -> Result<Option<String>, Error>,
    ) -> Result<(), Error> {
        let lock = self.signals_dir().join(".roster-lock");
        let turn = Lock::flock(&lock).fenced().acquire(&Until::after(LOCK_WAIT))?;
        let writer = WRITER.fenced(turn.fence());
        // A roster that is a link to a shared list stays one.
        let path = path.canonicalize().unwrap_or(path);
        let written = new_text().and_then(|text| match text {
            Some(text) => Ok(writer.replace(&path, text.as_bytes())?),
            None => Ok(()),
        });
        writer.remove(&lock)?;
        written
    }
}

pub(crate) fn path(session: &Session) -> PathBuf {
    session.signals_dir().join(".roster")
}

pub(crate) fn read(session: &Session) -> Result<BTreeSet<Name>, Error> {
    names_in(session, &text(session)?)
}

/// The roster's text with `names` added; `None` if it has them all.
fn with_names(session: &Session, names: &[Name]) -> Result<Option<String>, Error> {
    let mut text = text(session)?;
    let mut known = names_in(session, &text)?;
    if names.iter().all(|name| known.contains(name)) {
        return Ok(None);
    }
    if !text.is_empty() && !text.ends_with(['\n', '\r']) {
        text.push('\n');
    }
    let lower = |name: &Name| name.as_str().to_lowercase();
    let mut spellings: HashMap<_, _> =
        known.iter().map(|name| (lower(name), name.clone())).collect();
    for name in names.iter().filter(|&name| known.insert(name.clone())) {
        let other = spellings.entry(lower(name)).or_insert_with(|| name.clone());
        if name.clashes_with(other, session.signals_dir()) {
            return Err(Error::NameClash { name: name.clone(), other: other.clone() });
        }
        text.extend([name.as_str(), "\n"]);
    }
    Ok(Some(text))
}

fn text(session: &Session) -> Result<String, Error> {
    Ok(Reader::bulk().text(&path(session))?.unwrap_or_default())
}

/// A line that is no name is an error. To skip it would call the swarm complete without it.
fn names_in(session: &Session, text: &str) -> Result<BTreeSet<Name>, Error> {
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let names = lines.map(Name::parse_visible).collect::<Result<_, _>>();
    names.map_err(|cause| Error::Roster { path: path(session), cause })
}
