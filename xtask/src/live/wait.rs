//! Waiting for a condition.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

/// How long anything may take. It is far more than an idle machine needs, so that a loaded one
/// passes too.
pub(super) const LIMIT: Duration = Duration::from_secs(90);

/// What a scene allows for something that is promised within a second.
const GENEROUS_SECOND: Duration = Duration::from_secs(10);

const POLL: Duration = Duration::from_millis(50);

/// Looks until there is a value. `what` completes "waited in vain for".
pub(super) fn value<T>(what: &str, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let started = Instant::now();
    loop {
        let is_last_look = started.elapsed() > LIMIT;
        if let Some(value) = look()? {
            return Ok(value);
        }
        if is_last_look {
            bail!("waited in vain for {what}");
        }
        std::thread::sleep(POLL);
    }
}

pub(super) fn until(what: &str, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
    value(what, || Ok(holds()?.then_some(())))
}

/// Prints how long something took that is promised within a second, and fails if it took far more.
pub(super) fn report_promptness(what: &str, since: Instant) -> Result<()> {
    let took = since.elapsed();
    println!("  {what}: {} ms", took.as_millis());
    ensure!(took < GENEROUS_SECOND, "{what} took {took:.1?}, and is promised within a second");
    Ok(())
}
