//! Making a folder or a file private, by the rule in `permissions.rs`.

use std::fs::File;
use std::path::Path;

use crate::permissions::{make_dir, restrict};
use crate::{Error, Writer, probe};

/// Makes a folder of ours, which git ignores and only those who may write to its parent can enter.
/// A folder that an earlier release made becomes so too. After that, a call costs one `stat`.
///
/// The parent must exist, so a project that has gone is not made anew.
///
/// ```
/// let swarm = tempfile::tempdir()?;
/// let logs = swarm.path().join(".logs");
/// state_file::create_private_dir(&logs)?;
/// assert_eq!(std::fs::read_to_string(logs.join(".gitignore"))?, "*\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn create_private_dir(dir: &Path) -> Result<(), Error> {
    let ignore = dir.join(".gitignore");
    // A power loss may have left it empty.
    if probe(&ignore)?.is_some_and(|found| found.len() > 0) {
        return Ok(());
    }
    make_dir(dir).map_err(|cause| Error::io("create directory", dir, cause))?;
    make_private(dir)?;
    // This comes last, since it shows that the rest has been done.
    Writer::unsynced().private().replace(&ignore, b"*\n")
}

/// Opens a file or a folder to those who may write to its parent, and closes it to all others.
/// One that belongs to another user stays as it is.
pub fn make_private(path: &Path) -> Result<(), Error> {
    let restricted = File::open(path).and_then(|file| restrict(&file, path));
    restricted.map_err(|cause| Error::io("protect", path, cause))
}
