use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::inbox::{Inbox, Waker};

/// Why [`Watcher::wait`] returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wake {
    /// These entries were created, written, moved or removed. Each path is a directory as it was
    /// given to [`Watcher::add`], joined with the entry's name.
    Changed(BTreeSet<PathBuf>),
    /// Anything may have changed.
    Rescan,
    /// The deadline has passed.
    Deadline,
}

/// Waits for changes to the entries of some directories.
#[derive(Debug)]
pub struct Watcher {
    /// Each directory as it was given, with its real path once it exists.
    dirs: BTreeMap<PathBuf, Option<PathBuf>>,
    /// The real paths under watch, with the device and inode that they had then.
    watches: BTreeMap<PathBuf, (u64, u64)>,
    backend: Option<RecommendedWatcher>,
    inbox: Arc<Inbox>,
    use_events: bool,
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
            inbox: Arc::default(),
            use_events: true,
            rescan_every: Duration::from_secs(2),
            last_rescan: None,
        }
    }

    /// Sets the time between rescans, which bounds the delay where no events come.
    #[must_use]
    pub fn rescan_every(mut self, interval: Duration) -> Self {
        self.rescan_every = interval;
        self
    }

    /// Asks the system for no events, and relies on rescans alone.
    #[must_use]
    pub fn without_events(mut self) -> Self {
        self.use_events = false;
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

    /// Stops watching `dir`.
    pub fn remove(&mut self, dir: &Path) {
        self.dirs.remove(dir);
    }

    /// A handle that ends a wait from another thread.
    pub fn waker(&self) -> Waker {
        Waker(Arc::clone(&self.inbox))
    }

    /// Blocks until there is a reason to look again, or until `deadline`.
    ///
    /// A deadline that has passed wins over waiting changes, which are kept for the next call, so
    /// that a busy directory cannot hold a caller past it.
    pub fn wait(&mut self, deadline: Option<Instant>) -> Wake {
        loop {
            let now = Instant::now();
            let to_deadline =
                deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(now));
            let to_rescan = (self.last_rescan)
                .map_or(Duration::ZERO, |at| self.rescan_every.saturating_sub(now - at));
            if to_deadline.is_zero() {
                return Wake::Deadline;
            }
            let pending = self.inbox.take(to_deadline.min(to_rescan));
            let moved = self.forget_moved_dirs(&pending.paths);
            if moved || pending.rescan || to_rescan.is_zero() {
                self.place_watches();
                self.last_rescan = Some(Instant::now());
                return Wake::Rescan;
            }
            let changed = self.as_given(&pending.paths);
            if !changed.is_empty() {
                return Wake::Changed(changed);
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
        let mut absent = self.dirs.iter().filter(|(_, real)| real.is_none());
        moved
            || absent.any(|(dir, _)| {
                let on_the_way = |name| dir.iter().any(|part| part == name);
                paths.iter().any(|path| path.file_name().is_some_and(on_the_way))
            })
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
        if self.use_events && self.backend.is_none() {
            let inbox = Arc::clone(&self.inbox);
            let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
            self.backend = RecommendedWatcher::new(move |event| inbox.deliver(event), config).ok();
        }
        let Some(backend) = &mut self.backend else {
            return;
        };
        // A deeper directory may appear before the watch on its parent is in place, so go round
        // until a pass finds nothing new.
        let mut placed_any = true;
        while std::mem::take(&mut placed_any) {
            let mut wanted = BTreeMap::new();
            for (dir, real) in &mut self.dirs {
                let nearest = nearest_dir(dir);
                *real =
                    nearest.as_ref().filter(|found| found.is_it).map(|found| found.real.clone());
                wanted.extend(nearest.map(|found| (found.real, found.identity)));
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
    /// Whether this is the directory itself and not an ancestor.
    is_it: bool,
}

fn nearest_dir(dir: &Path) -> Option<Nearest> {
    let dir = Path::new(".").join(dir);
    dir.ancestors().enumerate().find_map(|(steps_up, candidate)| {
        let found = candidate.metadata().ok().filter(|found| found.is_dir())?;
        Some(Nearest {
            real: candidate.canonicalize().ok()?,
            identity: (found.dev(), found.ino()),
            is_it: steps_up == 0,
        })
    })
}
