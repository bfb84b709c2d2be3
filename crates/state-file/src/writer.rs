use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags};
use tempfile::{NamedTempFile, TempPath};

use crate::Error;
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
            parent_mode: None,
            temp_prefix: TEMP_PREFIX,
        }
    }

    /// The mode of new files, less the umask. The default is `0o666`.
    pub const fn mode(mut self, mode: u32) -> Self {
        self.mode = mode;
        self
    }

    /// Creates missing parent directories with this mode, less the umask.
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

    /// Replaces or creates `path` in one step. On an error the old file is as it was.
    pub fn replace(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let existing = self.existing(path)?;
        let temp = self.stage(path, bytes, None)?;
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
        self.commit(self.stage(&real, bytes, existing.as_ref())?, &real)
    }

    /// Creates `path`, already whole, unless it exists. Of racing callers exactly one creates it.
    pub fn create_once(&self, path: &Path, bytes: &[u8]) -> Result<Creation, Error> {
        let created = if bytes.is_empty() {
            self.making_parents(path, || self.create_new(path))
                .and_then(|file| self.sync_file(&file))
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
        self.settle(moved, "move", from, to)
    }

    /// Removes a file or a symbolic link. Returns whether it existed.
    pub fn remove(&self, path: &Path) -> Result<bool, Error> {
        self.settle(fs::remove_file(path), "remove", path, path)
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

    /// Puts the bytes in a temporary file beside `path`, which is removed unless committed.
    fn stage(&self, path: &Path, bytes: &[u8], like: Option<&Metadata>) -> Result<TempPath, Error> {
        let write = || {
            let (mut file, temp) = self.temp_beside(path, |at| self.create_new(at))?.into_parts();
            if let Some(old) = like {
                // Only root may give a file away; anyone else becomes its owner, as with an editor.
                let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), Some(old.gid()));
                file.set_permissions(old.permissions())?;
            }
            file.write_all(bytes)?;
            self.sync_file(&file).map(|()| temp)
        };
        write().map_err(|e| Error::io("write", path, e))
    }

    fn commit(&self, temp: TempPath, path: &Path) -> Result<(), Error> {
        temp.persist(path).map_err(|e| Error::io("write", path, e.error))?;
        self.sync_parent(path)
    }

    fn settle(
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

    pub(crate) fn temp_beside<T>(
        &self,
        path: &Path,
        mut make: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<NamedTempFile<T>> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(self.temp_prefix).rand_bytes(8);
        self.making_parents(path, || builder.make_in(parent(path), &mut make))
    }

    pub(crate) fn create_new(&self, path: &Path) -> io::Result<File> {
        let mut options = File::options();
        options.write(true).create_new(true).mode(self.mode);
        options.open(path)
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
        let mode = self.parent_mode.unwrap_or(0o777);
        DirBuilder::new().recursive(true).mode(mode).create(dir)?;
        to_sync.iter().try_for_each(|dir| File::open(dir)?.sync_all())
    }

    pub(crate) fn sync_file(&self, file: &File) -> io::Result<()> {
        if self.synced { file.sync_all() } else { Ok(()) }
    }

    pub(crate) fn sync_parent(&self, path: &Path) -> Result<(), Error> {
        if !self.synced {
            return Ok(());
        }
        let dir = parent(path);
        File::open(dir).and_then(|dir| dir.sync_all()).map_err(|e| Error::io("sync", dir, e))
    }
}

pub(crate) fn parent(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

/// Swaps the two files, so that dropping `temp` removes the old one. A rename over an existing
/// file makes ext4 start writing the data out, which takes five times as long.
fn exchange(temp: &Path, path: &Path) -> bool {
    rustix::fs::renameat_with(CWD, temp, CWD, path, RenameFlags::EXCHANGE).is_ok()
}
