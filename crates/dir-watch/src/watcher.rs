use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use until::{Stopped, Until};

use crate::events::{Events, Waker};
use crate::polling::Polled;

/// Why [`Watcher::wait`] returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wake {
    /// These entries were created, written, moved or removed. Each path is a directory as it was
    /// given to [`Watcher::add`], joined with the entry's name.
    Changed(BTreeSet<PathBuf>),
    /// Anything may have changed.
    Rescan,
}

/// Waits for changes to the entries of some directories.
#[derive(Debug)]
pub struct Watcher {
    /// Each directory as it was given, with its real path once it exists.
    dirs: BTreeMap<PathBuf, Option<PathBuf>>,
    /// The real paths under watch, with the device and inode that they had then.
    watches: BTreeMap<PathBuf, (u64, u64)>,
    backend: Option<RecommendedWatcher>,
    events: Arc<Events>,
    wants_events: bool,
    /// The files given to [`add_file`](Self::add_file).
    files: BTreeSet<PathBuf>,
    polled: Polled,
    rescan_every: Duration,
    /// `None` when a rescan is due at once.
    last_rescan: Option<Instant>,
}

impl Watcher {
    /// Watches nothing yet, and rescans every two seconds.
    pub fn new() -> Self {
        Self {
            dirs: BTreeMap::new(),
            watches: BTreeMap::new(),
            backend: None,
            events: Arc::default(),
            wants_events: true,
            files: BTreeSet::new(),
            polled: Polled::default(),
            rescan_every: Duration::from_secs(2),
            last_rescan: None,
        }
    }

    /// Sets the time between rescans. It bounds the delay in noticing what changes no file, such as
    /// the death of a process.
    #[must_use]
    pub fn rescan_every(mut self, interval: Duration) -> Self {
        self.rescan_every = interval;
        self
    }

    /// Asks the system for no events, and relies on rescans alone.
    #[must_use]
    pub fn without_events(mut self) -> Self {
        self.wants_events = false;
        self
    }

    /// Watches the entries of `dir`, but not of its subdirectories. It need not exist yet, and may
    /// be removed and made again. Adding it twice changes nothing.
    pub fn add(&mut self, dir: &Path) {
        if !self.dirs.contains_key(dir) {
            self.dirs.insert(dir.to_owned(), None);
            self.last_rescan = None;
        }
    }

    /// Watches the directory of a file that is written in place, as a log is. Such a write does not
    /// change the directory, so where no events come the file itself is polled too.
    pub fn add_file(&mut self, file: &Path) {
        self.add(file.parent().unwrap_or(file));
        if self.files.insert(file.to_owned()) {
            self.last_rescan = None;
        }
    }

    /// Stops watching `dir`.
    pub fn remove(&mut self, dir: &Path) {
        self.dirs.remove(dir);
        self.files.retain(|file| file.parent() != Some(dir));
    }

    /// A handle that ends a wait from another thread.
    pub fn waker(&self) -> Waker {
        Waker(Arc::clone(&self.events))
    }

    /// Calls `look` until it gives something: at once, after each change, and a last time at the
    /// deadline. After a cancel it is not called again.
    ///
    /// `look` is told [which paths changed](Wake::Changed), or to [look at all](Wake::Rescan).
    ///
    /// # Errors
    ///
    /// The outer error is that of `look`. The inner one says why the wait ended with nothing.
    pub fn look_until<T, E>(
        &mut self,
        until: &Until,
        mut look: impl FnMut(&Wake) -> Result<Option<T>, E>,
    ) -> Result<Result<T, Stopped>, E> {
        let mut next = until.check().map(|()| Wake::Rescan);
        loop {
            let found = match &next {
                Ok(wake) => look(wake)?,
                Err(Stopped::Deadline) => look(&Wake::Rescan)?,
                Err(Stopped::Cancelled) => None,
            };
            match (found, next) {
                (Some(found), _) => return Ok(Ok(found)),
                (None, Err(stopped)) => return Ok(Err(stopped)),
                (None, Ok(_)) => next = self.wait(until),
            }
        }
    }

    /// Blocks until there is a reason to look again. This is one step of
    /// [`look_until`](Self::look_until), for a caller that changes what is watched between looks.
    ///
    /// A deadline that has passed wins over waiting changes, which are kept for the next call, so
    /// that a busy directory cannot hold a caller past it.
    ///
    /// # Errors
    ///
    /// Why the wait is over. After [`Stopped::Deadline`] the caller should look once more.
    pub fn wait(&mut self, until: &Until) -> Result<Wake, Stopped> {
        let waker = self.waker();
        let _subscription = until.on_cancel(move || waker.wake());
        let wake = self.next_wake(until)?;
        // A cancel arrives as a rescan, and must not be taken for one.
        if until.is_cancelled() { Err(Stopped::Cancelled) } else { Ok(wake) }
    }

    fn next_wake(&mut self, until: &Until) -> Result<Wake, Stopped> {
        loop {
            until.check()?;
            let to_rescan = match self.last_rescan {
                Some(at) => self.rescan_every.saturating_sub(at.elapsed()),
                None => Duration::ZERO,
            };
            let pending =
                self.events.take(until.remaining().min(to_rescan).min(self.polled.due_in()));
            let moved = self.forget_moved_dirs(&pending.paths);
            if moved || pending.rescan || to_rescan.is_zero() {
                self.place_watches();
                self.choose_polled();
                self.last_rescan = Some(Instant::now());
                return Ok(Wake::Rescan);
            }
            if self.polled.may_have_changed() {
                return Ok(Wake::Rescan);
            }
            let changed = self.as_given(&pending.paths);
            if !changed.is_empty() {
                return Ok(Wake::Changed(changed));
            }
        }
    }

    /// Returns whether a watched directory itself came or went, or one on the way to an absent
    /// directory did. Inode numbers are reused, so such a watch is dropped to be placed again.
    fn forget_moved_dirs(&mut self, paths: &BTreeSet<PathBuf>) -> bool {
        let mut moved = false;
        for path in paths {
            moved |= self.watches.remove(path).is_some();
        }
        let leads_to = |dir: &Path| {
            let mut names = paths.iter().filter_map(|path| path.file_name());
            names.any(|name| dir.iter().any(|part| part == name))
        };
        moved || self.dirs.iter().any(|(dir, real)| real.is_none() && leads_to(dir))
    }

    /// Polls each directory for which some events will not come: because the system would not
    /// watch it, or because other hosts can change it.
    fn choose_polled(&mut self) {
        if !self.wants_events {
            return;
        }
        let lacks_events = |dir: &&PathBuf| {
            nearest_dir(dir).is_none_or(|nearest| {
                !self.watches.contains_key(&nearest.real) || locks::is_remote(&nearest.real)
            })
        };
        let dirs: BTreeSet<&Path> = self.dirs.keys().filter(lacks_events).map(|d| &**d).collect();
        let in_those = |file: &&Path| file.parent().is_some_and(|dir| dirs.contains(dir));
        let files = self.files.iter().map(PathBuf::as_path).filter(in_those);
        self.polled.set_paths(dirs.iter().copied().chain(files));
    }

    fn as_given(&self, paths: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let mut changed = BTreeSet::new();
        for (dir, real) in &self.dirs {
            let inside =
                paths.iter().filter(|path| real.is_some() && path.parent() == real.as_deref());
            changed.extend(inside.filter_map(|path| Some(dir.join(path.file_name()?))));
        }
        changed
    }

    /// Watches each directory or, while it is absent, its nearest ancestor that exists.
    fn place_watches(&mut self) {
        if self.wants_events && self.backend.is_none() {
            let events = Arc::clone(&self.events);
            let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
            self.backend = RecommendedWatcher::new(move |event| events.deliver(event), config).ok();
        }
        let Some(backend) = &mut self.backend else {
            return;
        };
        // A deeper directory may appear before the watch on its parent is in place, so go round
        // until a pass finds nothing new.
        let mut placed_any = true;
        while placed_any {
            placed_any = false;
            let mut wanted = BTreeMap::new();
            for (dir, real) in &mut self.dirs {
                *real = None;
                if let Some(nearest) = nearest_dir(dir) {
                    *real = (!nearest.is_ancestor).then(|| nearest.real.clone());
                    wanted.insert(nearest.real, nearest.identity);
                }
            }
            self.watches.retain(|path, identity| {
                let keep = wanted.get(path) == Some(identity);
                if !keep {
                    let _ = backend.unwatch(path);
                }
                keep
            });
            for (path, identity) in wanted {
                if !self.watches.contains_key(&path)
                    && backend.watch(&path, RecursiveMode::NonRecursive).is_ok()
                {
                    self.watches.insert(path, identity);
                    placed_any = true;
                }
            }
        }
    }
}

impl Default for Watcher {
    fn default() -> Self {
        Self::new()
    }
}

struct Nearest {
    real: PathBuf,
    identity: (u64, u64),
    /// Whether this stands in for a directory that does not exist yet.
    is_ancestor: bool,
}

fn nearest_dir(dir: &Path) -> Option<Nearest> {
    let dir = Path::new(".").join(dir);
    dir.ancestors().enumerate().find_map(|(steps_up, candidate)| {
        let found = candidate.metadata().ok().filter(|found| found.is_dir())?;
        Some(Nearest {
            real: candidate.canonicalize().ok()?,
            identity: (found.dev(), found.ino()),
            is_ancestor: steps_up > 0,
        })
    })
}
