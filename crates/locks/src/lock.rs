use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};

use crate::family::{Access, Call, Family};
use crate::{Error, Guard, Wait};

/// A lock on a file, not yet taken. It is exclusive, and creates its file, unless told otherwise.
#[derive(Clone, Debug)]
#[must_use]
pub struct Lock {
    path: PathBuf,
    family: Family,
    access: Access,
    target: Target,
    shared_dir: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Target {
    AnyFile,
    ExistingFile,
    Directory,
}

impl Lock {
    /// A lock of the `flock` family.
    pub fn flock(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            family: Family::Flock,
            access: Access::Exclusive,
            target: Target::AnyFile,
            shared_dir: false,
        }
    }

    /// A whole-file lock of the `fcntl` family.
    pub fn fcntl(path: impl Into<PathBuf>) -> Self {
        Self { family: Family::Fcntl, ..Self::flock(path) }
    }

    /// A `flock` on an existing directory, for serialising changes without leaving a lock file.
    pub fn directory(path: impl Into<PathBuf>) -> Self {
        Self { target: Target::Directory, ..Self::flock(path) }
    }

    /// Admits other shared holders.
    pub fn shared(mut self) -> Self {
        self.access = Access::Shared;
        self
    }

    /// Never creates the file: see [`Error::is_not_found`].
    pub fn existing(mut self) -> Self {
        if self.target == Target::AnyFile {
            self.target = Target::ExistingFile;
        }
        self
    }

    /// For directories such as `/tmp`: refuses a symbolic link, and a file of another user.
    pub fn in_shared_dir(mut self) -> Self {
        self.shared_dir = true;
        self
    }

    /// Takes the lock.
    pub fn acquire(&self, wait: Wait) -> Result<Guard, Error> {
        let (call, limit) = match wait {
            Wait::Forever => (Call::Blocking, Duration::MAX),
            Wait::UpTo(limit) => (Call::Immediate, limit),
        };
        let taken = wait.retry(|| self.attempt(call)).map_err(|cause| self.failed(cause))?;
        taken.ok_or_else(|| Error::Timeout { path: self.path.clone(), waited: limit })
    }

    /// Takes the lock if it is free; `None` if it is busy.
    pub fn try_acquire(&self) -> Result<Option<Guard>, Error> {
        self.attempt(Call::Immediate).map_err(|cause| self.failed(cause))
    }

    /// Runs `work` under the lock.
    pub fn with<T>(&self, wait: Wait, work: impl FnOnce(&File) -> T) -> Result<T, Error> {
        Ok(work(self.acquire(wait)?.file()))
    }

    /// Whether someone holds a lock that this one would wait for. Creates nothing.
    ///
    /// An `fcntl` probe takes no lock, so it never makes anyone else fail. `flock` has no such
    /// query: there the lock is taken for an instant.
    pub fn is_held(&self) -> Result<bool, Error> {
        let held = self
            .open(OFlags::RDONLY)
            .and_then(|(file, _)| self.family.is_contended(&file, self.access));
        match held {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
            held => held.map_err(|cause| self.failed(cause)),
        }
    }

    fn attempt(&self, call: Call) -> io::Result<Option<Guard>> {
        let mut flags = match (self.family, self.access) {
            (Family::Fcntl, Access::Exclusive) => OFlags::RDWR,
            _ => OFlags::RDONLY,
        };
        flags.set(OFlags::CREATE, self.target == Target::AnyFile);
        loop {
            let (file, opened) = self.open(flags)?;
            if !self.family.lock(&file, self.access, call)? {
                return Ok(None);
            }
            let family = self.family;
            let guard = Guard { file, family };
            // The last holder may have removed the file; a lock on that one excludes nobody.
            if names(&self.path, &opened)? {
                return Ok(Some(guard));
            }
        }
    }

    fn open(&self, mut flags: OFlags) -> io::Result<(File, Metadata)> {
        let refuse = |why: &str| Err(io::Error::other(why));
        flags |= OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        flags.set(OFlags::NOFOLLOW, self.shared_dir);
        let file = match rustix::fs::open(&self.path, flags, Mode::from_raw_mode(0o666)) {
            Ok(descriptor) => File::from(descriptor),
            Err(rustix::io::Errno::LOOP) if self.shared_dir => {
                return refuse("it is a symbolic link");
            }
            Err(errno) => return Err(errno.into()),
        };
        let found = file.metadata()?;
        match self.target {
            Target::Directory if !found.is_dir() => refuse("it is not a directory"),
            Target::AnyFile | Target::ExistingFile if !found.is_file() => {
                refuse("it is not a regular file")
            }
            _ if self.shared_dir && found.uid() != rustix::process::geteuid().as_raw() => {
                refuse("it belongs to another user")
            }
            _ => Ok((file, found)),
        }
    }

    fn failed(&self, cause: io::Error) -> Error {
        let path = self.path.clone();
        Error::Io { path, cause }
    }
}

fn names(path: &Path, file: &Metadata) -> io::Result<bool> {
    match fs::metadata(path) {
        Ok(now) => Ok((now.dev(), now.ino()) == (file.dev(), file.ino())),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
        Err(cause) => Err(cause),
    }
}
