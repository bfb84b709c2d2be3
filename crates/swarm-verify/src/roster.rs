//! Who is expected: `.signals/.roster`, a name a line.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use locks::{Lock, Until};
use state_file::{Name, Reader};

use crate::session::WRITER;
use crate::{Error, Session, Warning};

const LOCK_WAIT: Duration = Duration::from_mins(1);

pub(crate) fn path(session: &Session) -> PathBuf {
    session.signals_dir().join(".roster")
}

pub(crate) fn read(
    session: &Session,
    warnings: &mut Vec<Warning>,
) -> Result<BTreeSet<Name>, Error> {
    Ok(names_in(&text(session)?, |cause| warnings.push(Warning::about(&path(session), cause))))
}

/// The roster is replaced whole. An append that ran out of disk would leave part of a name, which
/// would then be waited for as a worker.
pub(crate) fn add(session: &Session, names: &[Name]) -> Result<(), Error> {
    for name in names {
        Name::parse_visible(name.as_str())?;
    }
    WRITER.create_dir(session.signals_dir())?;
    if with_names(session, names)?.is_none() {
        return Ok(());
    }
    update(session, path(session), || with_names(session, names))
}

/// Under the roster's lock, replaces the file at `path` with `new_text`, if there is any.
pub(crate) fn update(
    session: &Session,
    path: PathBuf,
    new_text: impl FnOnce() -> Result<Option<String>, Error>,
) -> Result<(), Error> {
    let lock = session.signals_dir().join(".roster-lock");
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

/// The roster's text with `names` added; `None` if it has them all.
fn with_names(session: &Session, names: &[Name]) -> Result<Option<String>, Error> {
    let mut text = text(session)?;
    let mut known = names_in(&text, drop);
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

fn names_in(text: &str, mut refuse: impl FnMut(state_file::Error)) -> BTreeSet<Name> {
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    lines.filter_map(|line| Name::parse_visible(line).map_err(&mut refuse).ok()).collect()
}
