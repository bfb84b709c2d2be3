//! Looking at the board, and changing it, under its lock.

use team_store::{Team, Timestamp};

use crate::folder::Folder;
use crate::writes::Writes;
use crate::{Error, importing};

/// Reads the board under its shared lock.
pub(crate) fn look<T>(
    team: &Team,
    read: impl FnOnce(Folder<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    let lock = team.lock_to_read(team.tasks_dir())?;
    if !importing::is_unfinished(Folder::of(team))? {
        return read(Folder::of(team));
    }
    drop(lock);
    change(team, |folder, _| Ok((Writes::default(), read(folder)?)))
}

/// Has `decide` work out some writes, and applies them, all under the board's exclusive lock.
/// Nothing is written for a call that has been cancelled by the time `decide` returns.
pub(crate) fn change<T>(
    team: &Team,
    decide: impl FnOnce(Folder<'_>, Timestamp) -> Result<(Writes, T), Error>,
) -> Result<T, Error> {
    let lock = team.lock_to_write(team.tasks_dir())?;
    let folder = Folder::of(team);
    if importing::is_unfinished(folder)? {
        importing::resume(folder)?.apply(folder, lock.writer())?;
    }
    let (writes, outcome) = decide(folder, team.store().now())?;
    team.require_not_cancelled()?;
    writes.apply(folder, lock.writer()).map(|()| outcome)
}
