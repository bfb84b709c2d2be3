//! Where a swarm's signals are.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use state_file::Name;
use walkdir::WalkDir;

use crate::file_names::{Files, fresh_worker_of, signal_files, supervised_worker_of, worker_of};
use crate::outputs::Outputs;
use crate::session::{LOGS_DIR, SIGNALS_DIR};
use crate::signal::Trace;
use crate::{Error, Session, Warning};

const SKIPPED: [&str; 5] = [".agents", ".git", LOGS_DIR, "node_modules", "target"];

/// A directory with signals. The best for a worker sorts first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) rank: Rank,
    pub(crate) dir: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    /// The swarm's own `.signals`.
    Proper,
    /// In some other `.signals`.
    Nested,
    /// Outside any, where `build.done` may be no signal at all.
    Stray,
}

/// Where to look for each worker's signal and output, during one look at a swarm.
#[derive(Debug)]
pub(crate) struct Places {
    pub(crate) session: Session,
    pub(crate) outputs: Outputs,
    proper: Arc<Place>,
    elsewhere: BTreeMap<Name, BTreeSet<Arc<Place>>>,
    /// The workers that were seen to have a mark from `expect --fresh`.
    pub(crate) marked_fresh: BTreeSet<Name>,
    trace: OnceLock<Option<Trace>>,
}

/// The names that a swarm has files for.
#[derive(Debug)]
pub(crate) struct Listing {
    pub(crate) places: Places,
    /// Sorted, each with the files that it has in the proper place.
    pub(crate) signalled: Vec<(Name, Files)>,
    /// Those that are being run, or whose `run` was killed.
    pub(crate) supervised: BTreeSet<Name>,
    /// The signals in the proper place whose names can be no worker's, each with the reason.
    pub(crate) misnamed: Vec<(PathBuf, String)>,
}

impl Places {
    /// The swarm's own directory alone. This touches no file.
    pub(crate) fn proper(session: &Session) -> Self {
        Self {
            session: session.clone(),
            outputs: Outputs::of(session),
            proper: Arc::new(Place { rank: Rank::Proper, dir: session.signals_dir().to_owned() }),
            elsewhere: BTreeMap::new(),
            marked_fresh: BTreeSet::new(),
            trace: OnceLock::new(),
        }
    }

    /// Also finds the signals outside that directory, without the cost of listing it.
    pub(crate) fn find(session: &Session, warnings: &mut Vec<Warning>) -> Self {
        let mut places = Self::proper(session);
        places.search(session.dir(), warnings);
        places
    }

    /// Best first.
    pub(crate) fn of(&self, name: &Name) -> impl Iterator<Item = &Arc<Place>> {
        [&self.proper].into_iter().chain(self.elsewhere.get(name).into_iter().flatten())
    }

    /// The paths outside the swarm's own directory at which the worker may have a signal.
    pub(crate) fn files_elsewhere(&self, name: &Name) -> impl Iterator<Item = PathBuf> {
        self.of(name).skip(1).flat_map(|place| signal_files(name).map(|file| place.dir.join(file)))
    }

    /// The directories of nested signals.
    #[cfg(feature = "wait")]
    pub(crate) fn nested(&self) -> impl Iterator<Item = &Path> {
        let all = self.elsewhere.values().flatten();
        all.filter(|place| place.rank == Rank::Nested).map(|place| place.dir.as_path())
    }

    pub(crate) fn trace(&self) -> Option<&Trace> {
        self.trace.get_or_init(|| Trace::of(&self.session).ok().flatten()).as_ref()
    }

    /// Remembers that the worker has a signal in `dir`.
    pub(crate) fn add(&mut self, name: &Name, dir: &Path) {
        if dir != self.proper.dir {
            let inside = dir.strip_prefix(self.session.dir()).unwrap_or(dir);
            let is_nested = inside.iter().any(|part| part == SIGNALS_DIR);
            let rank = if is_nested { Rank::Nested } else { Rank::Stray };
            let place = Arc::new(Place { rank, dir: dir.to_owned() });
            self.elsewhere.entry(name.clone()).or_default().insert(place);
        }
    }

    fn search(&mut self, top: &Path, warnings: &mut Vec<Warning>) {
        if !self.session.is_searched {
            return;
        }
        let is_whole_session = top == self.session.dir();
        let is_wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name();
            let is_proper = is_whole_session && entry.depth() == 1 && name == SIGNALS_DIR;
            !is_proper && !SKIPPED.iter().any(|skipped| name == *skipped)
        };
        for entry in WalkDir::new(top).min_depth(1).into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) => match (worker_of(entry.file_name()), entry.path().parent()) {
                    (Some(Ok((name, _))), Some(dir)) => self.add(&name, dir),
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

impl Listing {
    /// Lists the swarm, and reads no file.
    pub(crate) fn of(session: &Session, warnings: &mut Vec<Warning>) -> Result<Self, Error> {
        let dir = session.signals_dir();
        let failed = |cause| state_file::Error::io("list", dir, cause);
        let mut places = Places::find(session, warnings);
        let mut signalled = Vec::new();
        let mut supervised = BTreeSet::new();
        let mut misnamed = Vec::new();
        let entries = match fs::read_dir(dir) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            entries => Some(entries.map_err(failed)?),
        };
        for entry in entries.into_iter().flatten() {
            let entry = entry.map_err(failed)?;
            let file = entry.file_name();
            match worker_of(&file) {
                Some(Ok(signal)) => signalled.push(signal),
                Some(Err(why)) => misnamed.push((entry.path(), why)),
                None if entry.file_type().is_ok_and(|kind| kind.is_dir()) => {
                    places.search(&entry.path(), warnings);
                }
                None => {
                    supervised.extend(supervised_worker_of(&file));
                    places.marked_fresh.extend(fresh_worker_of(&file));
                }
            }
        }
        signalled.extend(places.elsewhere.keys().map(|name| (name.clone(), Files::NEITHER)));
        signalled.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        signalled.dedup_by(|(name, files), (kept_name, kept)| {
            if name != kept_name {
                return false;
            }
            kept.done |= files.done;
            kept.fail |= files.fail;
            true
        });
        Ok(Self { places, signalled, supervised, misnamed })
    }
}
