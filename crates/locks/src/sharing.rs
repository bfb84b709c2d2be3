use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

const STICKY: u32 = 0o1000;

/// Opens a lock's file or folder to all who may write to the folder that it is in, whatever our
/// umask took away. They could replace it anyway, and would otherwise be locked out for good.
pub(crate) fn share_with_writers(path: &Path, found: &Metadata) {
    let Some(Ok(folder)) = path.parent().map(fs::metadata) else { return };
    let may_write = if folder.mode() & STICKY == 0 { folder.mode() & 0o022 } else { 0 };
    let may_enter = if found.is_dir() { may_write >> 1 } else { 0 };
    let mode = found.mode() | may_write << 1 | may_write | may_enter;
    if mode != found.mode() && found.gid() == folder.gid() {
        let _ = fs::set_permissions(path, Permissions::from_mode(mode & 0o7777));
    }
}
