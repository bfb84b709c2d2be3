//! The system calls behind the two families.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::{fmt, mem};

use fd_lock::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use libc::c_int;
use self_cell::{MutBorrow, self_cell};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Flock,
    Fcntl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Shared,
    Exclusive,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Call {
    Blocking,
    Immediate,
}

/// A lock that the kernel has granted. Dropping it unlocks: closing the file alone would leave the
/// lock with any child that another thread is starting.
pub(crate) struct Granted {
    file: Arc<File>,
    access: Access,
    /// `None` in the `fcntl` family, which fd-lock does not offer.
    flock: Option<Flock>,
}

self_cell!(
    struct Flock {
        owner: MutBorrow<RwLock<Arc<File>>>,
        #[not_covariant]
        dependent: FlockGuard,
    }
);

#[expect(dead_code, reason = "each guard is kept for its drop")]
enum FlockGuard<'a> {
    Shared(RwLockReadGuard<'a, Arc<File>>),
    Exclusive(RwLockWriteGuard<'a, Arc<File>>),
}

impl Family {
    /// `None` if the lock is busy, which a blocking call never finds.
    pub(crate) fn lock(
        self,
        file: File,
        access: Access,
        call: Call,
    ) -> io::Result<Option<Granted>> {
        let file = Arc::new(file);
        loop {
            let result = match self {
                Self::Flock => flock(&file, access, call).map(Some),
                Self::Fcntl => fcntl(&file, access, call).map(|()| None),
            };
            match result {
                Ok(flock) => return Ok(Some(Granted { file, access, flock })),
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => return Ok(None),
                Err(cause) => return Err(cause),
            }
        }
    }

    /// Returns whether a request for `access` would have to wait.
    pub(crate) fn is_contended(self, file: File, access: Access) -> io::Result<bool> {
        match self {
            Self::Fcntl => Ok(whole_file(&file, libc::F_OFD_GETLK, lock_type(access))? != UNLOCKED),
            Self::Flock => Ok(self.lock(file, access, Call::Immediate)?.is_none()),
        }
    }
}

impl Granted {
    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    /// Whether a shared file system has left an exclusive lock with us. Taking a lock again changes
    /// nothing while it is held, and fails once it has been lost.
    pub(crate) fn is_still_held(&self) -> bool {
        match self.flock {
            // Not through fd-lock, whose second guard would unlock when it is dropped.
            Some(_) => self.file.try_lock().is_ok(),
            None => fcntl(&self.file, self.access, Call::Immediate).is_ok(),
        }
    }
}

impl Drop for Granted {
    fn drop(&mut self) {
        if self.flock.is_none() {
            let _ = whole_file(&self.file, libc::F_OFD_SETLK, UNLOCKED);
        }
    }
}

impl fmt::Debug for Granted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.fmt(f)
    }
}

fn flock(file: &Arc<File>, access: Access, call: Call) -> io::Result<Flock> {
    Flock::try_new(MutBorrow::new(RwLock::new(Arc::clone(file))), |owner| {
        let lock = owner.borrow_mut();
        match (access, call) {
            (Access::Shared, Call::Blocking) => lock.read().map(FlockGuard::Shared),
            (Access::Shared, Call::Immediate) => lock.try_read().map(FlockGuard::Shared),
            (Access::Exclusive, Call::Blocking) => lock.write().map(FlockGuard::Exclusive),
            (Access::Exclusive, Call::Immediate) => lock.try_write().map(FlockGuard::Exclusive),
        }
    })
}

fn fcntl(file: &File, access: Access, call: Call) -> io::Result<()> {
    let command = match call {
        Call::Blocking => libc::F_OFD_SETLKW,
        Call::Immediate => libc::F_OFD_SETLK,
    };
    whole_file(file, command, lock_type(access)).map(drop)
}

// The lock types are `int` constants on Linux and `short` ones on macOS; the field is a `short`.
const UNLOCKED: libc::c_short = libc::F_UNLCK as _;

fn lock_type(access: Access) -> libc::c_short {
    match access {
        Access::Shared => libc::F_RDLCK as _,
        Access::Exclusive => libc::F_WRLCK as _,
    }
}

/// Runs an open-file-description lock command, and returns the lock type that it leaves.
#[expect(unsafe_code, reason = "no safe crate offers these locks on both Linux and macOS")]
fn whole_file(file: &File, command: c_int, lock_type: libc::c_short) -> io::Result<libc::c_short> {
    // SAFETY: `flock` holds only integers. All zero means the whole file, with the pid of 0 that
    // these commands require.
    let mut request: libc::flock = unsafe { mem::zeroed() };
    request.l_type = lock_type;
    // SAFETY: the descriptor is open while `file` is borrowed, and each command passed here takes
    // a pointer to one `flock`, which outlives the call.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut request) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(request.l_type),
    }
}
