use std::num::NonZero;
use std::sync::{Mutex, PoisonError};
use std::thread;

/// Below this many signals, starting a thread costs more than it saves.
const BATCH: usize = 256;

/// Past this many, threads mostly wait for each other in the kernel.
const MAX_THREADS: usize = 8;

/// Maps the items in order, on several cores if there are many. `None` is left out.
pub(super) fn map_in_parallel<T: Sync, U: Send>(
    items: &[T],
    map: impl Fn(&T) -> Option<U> + Sync,
) -> Vec<U> {
    if items.len() <= BATCH {
        return items.iter().filter_map(map).collect();
    }
    let mut mapped: Vec<Option<U>> = items.iter().map(|_| None).collect();
    let batches = Mutex::new(items.chunks(BATCH).zip(mapped.chunks_mut(BATCH)));
    let next_batch = || batches.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        while let Some((items, slots)) = next_batch() {
            items.iter().zip(slots).for_each(|(item, slot)| *slot = map(item));
        }
    };
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS) {
            // If no thread can be had, this one does it all.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    // Unlike `flatten`, this reuses the allocation.
    #[expect(clippy::filter_map_identity)]
    mapped.into_iter().filter_map(|slot| slot).collect()
}
