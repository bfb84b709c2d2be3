use std::borrow::Cow;
use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use serde::de::DeserializeOwned;

use crate::{Error, decode, decode_strict, parse_json, replace_lone_surrogates};

/// The limit for one record: a payload, a message, a task, a swarm signal.
pub const MAX_RECORD_BYTES: usize = 1 << 20;

/// The limit for bulk input: hook JSON, a transcript line, an inbox.
pub const MAX_BULK_BYTES: usize = 64 << 20;

/// Reads regular files of bounded size. An absent file is `None`; a directory, FIFO or device in
/// its place is an error, never a hang.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Reader {
    limit: usize,
    follow_links: bool,
    shared_dir: bool,
}

/// A file's bytes, with the metadata of the very file that they came from.
#[derive(Debug)]
pub struct Contents {
    /// Everything in the file.
    pub bytes: Vec<u8>,
    /// Its metadata when it was opened.
    pub metadata: Metadata,
}

impl Reader {
    /// Reads up to [`MAX_RECORD_BYTES`].
    pub const fn record() -> Self {
        Self::up_to(MAX_RECORD_BYTES)
    }

    /// Reads up to [`MAX_BULK_BYTES`].
    pub const fn bulk() -> Self {
        Self::up_to(MAX_BULK_BYTES)
    }

    /// Reads up to `limit` bytes.
    pub const fn up_to(limit: usize) -> Self {
        Self { limit, follow_links: true, shared_dir: false }
    }

    /// Refuses a symbolic link, as [`Writer`](crate::Writer) does: for files read to be rewritten.
    pub const fn refuse_links(mut self) -> Self {
        self.follow_links = false;
        self
    }

    /// For directories such as `/tmp`: refuses a symbolic link, and a file of another user.
    pub const fn in_shared_dir(mut self) -> Self {
        self.shared_dir = true;
        self.refuse_links()
    }

    /// Opens a file of any size, for reading in pieces.
    pub fn open(&self, path: &Path) -> Result<Option<(File, Metadata)>, Error> {
        let mut flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        flags.set(OFlags::NOFOLLOW, !self.follow_links);
        let file = match rustix::fs::open(path, flags, Mode::empty()).map_err(io::Error::from) {
            Ok(descriptor) => File::from(descriptor),
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            Err(cause) => return Err(Error::opening("read", path, cause)),
        };
        let metadata = file.metadata().map_err(|e| Error::io("read", path, e))?;
        check_file(path, &metadata, self.shared_dir)?;
        Ok(Some((file, metadata)))
    }

    /// Reads a whole file.
    pub fn read(&self, path: &Path) -> Result<Option<Contents>, Error> {
        let Some((mut file, metadata)) = self.open(path)? else { return Ok(None) };
        let size = usize::try_from(metadata.len()).unwrap_or(usize::MAX);
        if size > self.limit {
            return Err(self.too_large(path));
        }
        // Asking for one byte more shows that the end was reached, without a second `read`.
        let mut bytes = vec![0; size + 1];
        let got = file.read(&mut bytes);
        bytes.truncate(got.map_err(|e| Error::io("read", path, e))?);
        if bytes.len() != size {
            bytes = self.read_rest(file, bytes, path)?;
        }
        Ok(Some(Contents { bytes, metadata }))
    }

    /// Reads a whole file as text, through [`decode_strict`].
    pub fn text(&self, path: &Path) -> Result<Option<String>, Error> {
        self.read(path)?.map(|file| Ok(decode_strict(&file.bytes, path)?.into_owned())).transpose()
    }

    /// Reads a whole file as JSON, through [`decode_strict`] and [`parse_json`].
    pub fn json<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<T>, Error> {
        self.read(path)?.map(|file| file.json(path)).transpose()
    }

    /// Reads a stream, such as standard input, to its end. Errors call it `name`.
    pub fn stream(&self, stream: impl Read, name: &Path) -> Result<Vec<u8>, Error> {
        self.read_rest(stream, Vec::new(), name)
    }

    fn read_rest(
        &self,
        rest: impl Read,
        mut bytes: Vec<u8>,
        path: &Path,
    ) -> Result<Vec<u8>, Error> {
        let room = self.limit.saturating_add(1) - bytes.len();
        let read = rest.take(room as u64).read_to_end(&mut bytes);
        read.map_err(|e| Error::io("read", path, e))?;
        if bytes.len() > self.limit {
            return Err(self.too_large(path));
        }
        // Growing may have reserved as much again.
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    fn too_large(&self, path: &Path) -> Error {
        Error::TooLarge { path: path.to_owned(), limit: self.limit }
    }
}

impl Contents {
    /// The bytes as text, with each error replaced: see [`decode`].
    pub fn text(&self) -> Cow<'_, str> {
        decode(&self.bytes)
    }

    /// The bytes as JSON, through [`replace_lone_surrogates`]. An error names `path`.
    pub fn json<T: DeserializeOwned>(&self, path: &Path) -> Result<T, Error> {
        json_of(&self.bytes, path)
    }
}

/// The entries of a directory, sorted by name. An absent directory has none.
pub fn list_dir(dir: &Path) -> Result<Vec<DirEntry>, Error> {
    let mut entries: Vec<DirEntry> = match fs::read_dir(dir).and_then(Iterator::collect) {
        Ok(entries) => entries,
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        Err(cause) => return Err(Error::io("list", dir, cause)),
    };
    entries.sort_by_cached_key(DirEntry::file_name);
    Ok(entries)
}

pub(crate) fn json_of<T: DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<T, Error> {
    let parsed = parse_json(&replace_lone_surrogates(&decode_strict(bytes, path)?));
    parsed.map_err(|cause| Error::Json { path: path.to_owned(), cause })
}

/// Requires a regular file and, in a shared directory, one of ours.
pub(crate) fn check_file(path: &Path, found: &Metadata, shared_dir: bool) -> Result<(), Error> {
    if !found.is_file() {
        return Err(Error::not_regular(path, found.file_type()));
    }
    if shared_dir && found.uid() != rustix::process::geteuid().as_raw() {
        return Err(Error::Foreign { path: path.to_owned(), uid: found.uid() });
    }
    Ok(())
}
