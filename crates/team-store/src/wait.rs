//! The loop behind every call that blocks until the store changes.

use std::fmt::Display;
use std::path::Path;
use std::time::{Duration, Instant};

use dir_watch::{Wake, Watcher};
use state_file::ErrorKind;
use until::{Stopped, Until};

use crate::{Error, Team};

/// After a change that brought nothing, a waiter rests for this many times as long as its look took.
/// Many waiters on a busy board would otherwise spend more time looking than the workers working.
const REST_PER_LOOK: u32 = 10;
const LONGEST_REST: Duration = Duration::from_millis(200);

/// Calls `look` now, whenever a file in `dir` that `matters` may have changed, and at the deadline,
/// until it gives something. `None` means that the deadline passed.
///
/// `look` gets a `team` whose waits for locks end with `until`, and learns whether it is called
/// because a file is known to have changed.
pub fn look_until<T, E: From<Error> + Display>(
    team: &Team,
    dir: &Path,
    matters: impl Fn(&Path) -> bool,
    until: &Until,
    kind_of: impl Fn(&E) -> ErrorKind,
    mut look: impl FnMut(&Team, bool) -> Result<Option<T>, E>,
) -> Result<Option<T>, E> {
    let team = team.until(until);
    let mut watcher = Watcher::new();
    watcher.add(dir);
    let ended = watcher.look_until(until, |wake| {
        let has_changed = match wake {
            Wake::Changed(paths) if !paths.iter().any(|path| matters(path)) => return Ok(None),
            Wake::Changed(_) => true,
            Wake::Rescan => false,
        };
        let started = Instant::now();
        let found = look(&team, has_changed)?;
        if found.is_none() && has_changed {
            // If the wait ends meanwhile, the watcher says so next.
            let _ = until.sleep((started.elapsed() * REST_PER_LOOK).min(LONGEST_REST));
        }
        Ok::<_, E>(found)
    });
    match ended {
        Ok(Ok(found)) => Ok(Some(found)),
        Ok(Err(Stopped::Deadline)) => Ok(None),
        Ok(Err(Stopped::Cancelled)) => Err(Error::Cancelled.into()),
        Err(error) if kind_of(&error) == ErrorKind::Cancelled => Err(Error::Cancelled.into()),
        Err(error) if kind_of(&error) == ErrorKind::Timeout && until.remaining().is_zero() => {
            team.store.warn(error);
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
