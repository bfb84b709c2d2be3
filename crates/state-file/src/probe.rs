//! Asking whether something is at a path, where a wrong "no" would do harm.

use std::fs::Metadata;
use std::io;
use std::path::Path;

use crate::Error;

/// What `path` leads to, or `None` if it leads nowhere for this user.
///
/// ```
/// assert!(state_file::probe("/".as_ref())?.is_some_and(|found| found.is_dir()));
/// assert!(state_file::probe("/dev/null/below".as_ref())?.is_none());
/// # Ok::<(), state_file::Error>(())
/// ```
///
/// # Errors
///
/// On an [outage](Error::is_outage), which [`Path::exists`] would take for absence.
pub fn probe(path: &Path) -> Result<Option<Metadata>, Error> {
    unless_outage(path, path.metadata())
}

/// As [`probe`], but a symbolic link is not followed.
///
/// # Errors
///
/// On an [outage](Error::is_outage).
pub fn probe_link(path: &Path) -> Result<Option<Metadata>, Error> {
    unless_outage(path, path.symlink_metadata())
}

fn unless_outage(path: &Path, answer: io::Result<Metadata>) -> Result<Option<Metadata>, Error> {
    match answer.map_err(|cause| Error::io("look at", path, cause)) {
        Err(error) if error.is_outage() => Err(error),
        answer => Ok(answer.ok()),
    }
}

#[cfg(test)]
mod tests {
    use rustix::io::Errno;

    use super::*;

    #[test]
    fn only_an_outage_is_an_error() {
        let answer = |errno: Errno| unless_outage("f".as_ref(), Err(errno.into()));
        for errno in [Errno::NOENT, Errno::NOTDIR, Errno::ACCESS, Errno::LOOP] {
            assert!(answer(errno).unwrap().is_none());
        }
        for errno in [Errno::IO, Errno::STALE, Errno::NOTCONN] {
            assert!(answer(errno).unwrap_err().is_outage());
        }
    }
}
