use std::fs::FileType;
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use crate::{JsonError, printable, shorten};

/// Why a file or a name could not be used. The message gives the action, the path and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// What was tried, as a verb: `read`, `append to`.
        action: &'static str,
        /// What it was tried on.
        path: PathBuf,
        /// What the system said.
        #[source]
        cause: io::Error,
    },
    /// Something else stands where a regular file should be.
    #[error("cannot use {}: it is {found}, not a regular file", path.display())]
    NotRegular {
        /// Where the file should be.
        path: PathBuf,
        /// What is there: `a directory`, `a FIFO`.
        found: &'static str,
    },
    /// A file in a shared directory belongs to someone else.
    #[error("cannot trust {}: it belongs to another user (uid {uid})", path.display())]
    Foreign {
        /// The file.
        path: PathBuf,
        /// Its owner.
        uid: u32,
    },
    /// The content is over the reader's limit.
    #[error("cannot read {}: it is over the limit of {limit} bytes", path.display())]
    TooLarge {
        /// The file.
        path: PathBuf,
        /// The limit, in bytes.
        limit: usize,
    },
    /// The content is not the JSON that was expected.
    #[error("cannot read {}: {cause}", path.display())]
    Json {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where.
        #[source]
        cause: JsonError,
    },
    /// The bytes are not text.
    #[error("cannot read {}: it is not valid {encoding}; save it as UTF-8", path.display())]
    NotText {
        /// The file.
        path: PathBuf,
        /// `UTF-8`, or the encoding that its byte order mark names.
        encoding: &'static str,
    },
    /// A later release wrote the file.
    #[error("cannot read {}: it has format version {found}; upgrade sidewire", path.display())]
    NewerVersion {
        /// The file.
        path: PathBuf,
        /// The version that it gives.
        found: u32,
    },
    /// The text cannot be a file name.
    #[error("\"{}\" is not a usable name: {why}", printable(&shorten(name, 60)))]
    Name {
        /// The refused text.
        name: String,
        /// The rule it breaks.
        why: &'static str,
    },
    /// A shared file system gave our lock to another host, so the change was not made.
    #[error("lost the lock {} while this host was cut off; try again", path.display())]
    LockLost {
        /// The lock file.
        path: PathBuf,
    },
}

/// What an error means to its caller. The error of every store has a `kind()` that gives this, so
/// that all front ends agree on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// An ordinary no: the request was understood, and the store's rules do not allow it now.
    Refusal,
    /// A wait ran out.
    Timeout,
    /// A wait was cancelled.
    Cancelled,
    /// It could not be done: the input is bad, a file is damaged, or the system refused.
    Failure,
}

impl Error {
    /// An [`Error::Io`], for the system calls that callers make themselves.
    pub fn io(action: &'static str, path: impl AsRef<Path>, cause: impl Into<io::Error>) -> Self {
        Self::Io { action, path: path.as_ref().to_owned(), cause: cause.into() }
    }

    /// Whether the disk, the mount or the machine failed. That says nothing about the file, and the
    /// same call may work later.
    pub fn is_outage(&self) -> bool {
        let Self::Io { cause, .. } = self else { return false };
        let of_the_disk =
            [Errno::IO, Errno::STALE, Errno::NOTCONN, Errno::CONNABORTED, Errno::TIMEDOUT];
        let of_the_machine = [Errno::NOMEM, Errno::MFILE, Errno::NFILE];
        Errno::from_io_error(cause)
            .is_some_and(|errno| of_the_disk.contains(&errno) || of_the_machine.contains(&errno))
    }

    pub(crate) fn not_regular(path: &Path, kind: FileType) -> Self {
        let found = match kind {
            kind if kind.is_dir() => "a directory",
            kind if kind.is_symlink() => "a symbolic link",
            kind if kind.is_fifo() => "a FIFO",
            kind if kind.is_socket() => "a socket",
            _ => "a device",
        };
        Self::NotRegular { path: path.to_owned(), found }
    }

    /// Explains a failed `open` by what is at the path: "too many levels of symbolic links" and
    /// "no such device" tell nobody that a link or a socket is in the way.
    pub(crate) fn opening(action: &'static str, path: &Path, cause: io::Error) -> Self {
        let in_the_way = matches!(
            Errno::from_io_error(&cause),
            Some(Errno::LOOP | Errno::NXIO | Errno::ISDIR | Errno::OPNOTSUPP)
        );
        match path.symlink_metadata() {
            Ok(found) if in_the_way && !found.is_file() => {
                Self::not_regular(path, found.file_type())
            }
            _ => Self::io(action, path, cause),
        }
    }
}
