use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use until::{Stopped, Until};

use crate::family::{Access, Call, Family, Granted};
use crate::fence::Fence;
use crate::sharing::share_with_writers;
use crate::{Error, Guard, is_remote, queue};

const MODE: Mode = Mode::from_raw_mode(0o666);

/// A lock on a file, not yet taken. It is exclusive, and creates its file, unless told otherwise.
#[derive(Clone, Debug)]
#[must_use]
pub struct Lock {
    path: PathBuf,
    family: Family,
    access: Access,
    target: Target,
    shared_dir: bool,
    fenced: bool,
    queued: bool,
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
            fenced: false,
            queued: false,
        }
    }

    /// A whole-file lock of the `fcntl` family.
    pub fn fcntl(path: impl Into<PathBuf>) -> Self {
        Self { family: Family::Fcntl, ..Self::flock(path) }
    }

    /// A `flock` on an existing directory, for serialising changes without leaving a lock file.
    ///
    /// On a shared mount it excludes only this host. A lock on a file reaches the others.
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

    /// For a lock under which files are read, changed and written back: see [`Guard::fence`].
    /// Every exclusive holder of the lock must ask for this. It costs one system call on a local
    /// file system, and does nothing for a shared lock.
    pub fn fenced(mut self) -> Self {
        self.fenced = true;
        self
    }

    /// For a lock that many want at once. A wait with a limit then joins the kernel's queue, on a
    /// thread of its own, where it would otherwise try again and again. Waiters are served roughly
    /// in order, and use no processor time meanwhile.
    ///
    /// The kernel cannot be asked to drop a request. If the wait ends first, that thread stays until
    /// its turn comes, and then holds the lock for an instant.
    pub fn queued(mut self) -> Self {
        self.queued = true;
        self
    }

    /// Takes the lock. It tries once even if the deadline has passed.
    ///
    /// # Errors
    ///
    /// [`Error::Timeout`], [`Error::Cancelled`], or [`Error::Io`] if the file cannot be opened,
    /// trusted or locked.
    pub fn acquire(&self, until: &Until) -> Result<Guard, Error> {
        let limit = Duration::from_millis(until.remaining().as_micros().div_ceil(1000) as u64);
        let call = if until.is_forever() { Call::Blocking } else { Call::Immediate };
        let taken = until.retry(|| match self.attempt(call)? {
            None if self.queued && until.check().is_ok() => {
                let lock = self.clone();
                queue::wait(until, move || lock.attempt(Call::Blocking))
            }
            taken => Ok(taken),
        });
        taken.map_err(|cause| self.failed(cause))?.map_err(|stopped| match stopped {
            Stopped::Deadline => Error::Timeout { path: self.path.clone(), waited: limit },
            Stopped::Cancelled => Error::Cancelled { path: self.path.clone() },
        })
    }

    /// Takes the lock if it is free; `None` if it is busy.
    pub fn try_acquire(&self) -> Result<Option<Guard>, Error> {
        self.attempt(Call::Immediate).map_err(|cause| self.failed(cause))
    }

    /// Whether someone holds a lock that this one would wait for. Creates nothing.
    ///
    /// An `fcntl` probe takes no lock, so it never makes anyone else fail. `flock` has no such
    /// query: there the lock is taken for an instant.
    pub fn is_held(&self) -> Result<bool, Error> {
        let held = self
            .open(OFlags::RDONLY)
            .and_then(|(file, _)| self.family.is_contended(file, self.access));
        match held {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
            held => held.map_err(|cause| self.failed(cause)),
        }
    }

    fn attempt(&self, call: Call) -> io::Result<Option<Guard>> {
        loop {
            let (file, opened) = self.open_to_lock()?;
            let Some(lock) = self.family.lock(file, self.access, call)? else { return Ok(None) };
            // The last holder may have removed the file after we opened it. The next caller then
            // creates and locks a new one, so a lock on the old file excludes nobody.
            if is_same_file(&self.path, &opened)? {
                let fence = self.create_fence(&lock)?;
                return Ok(Some(Guard::new(lock, fence)));
            }
        }
    }

    fn create_fence(&self, lock: &Granted) -> io::Result<Option<Fence>> {
        if !self.fenced || self.access == Access::Shared || !is_remote(&self.path) {
            return Ok(None);
        }
        let lost = || io::Error::other("the file system took the lock away; try again");
        Fence::create(&self.path, || lock.is_still_held().then_some(()).ok_or_else(lost)).map(Some)
    }

    fn open_to_lock(&self) -> io::Result<(File, Metadata)> {
        let mut flags = OFlags::empty();
        flags.set(OFlags::CREATE, self.target == Target::AnyFile);
        if self.access == Access::Shared || self.target == Target::Directory {
            return self.open(flags | OFlags::RDONLY);
        }
        // An exclusive lock needs a file that is open for writing: always with `fcntl`, and with
        // `flock` on NFS. Elsewhere, `flock` can also lock a file that we may only read.
        match self.open(flags | OFlags::RDWR) {
            Err(_) if self.family == Family::Flock => self.open(flags | OFlags::RDONLY),
            opened => opened,
        }
    }

    fn open(&self, mut flags: OFlags) -> io::Result<(File, Metadata)> {
        let refuse = |why: &str| Err(io::Error::other(why));
        flags |= OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        flags.set(OFlags::NOFOLLOW, self.shared_dir);
        let file = match open_or_create(|| rustix::fs::open(&self.path, flags, MODE)) {
            Ok(descriptor) => File::from(descriptor),
            Err(Errno::LOOP) if self.shared_dir => {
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
            _ => {
                if flags.contains(OFlags::CREATE) && found.len() == 0 && !self.shared_dir {
                    share_with_writers(&self.path, &found);
                }
                Ok((file, found))
            }
        }
    }

    fn failed(&self, cause: io::Error) -> Error {
        Error::Io { path: self.path.clone(), cause }
    }
}

/// On a shared mount, `open` with `O_CREAT` is a look-up and then a creation. If another host
/// creates the file between the two, it fails with "file exists", and the next look-up finds it.
fn open_or_create<T>(mut open: impl FnMut() -> Result<T, Errno>) -> Result<T, Errno> {
    let found = Until::after(Duration::from_secs(2)).retry(|| match open() {
        Err(Errno::EXIST) => Ok(None),
        opened => opened.map(Some),
    });
    found?.map_err(|_| Errno::EXIST)
}

fn is_same_file(path: &Path, file: &Metadata) -> io::Result<bool> {
    match fs::metadata(path) {
        Ok(now) => Ok((now.dev(), now.ino()) == (file.dev(), file.ino())),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
        Err(cause) => Err(cause),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_another_host_has_just_created_is_opened() {
        let mut answers = [Err(Errno::EXIST), Ok("theirs")].into_iter();
        assert_eq!(open_or_create(|| answers.next().unwrap()), Ok("theirs"));
    }
}
