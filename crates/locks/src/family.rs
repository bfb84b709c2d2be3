//! The system calls behind the two families.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::mem;
use std::os::fd::AsRawFd;

use libc::c_int;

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

impl Family {
    /// Returns whether the lock was taken, which a blocking call always does.
    pub(crate) fn lock(self, file: &File, access: Access, call: Call) -> io::Result<bool> {
        loop {
            let result = match self {
                Self::Flock => flock(file, access, call),
                Self::Fcntl => fcntl(file, access, call),
            };
            match result {
                Ok(()) => return Ok(true),
                Err(cause) => match cause.kind() {
                    ErrorKind::Interrupted => {}
                    ErrorKind::WouldBlock => return Ok(false),
                    _ => return Err(cause),
                },
            }
        }
    }

    pub(crate) fn unlock(self, file: &File) -> io::Result<()> {
        match self {
            Self::Flock => file.unlock(),
            Self::Fcntl => whole_file(file, libc::F_OFD_SETLK, UNLOCKED).map(drop),
        }
    }

    /// Returns whether a request for `access` would have to wait.
    pub(crate) fn is_contended(self, file: &File, access: Access) -> io::Result<bool> {
        match self {
            Self::Fcntl => Ok(whole_file(file, libc::F_OFD_GETLK, lock_type(access))? != UNLOCKED),
            Self::Flock if self.lock(file, access, Call::Immediate)? => {
                self.unlock(file).map(|()| false)
            }
            Self::Flock => Ok(true),
        }
    }
}

fn flock(file: &File, access: Access, call: Call) -> io::Result<()> {
    match (access, call) {
        (Access::Shared, Call::Blocking) => file.lock_shared(),
        (Access::Shared, Call::Immediate) => Ok(file.try_lock_shared()?),
        (Access::Exclusive, Call::Blocking) => file.lock(),
        (Access::Exclusive, Call::Immediate) => Ok(file.try_lock()?),
    }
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
