//! Where events gather between two waits.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Past this many paths, one rescan is cheaper than the list, and memory stays bounded.
const MAX_PATHS: usize = 8192;

/// Ends a [`Watcher::wait`](crate::Watcher::wait) from another thread.
#[derive(Clone, Debug)]
pub struct Waker(pub(crate) Arc<Events>);

impl Waker {
    /// Makes the current or next wait answer [`Wake::Rescan`](crate::Wake::Rescan).
    pub fn wake(&self) {
        self.0.request_rescan();
    }
}

#[derive(Debug, Default)]
pub(crate) struct Events {
    pending: Mutex<Pending>,
    arrived: Condvar,
}

#[derive(Debug, Default)]
pub(crate) struct Pending {
    pub(crate) paths: BTreeSet<PathBuf>,
    pub(crate) rescan: bool,
}

impl Events {
    pub(crate) fn deliver(&self, event: notify::Result<notify::Event>) {
        let mut pending = self.pending();
        match event {
            Ok(event) if !event.need_rescan() && pending.paths.len() < MAX_PATHS => {
                pending.paths.extend(event.paths);
            }
            _ => pending.rescan = true,
        }
        self.arrived.notify_one();
    }

    pub(crate) fn request_rescan(&self) {
        self.pending().rescan = true;
        self.arrived.notify_one();
    }

    /// Everything that has gathered, after waiting up to `limit` for the first of it.
    pub(crate) fn take(&self, limit: Duration) -> Pending {
        let is_empty = |pending: &mut Pending| pending.paths.is_empty() && !pending.rescan;
        let waited = self.arrived.wait_timeout_while(self.pending(), limit, is_empty);
        std::mem::take(&mut waited.unwrap_or_else(PoisonError::into_inner).0)
    }

    fn pending(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use notify::event::{Event, EventKind, Flag};

    use super::*;

    #[test]
    fn an_overflow_of_the_kernel_queue_asks_for_a_rescan() {
        let events = Events::default();
        events.deliver(Ok(Event::new(EventKind::Other).set_flag(Flag::Rescan)));
        assert!(events.take(Duration::ZERO).rescan);
    }

    #[test]
    fn a_flood_of_paths_becomes_one_rescan() {
        let events = Events::default();
        for n in 0..2 * MAX_PATHS {
            events.deliver(Ok(Event::new(EventKind::Any).add_path(n.to_string().into())));
        }
        let pending = events.take(Duration::ZERO);
        assert!(pending.rescan);
        assert_eq!(pending.paths.len(), MAX_PATHS);
    }
}
