use std::thread;

/// Calls `work` on `threads` threads at once, this one included, and returns when all have.
///
/// Each call should take jobs from a shared source until there are none. If the system refuses
/// some of the threads, the others then do their share.
///
/// # Errors
///
/// The first error that a call returned. The other calls are not interrupted by it.
pub fn in_parallel<E: Send>(
    threads: usize,
    work: impl Fn() -> Result<(), E> + Sync,
) -> Result<(), E> {
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, &work).ok();
        let others: Vec<_> = (1..threads).map_while(spawn).collect();
        let mut result = work();
        for other in others {
            result = result.and(other.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
        }
        result
    })
}
