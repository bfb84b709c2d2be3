use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags};
use rustix::io::Errno;
use tempfile::{NamedTempFile, TempPath};

use crate::Error;
use crate::permissions::{self, parent};
use crate::reader::check_file;

/// How temporary files are named, unless [`Writer::temp_prefix`] says otherwise. One that is over
/// an hour old was left by a killed writer and can be removed.
pub const TEMP_PREFIX: &str = ".sidewire-tmp.";

/// Writes files so that no reader sees half of one.
///
/// Anything but a regular file at the target, a symbolic link included, is refused and left
/// alone. [`edit`](Self::edit) is the one method that goes through a link.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Writer {
    pub(crate) synced: bool,
    pub(crate) mode: u32,
    pub(crate) shared_dir: bool,
    pub(crate) private: bool,
    parent_mode: Option<u32>,
    temp_prefix: &'static str,
}

/// The outcome of [`Writer::create_once`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Creation {
    /// This call made the file.
    Created,
    /// The file was there, and is untouched.
    AlreadyThere,
}

impl Writer {
    /// For data that must survive a power loss: each call returns once it is on disk.
    pub const fn synced() -> Self {
        Self { synced: true, ..Self::unsynced() }
    }

    /// For status that the next write restores anyway.
    pub const fn unsynced() -> Self {
        Self {
            synced: false,
            mode: 0o666,
            shared_dir: false,
            private: false,
            parent_mode: None,
            temp_prefix: TEMP_PREFIX,
        }
    }

    /// The mode of new files, less the umask. The default is `0o666`. A file that is replaced keeps
    /// the mode that it had, less any permission to read or write that this one lacks.
    pub const fn mode(mut self, mode: u32) -> Self {
        self.mode = mode;
        self
    }

    /// For all that a store keeps: each file and folder that this makes can be used by whoever may
    /// write to the folder that it is in, and by nobody else, whatever the umask.
    ///
    /// It makes a hidden folder only in one that exists, so a project that has gone is not made anew.
    pub const fn private(mut self) -> Self {
        self.private = true;
        self.mode(0o600)
    }

    /// Creates missing parent directories with this mode, less the umask, unless they are to be
    /// [private](Self::private).
    pub const fn create_parents(mut self, mode: u32) -> Self {
        self.parent_mode = Some(mode);
        self
    }

    /// Names temporary files with this prefix in place of [`TEMP_PREFIX`].
    pub const fn temp_prefix(mut self, prefix: &'static str) -> Self {
        self.temp_prefix = prefix;
        self
    }

    /// For directories such as `/tmp`: refuses a file of another user.
    pub const fn in_shared_dir(mut self) -> Self {
        self.shared_dir = true;
        self
    }

    /// Replaces or creates `path` in one step, keeping the [mode](Self::mode) and, where allowed,
    /// the owner. On an error the old file is as it was.
    pub fn replace(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let existing = self.existing(path)?;
        let temp = self.stage(path, bytes, existing.as_ref())?;
        if existing.is_some() && !self.synced && exchange(&temp, path) {
            return Ok(());
        }
        self.commit(temp, path)
    }

    /// Replaces a document that a person owns: through a symbolic link, keeping the file's mode
    /// and, where allowed, its owner. Creates the file if there is none.
    pub fn edit(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let existing = self.existing(&real)?;
        let writer = if existing.is_some() { self.mode(0o666) } else { *self };
        self.commit(writer.stage(&real, bytes, existing.as_ref())?, &real)
    }

    /// Creates `path`, already whole, unless it exists. Of racing callers exactly one creates it.
    pub fn create_once(&self, path: &Path, bytes: &[u8]) -> Result<Creation, Error> {
        let created = if bytes.is_empty() {
            self.making_parents(path, || create_new(path, self.mode))
                .and_then(|file| self.protect(&file, path).and_then(|()| self.sync_file(&file)))
        } else {
            let temp = self.stage(path, bytes, None)?;
            temp.persist_noclobber(path).map_err(io::Error::from)
        };
        match created {
            Ok(()) => self.sync_parent(path).map(|()| Creation::Created),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                self.existing(path).map(|_| Creation::AlreadyThere)
            }
            Err(cause) => Err(Error::io("create", path, cause)),
        }
    }

    /// Points the symbolic link `link` at `target` in one step, whether or not it exists.
    pub fn symlink(&self, link: &Path, target: &Path) -> Result<(), Error> {
        let temp = self.temp_beside(link, |at| std::os::unix::fs::symlink(target, at));
        let temp = temp.map_err(|e| Error::io("link", link, e))?;
        self.commit(temp.into_temp_path(), link)
    }

    /// Moves a file in one step, replacing any at `to`. Returns whether `from` existed; of racing
    /// callers exactly one gets `true`.
    pub fn rename(&self, from: &Path, to: &Path) -> Result<bool, Error> {
        let moved = self.making_parents(to, || fs::rename(from, to));
        self.sync_if_found(moved, "move", from, to)
    }

    /// Moves the directory `from` to `to`, which must not be one yet, and leaves a symbolic link to
    /// `target` in its place. Where the file system can swap two names this is one step, so
    /// whoever uses the old path notices nothing. Movers need a lock among themselves.
    pub fn move_and_link(&self, from: &Path, to: &Path, target: &Path) -> Result<(), Error> {
        // A mover that was killed may have left its link here.
        self.remove(to)?;
        std::os::unix::fs::symlink(target, to).map_err(|e| Error::io("link", to, e))?;
        if !exchange(to, from) {
            self.remove(to)?;
            fs::rename(from, to).map_err(|e| Error::io("move", from, e))?;
            self.symlink(from, target)?;
        }
        self.sync_parent(to).and_then(|()| self.sync_parent(from))
    }

    /// Removes a file or a symbolic link. Returns whether it existed.
    pub fn remove(&self, path: &Path) -> Result<bool, Error> {
        self.sync_if_found(fs::remove_file(path), "remove", path, path)
    }

    /// Makes sure that a file, and its name, are on disk. An unsynced writer does nothing.
    ///
    /// A call that finds its work already done must still do this before it reports success, as the
    /// earlier call may have been killed or failed between its rename and its sync.
    pub fn sync(&self, path: &Path) -> Result<(), Error> {
        if self.synced {
            sync_path(path).map_err(|e| Error::io("sync", path, e))?;
        }
        self.sync_parent(path)
    }

    /// Creates a directory and its missing parents, with the mode given to
    /// [`create_parents`](Self::create_parents), else `0o777`.
    pub fn create_dir(&self, dir: &Path) -> Result<(), Error> {
        self.make_dirs(dir).map_err(|e| Error::io("create directory", dir, e))
    }

    pub(crate) fn existing(&self, path: &Path) -> Result<Option<Metadata>, Error> {
        match fs::symlink_metadata(path) {
            Ok(found) => check_file(path, &found, self.shared_dir).map(|()| Some(found)),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::io("write", path, cause)),
        }
    }

    /// Puts the bytes in a temporary file, which is removed unless committed: in `fence`, else
    /// beside `path`. `old` describes the file that it will replace.
    pub(crate) fn write_temp(
        &self,
        fence: Option<&Path>,
        path: &Path,
        bytes: &[u8],
        old: Option<&Metadata>,
    ) -> Result<(File, TempPath), Error> {
        let mode = old.map_or(self.mode, |old| old.mode() & (self.mode | 0o7111));
        let write = || {
            let create = |at: &Path| create_new(at, mode);
            let temp = match fence {
                Some(fence) => tempfile::Builder::new().make_in(fence, create)?,
                None => self.temp_beside(path, create)?,
            };
            let (mut file, temp) = temp.into_parts();
            match old {
                Some(old) if !self.private => copy_owner_and_mode(&file, old, mode)?,
                _ => self.protect(&file, path)?,
            }
            file.write_all(bytes).map(|()| (file, temp))
        };
        write().map_err(|e| Error::io("write", path, e))
    }

    /// As [`write_temp`](Self::write_temp), and syncs the file.
    fn stage(&self, path: &Path, bytes: &[u8], old: Option<&Metadata>) -> Result<TempPath, Error> {
        let (file, temp) = self.write_temp(None, path, bytes, old)?;
        self.sync_file(&file).map_err(|e| Error::io("write", path, e))?;
        Ok(temp)
    }

    fn commit(&self, temp: TempPath, path: &Path) -> Result<(), Error> {
        temp.persist(path).map_err(|e| Error::io("write", path, e.error))?;
        self.sync_parent(path)
    }

    /// Finishes a move or a removal of `path`. Returns whether there was such a file.
    pub(crate) fn sync_if_found(
        &self,
        result: io::Result<()>,
        action: &'static str,
        path: &Path,
        changed: &Path,
    ) -> Result<bool, Error> {
        match result {
            Ok(()) => self.sync_parent(changed).map(|()| true),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
            Err(cause) => Err(Error::io(action, path, cause)),
        }
    }

    fn temp_beside<T>(
        &self,
        path: &Path,
        mut make: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<NamedTempFile<T>> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(self.temp_prefix).rand_bytes(8);
        self.making_parents(path, || builder.make_in(parent(path), &mut make))
    }

    /// Tries first and makes directories only on a miss, which keeps them off the usual path.
    pub(crate) fn making_parents<T>(
        &self,
        path: &Path,
        mut attempt: impl FnMut() -> io::Result<T>,
    ) -> io::Result<T> {
        match attempt() {
            Err(cause) if cause.kind() == ErrorKind::NotFound && self.parent_mode.is_some() => {
                self.make_dirs(parent(path))?;
                attempt()
            }
            result => result,
        }
    }

    fn make_dirs(&self, dir: &Path) -> io::Result<()> {
        let is_missing = |dir: &&Path| self.synced && !dir.exists();
        let to_sync: Vec<PathBuf> =
            (dir.ancestors().take_while(is_missing)).map(|new| parent(new).to_owned()).collect();
        if self.private {
            permissions::make_dirs(dir)?;
        } else {
            let mode = self.parent_mode.unwrap_or(0o777);
            DirBuilder::new().recursive(true).mode(mode).create(dir)?;
        }
        to_sync.iter().try_for_each(|dir| sync_path(dir))
    }

    /// Gives `file`, which is or will be at `path`, the permissions of a private writer.
    pub(crate) fn protect(&self, file: &File, path: &Path) -> io::Result<()> {
        if self.private { permissions::restrict(file, path) } else { Ok(()) }
    }

    pub(crate) fn sync_file(&self, file: &File) -> io::Result<()> {
        if self.synced { sync_to_disk(file) } else { Ok(()) }
    }

    pub(crate) fn sync_parent(&self, path: &Path) -> Result<(), Error> {
        if !self.synced {
            return Ok(());
        }
        let dir = parent(path);
        sync_path(dir).map_err(|e| Error::io("sync", dir, e))
    }
}

fn create_new(path: &Path, mode: u32) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(mode).open(path)
}

/// Gives a new file `mode` whatever the umask, and the owner of the file that it will replace.
fn copy_owner_and_mode(new: &File, old: &Metadata, mode: u32) -> io::Result<()> {
    let found = new.metadata()?;
    if (found.uid(), found.gid()) != (old.uid(), old.gid()) {
        // Only root may give a file away. Anyone else becomes its owner, as with an editor, and
        // keeps its group if they are in it.
        let _ = fchown(new, Some(old.uid()), Some(old.gid()))
            .or_else(|_| fchown(new, None, Some(old.gid())));
    }
    if found.mode() & 0o7777 != mode {
        new.set_permissions(Permissions::from_mode(mode))?;
    }
    Ok(())
}

fn sync_path(path: &Path) -> io::Result<()> {
    sync_to_disk(&File::open(path)?)
}

/// On macOS `sync_all` also empties the drive's cache, which some file systems there cannot do.
/// A plain `fsync` is then the most that can be had.
fn sync_to_disk(file: &File) -> io::Result<()> {
    let is_unsupported = |cause: &io::Error| {
        matches!(Errno::from_io_error(cause), Some(Errno::NOTSUP | Errno::NOTTY | Errno::INVAL))
    };
    match file.sync_all() {
        Err(cause) if cfg!(target_os = "macos") && is_unsupported(&cause) => {
            Ok(rustix::fs::fsync(file)?)
        }
        result => result,
    }
}

/// Swaps the two files, so that dropping `temp` removes the old one. A rename over an existing
/// file makes ext4 start writing the data out, which takes five times as long.
fn exchange(temp: &Path, path: &Path) -> bool {
    rustix::fs::renameat_with(CWD, temp, CWD, path, RenameFlags::EXCHANGE).is_ok()
}
