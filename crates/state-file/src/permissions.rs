//! The one rule of who may use what we store: whoever may write to the folder that it is in, and
//! nobody else. The umask has no say, as it is too wide for a secret and too narrow for a group.

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::Path;

const STICKY: u32 = 0o1000;
const SET_GROUP: u32 = 0o2000;

/// Makes `dir` and its missing parents.
///
/// Stores are kept below a hidden folder, such as `.git` or `.logs`, and what is above that is the
/// user's. If that is missing too, the user has moved or removed it, and we must not bring it back.
pub(crate) fn make_dirs(dir: &Path) -> io::Result<()> {
    let is_missing = |dir: &&Path| !dir.as_os_str().is_empty() && !dir.is_dir();
    let is_hidden = |dir: &&Path| dir.file_name().is_some_and(|it| it.as_bytes().starts_with(b"."));
    let mut missing: Vec<_> = dir.ancestors().take_while(is_missing).collect();
    missing.reverse();
    if missing.iter().skip(1).any(is_hidden) {
        return Err(io::Error::new(
            ErrorKind::NotFound,
            format!("{} has gone", missing[0].display()),
        ));
    }
    missing.into_iter().try_for_each(make_dir)
}

/// Makes one private folder, unless it is there.
pub(crate) fn make_dir(dir: &Path) -> io::Result<()> {
    let mode = writers_of(&fs::metadata(parent(dir))?);
    match DirBuilder::new().mode(mode).create(dir) {
        Ok(()) => restrict(&File::open(dir)?, dir),
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists && dir.is_dir() => Ok(()),
        Err(cause) => Err(cause),
    }
}

/// Applies the rule to `file`, which is at `path` or will be.
///
/// Changes that the system refuses are passed over: the file is then another user's, or on a file
/// system without permissions.
pub(crate) fn restrict(file: &File, path: &Path) -> io::Result<()> {
    let found = file.metadata()?;
    let Some(folder) = parent(path).ancestors().find_map(|dir| dir.metadata().ok()) else {
        return Ok(());
    };
    let mut mode = writers_of(&folder);
    let is_shared = mode & 0o070 != 0;
    if is_shared && found.gid() != folder.gid() && fchown(file, None, Some(folder.gid())).is_err() {
        // It stays in our own group, which need not be allowed what the folder's group is.
        mode = if mode & 0o007 == 0 { 0o700 } else { mode };
    }
    if found.uid() != folder.uid() && folder.mode() & STICKY == 0 {
        // Only root can do this. It keeps root in a container from locking the project's owner out.
        let _ = fchown(file, Some(folder.uid()), None);
    }
    let mode = match (found.is_dir(), is_shared) {
        (true, true) => mode | SET_GROUP,
        (true, false) => mode,
        (false, _) => mode & 0o666,
    };
    if found.mode() & 0o7777 != mode {
        let _ = file.set_permissions(Permissions::from_mode(mode));
    }
    Ok(())
}

/// All permissions for the owner, and for each class of users that may write to `folder`. In a
/// sticky folder, such as `/tmp`, they may write only what is their own.
fn writers_of(folder: &Metadata) -> u32 {
    let may_write = if folder.mode() & STICKY == 0 { folder.mode() & 0o022 } else { 0 };
    0o700 | may_write << 1 | may_write | may_write >> 1
}

/// The folder that `path` is in, which for a bare name is `.`.
pub(crate) fn parent(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}
