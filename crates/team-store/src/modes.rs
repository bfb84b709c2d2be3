//! The permissions of new files and folders.
//!
//! Several users may share a team, and one writes files that another must read, such as an inbox.
//! So whoever may write to a folder gets its permissions on what is new in it, whatever the umask of
//! the writer. A file that is replaced keeps those that it had.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

/// Runs `write`, which may make these paths and the folders on the way to them.
pub fn inherit<'a, T>(paths: impl IntoIterator<Item = &'a Path>, write: impl FnOnce() -> T) -> T {
    let is_missing = |path: &&Path| path.symlink_metadata().is_err();
    let missing: BTreeSet<&Path> =
        paths.into_iter().flat_map(|path| path.ancestors().take_while(is_missing)).collect();
    let outcome = write();
    // A folder sorts before what is in it.
    for path in missing {
        if let Some(Ok(folder)) = path.parent().map(fs::metadata) {
            // The folder's owner can reach another user's file only as one of the others.
            let is_visitors = path.metadata().is_ok_and(|new| new.uid() != folder.uid());
            let writers = if is_visitors { 0o222 } else { folder.mode() & 0o222 };
            widen(path, folder.mode() & (writers << 1 | writers | writers >> 1));
        }
    }
    outcome
}

/// Adds the permissions of `mode` to `path`. The data is written by now, so a file system that has
/// no permissions must not fail the call.
pub fn widen(path: &Path, mode: u32) {
    let Some(found) = path.symlink_metadata().ok().filter(|found| !found.is_symlink()) else {
        return;
    };
    let wanted = found.mode() | (mode & if found.is_dir() { 0o777 } else { 0o666 });
    if wanted != found.mode() {
        let _ = fs::set_permissions(path, Permissions::from_mode(wanted & 0o7777));
    }
}
