//! Where a session's signals are.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use state_file::Name;
use walkdir::WalkDir;

use crate::session::SIGNALS_DIR;
use crate::truth::Wrapper;
use crate::{Error, Session, Warning};

const SKIPPED: [&str; 4] = [".agents", ".git", "node_modules", "target"];

/// A directory with signals. The best for a worker sorts first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) rank: Rank,
    pub(crate) dir: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Proper,
    /// In some other `.signals`.
    Nested,
    /// Outside any, where `build.done` may be no signal at all.
    Stray,
}

/// Where to look for each worker.
#[derive(Debug)]
pub(crate) struct Places {
    proper: Arc<Place>,
    elsewhere: BTreeMap<Name, BTreeSet<Arc<Place>>>,
}

/// The names that a session has files for.
#[derive(Debug)]
pub(crate) struct Listing {
    pub(crate) places: Places,
    /// Sorted, each with whether its proper place has a `.done` and a `.fail`.
    pub(crate) signalled: Vec<(Name, [bool; 2])>,
    /// Those whose `run` has left a file.
    pub(crate) wrapped: BTreeSet<Name>,
}

/// A worker's `.done` and `.fail`.
pub(crate) fn file_names(name: &Name) -> [String; 2] {
    [".done", ".fail"].map(|ending| [name.as_str(), ending].concat())
}

/// The worker that a file would be the signal of, and whether it is the `.fail`.
pub(crate) fn worker_of(file: &OsStr) -> Option<Result<(Name, bool), String>> {
    let (stem, ending) = file.as_bytes().split_last_chunk()?;
    if !matches!(ending, b".done" | b".fail") || stem.first().is_none_or(|first| *first == b'.') {
        return None;
    }
    let stem = str::from_utf8(stem).map_err(|_| "its name is not UTF-8".to_owned());
    let name = stem.and_then(|stem| Name::parse(stem).map_err(|cause| cause.to_string()));
    Some(name.map(|name| (name, ending == b".fail")))
}

impl Places {
    /// Best first.
    pub(crate) fn of(&self, name: &Name) -> impl Iterator<Item = &Arc<Place>> {
        [&self.proper].into_iter().chain(self.elsewhere.get(name).into_iter().flatten())
    }

    /// The directories of nested signals.
    pub(crate) fn nested(&self) -> impl Iterator<Item = &Path> {
        let all = self.elsewhere.values().flatten();
        all.filter(|place| place.rank == Rank::Nested).map(|place| place.dir.as_path())
    }

    pub(crate) fn note(&mut self, name: &Name, dir: &Path, session: &Session) {
        if dir != self.proper.dir {
            let inside = dir.strip_prefix(session.dir()).unwrap_or(dir);
            let is_nested = inside.iter().any(|part| part == SIGNALS_DIR);
            let rank = if is_nested { Rank::Nested } else { Rank::Stray };
            let place = Arc::new(Place { rank, dir: dir.to_owned() });
            self.elsewhere.entry(name.clone()).or_default().insert(place);
        }
    }
}

impl Session {
    /// Lists the session, and reads no file.
    pub(crate) fn list(&self, warnings: &mut Vec<Warning>) -> Result<Listing, Error> {
        let dir = self.signals_dir();
        let failed = |cause| state_file::Error::io("list", dir, cause);
        let mut places = self.places(warnings);
        let (mut signalled, mut wrapped) = (Vec::new(), BTreeSet::new());
        let entries = match fs::read_dir(dir) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            entries => Some(entries.map_err(failed)?),
        };
        for entry in entries.into_iter().flatten() {
            let entry = entry.map_err(failed)?;
            let file = entry.file_name();
            match worker_of(&file) {
                Some(Ok((name, is_fail))) => signalled.push((name, [!is_fail, is_fail])),
                Some(Err(why)) => warnings.push(Warning::about(&entry.path(), why)),
                None if entry.file_type().is_ok_and(|kind| kind.is_dir()) => {
                    self.search(&entry.path(), &mut places, warnings);
                }
                None => wrapped.extend(Wrapper::worker_of(&file)),
            }
        }
        signalled.extend(places.elsewhere.keys().map(|name| (name.clone(), [false; 2])));
        signalled.sort_unstable();
        signalled.dedup_by(|(name, [done, fail]), (kept, has)| {
            let is_same = name == kept;
            *has = [has[0] || is_same && *done, has[1] || is_same && *fail];
            is_same
        });
        Ok(Listing { places, signalled, wrapped })
    }

    /// Finds the signals outside the proper directory, without the cost of listing that.
    pub(crate) fn places(&self, warnings: &mut Vec<Warning>) -> Places {
        let proper = Arc::new(Place { rank: Rank::Proper, dir: self.signals_dir().to_owned() });
        let mut places = Places { proper, elsewhere: BTreeMap::new() };
        self.search(self.dir(), &mut places, warnings);
        places
    }

    fn search(&self, top: &Path, places: &mut Places, warnings: &mut Vec<Warning>) {
        if !self.is_searched {
            return;
        }
        let is_wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name();
            let is_proper = top == self.dir() && entry.depth() == 1 && name == SIGNALS_DIR;
            !is_proper && !SKIPPED.iter().any(|skipped| name == *skipped)
        };
        for entry in WalkDir::new(top).min_depth(1).into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) => match (worker_of(entry.file_name()), entry.path().parent()) {
                    (Some(Ok((name, _))), Some(dir)) => places.note(&name, dir, self),
                    (Some(Err(why)), _) => warnings.push(Warning::about(entry.path(), why)),
                    _ => {}
                },
                Err(error) if error.io_error().is_some_and(|e| e.kind() == ErrorKind::NotFound) => {
                }
                Err(error) => warnings.push(Warning(error.to_string())),
            }
        }
    }
}
