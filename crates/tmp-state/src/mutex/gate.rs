use std::fs::{self, File, Metadata};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use locks::{Guard, Lock, Wait};
use rustix::fs::{AtFlags, Mode, OFlags};
use rustix::io::Errno;

use super::Owner;
use super::owner::OWNER_FILE;
use crate::Error;
use crate::place::{BRIEFLY, Place, is_same_file};

/// The right to change a mutex's directory.
///
/// Shell hooks know nothing of it, so changes go through the open directory where they can: if a
/// hook has replaced it meanwhile, they miss the hook's lock.
pub(super) struct Gate<'a> {
    place: &'a Place,
    guard: Guard,
    locked: Metadata,
}

impl<'a> Gate<'a> {
    /// `None` if there is no directory.
    pub(super) fn enter(place: &'a Place, wait: Wait) -> Result<Option<Self>, Error> {
        let entered = place.lock(Lock::directory(&place.path), wait)?;
        Ok(entered.map(|(guard, locked)| Self { place, guard, locked }))
    }

    pub(super) fn is_of(&self, dir: &Metadata) -> bool {
        is_same_file(&self.locked, dir)
    }

    /// Writes `owner.json` and returns its pulse. `None` if the directory has an owner or has gone.
    pub(super) fn sign(&self, owner: &Owner) -> Result<Option<Guard>, Error> {
        // In place: a temporary file left inside by a kill would make the directory no lock.
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut file = match rustix::fs::openat(&self.guard, OWNER_FILE, flags, Mode::from(0o666)) {
            Ok(descriptor) => File::from(descriptor),
            Err(Errno::EXIST | Errno::NOENT) => return Ok(None),
            Err(errno) => return Err(Error::io("create", &self.owner_path(), errno)),
        };
        let pulse = match pulse(self.place).acquire(BRIEFLY) {
            Err(error) if error.is_not_found() => return Ok(None),
            pulse => pulse?,
        };
        let line = owner.to_line((self.place.clock)());
        if let Err(cause) = file.write_all(line.as_bytes()) {
            self.remove()?;
            return Err(Error::io("write", &self.owner_path(), cause));
        }
        Ok(Some(pulse))
    }

    /// Removes the directory, which must hold nothing but `owner.json`. Returns whether it did.
    pub(super) fn remove(&self) -> Result<bool, Error> {
        match rustix::fs::unlinkat(&self.guard, OWNER_FILE, AtFlags::empty()) {
            Ok(()) | Err(Errno::NOENT) => {}
            Err(errno) => return Err(Error::io("remove", &self.owner_path(), errno)),
        }
        if !self.place.names(&self.locked)? {
            return Ok(false);
        }
        match fs::remove_dir(&self.place.path) {
            Ok(()) => Ok(true),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
            Err(cause) => Err(Error::io("remove", &self.place.path, cause)),
        }
    }

    /// Leaves the gate and keeps the directory open, so that its inode number stays its own.
    pub(super) fn into_dir(self) -> Result<File, Error> {
        self.guard.file().try_clone().map_err(|e| Error::io("open", &self.place.path, e))
    }

    fn owner_path(&self) -> PathBuf {
        self.place.path.join(OWNER_FILE)
    }
}

pub(super) fn pulse(place: &Place) -> Lock {
    Lock::fcntl(place.path.join(OWNER_FILE)).existing().in_shared_dir()
}
