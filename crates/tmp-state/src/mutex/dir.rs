use std::fs::{self, File, Metadata};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use locks::{Guard, Lock, Until};
use rustix::fs::{AtFlags, Mode, OFlags};
use rustix::io::Errno;

use crate::owner::OWNER_FILE;
use crate::place::{BRIEF_WAIT, Place, is_same_file};
use crate::{Error, Owner};

/// A mutex's directory, open and locked against changes by others on this host.
///
/// Shell hooks and other hosts know nothing of that lock. So changes go through the open directory
/// where they can: if someone has replaced it meanwhile, their new directory is not touched.
pub(super) struct LockedDir<'a> {
    place: &'a Place,
    guard: Guard,
    metadata: Metadata,
}

impl<'a> LockedDir<'a> {
    /// `None` if there is no directory.
    pub(super) fn open(place: &'a Place, until: &Until) -> Result<Option<Self>, Error> {
        let locked = place.lock(Lock::directory(&place.path), until)?;
        Ok(locked.map(|(guard, metadata)| Self { place, guard, metadata }))
    }

    pub(super) fn is_same_as(&self, dir: &Metadata) -> bool {
        is_same_file(&self.metadata, dir)
    }

    /// Creates `owner.json` and returns the lock on it. `None` if the directory already has an
    /// owner, or has gone.
    pub(super) fn write_owner(&self, owner: &Owner) -> Result<Option<Guard>, Error> {
        // It is written in place. A temporary file that a kill left inside would make this a
        // directory of other files, which nobody may remove.
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut file = match rustix::fs::openat(&self.guard, OWNER_FILE, flags, Mode::from(0o666)) {
            Ok(descriptor) => File::from(descriptor),
            Err(Errno::EXIST | Errno::NOENT) => return Ok(None),
            Err(errno) => return Err(Error::io("create", &self.owner_path(), errno)),
        };
        // If this process was paused here, another host may have taken the empty file for an
        // abandoned one and removed it. The path then leads to nothing, or to that host's file.
        let owner_lock = match self.lock_owner_file(&Until::after(BRIEF_WAIT))? {
            Some(lock) if is_lock_on(&lock, &file) => lock,
            _ => return Ok(None),
        };
        if let Err(cause) = file.write_all(owner.to_line(self.place.clock.now()).as_bytes()) {
            self.remove_owner()?;
            self.remove_if_empty()?;
            return Err(Error::io("write", &self.owner_path(), cause));
        }
        Ok(Some(owner_lock))
    }

    /// Takes the lock on `owner.json`; `None` if there is no such file.
    pub(super) fn lock_owner_file(&self, until: &Until) -> Result<Option<Guard>, Error> {
        match Lock::fcntl(self.owner_path()).existing().in_shared_dir().acquire(until) {
            Err(error) if error.is_not_found() => Ok(None),
            locked => Ok(Some(locked?)),
        }
    }

    /// Removes `owner.json`, whose lock the caller holds. Returns whether it was there.
    pub(super) fn remove_owner(&self) -> Result<bool, Error> {
        match rustix::fs::unlinkat(&self.guard, OWNER_FILE, AtFlags::empty()) {
            Ok(()) => Ok(true),
            Err(Errno::NOENT) => Ok(false),
            Err(errno) => Err(Error::io("remove", &self.owner_path(), errno)),
        }
    }

    /// Removes the directory, unless it has gone or has an owner again. Returns whether it did.
    pub(super) fn remove_if_empty(&self) -> Result<bool, Error> {
        if !self.place.leads_to(&self.metadata)? {
            return Ok(false);
        }
        match fs::remove_dir(&self.place.path) {
            Ok(()) => Ok(true),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
            Err(cause) if cause.kind() == ErrorKind::DirectoryNotEmpty => {
                check_entries(self.place).map(|()| false)
            }
            Err(cause) => Err(Error::io("remove", &self.place.path, cause)),
        }
    }

    /// Unlocks the directory and keeps it open, so that no other gets its inode number.
    pub(super) fn into_file(self) -> Result<File, Error> {
        self.guard.file().try_clone().map_err(|e| Error::io("open", &self.place.path, e))
    }

    fn owner_path(&self) -> PathBuf {
        self.place.path.join(OWNER_FILE)
    }
}

/// Requires that the directory holds nothing but `owner.json`, or has gone.
pub(super) fn check_entries(place: &Place) -> Result<(), Error> {
    let first_other = || {
        for entry in fs::read_dir(&place.path)? {
            let name = entry?.file_name();
            if name != OWNER_FILE {
                return Ok(Some(name.to_string_lossy().into_owned()));
            }
        }
        std::io::Result::Ok(None)
    };
    match first_other() {
        Ok(Some(entry)) => Err(Error::NotMutex { path: place.path.clone(), entry }),
        Ok(None) => Ok(()),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        Err(cause) => Err(Error::io("list", &place.path, cause)),
    }
}

fn is_lock_on(lock: &Guard, file: &File) -> bool {
    match (lock.file().metadata(), file.metadata()) {
        (Ok(locked), Ok(created)) => is_same_file(&locked, &created),
        _ => false,
    }
}
