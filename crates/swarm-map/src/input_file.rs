//! An input that names something on disk: telling whether it has changed, and undoing the edits
//! of an attempt that did not succeed.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use state_file::{Error, MAX_BULK_BYTES, Name, Reader, TEMP_PREFIX, Writer};
use swarm_verify::Session;
use swarm_verify::witness::Digest;
use walkdir::{DirEntry, WalkDir};

/// Folders that tools write to as they work, and that are nobody's input.
const NOT_INPUT: [&str; 6] = [".git", ".logs", ".signals", "__pycache__", "node_modules", "target"];

const WRITER: Writer = Writer::unsynced();

/// The digest of a file's content, or of the names, sizes and times of the files in a directory.
/// `None` if `path` is neither.
pub(crate) fn digest(path: &Path) -> Option<String> {
    let found = path.metadata().ok()?;
    if found.is_file() {
        return Some(File::open(path).and_then(Digest::of_stream).ok()?.hex());
    }
    if !found.is_dir() {
        return None;
    }
    let is_input = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !NOT_INPUT.contains(&&*name) && !name.starts_with(TEMP_PREFIX)
    };
    let walk = WalkDir::new(path).same_file_system(true).sort_by_file_name();
    let mut digest = Digest::of(b"directory");
    for entry in walk.into_iter().filter_entry(is_input).flatten() {
        if let Some(file) = entry.metadata().ok().filter(|found| !found.is_dir()) {
            let name = entry.path().strip_prefix(path).ok()?.as_os_str().as_bytes();
            let facts = format!("\0{} {} {}\0", file.len(), file.mtime(), file.mtime_nsec());
            digest = digest.and(name).and(facts.as_bytes());
        }
    }
    Some(digest.hex())
}

/// A copy of a worker's input file from before its attempt. It is on disk, beside the log, so that
/// whoever follows a killed attempt finds it too.
#[derive(Debug)]
pub(crate) struct Backup {
    input: PathBuf,
    copy: PathBuf,
    /// Where the version of an attempt that did not succeed is kept.
    edited: PathBuf,
}

impl Backup {
    pub(crate) fn of(session: &Session, name: &Name, input: &Path) -> Self {
        let log = session.log_path(name);
        Self {
            input: session.working_dir().join(input),
            copy: log.with_extension("input"),
            edited: log.with_extension("edited"),
        }
    }

    /// Copies the input, if it is a file of at most 64 MiB.
    pub(crate) fn take(&self) -> Result<(), Error> {
        let is_small =
            |found: fs::Metadata| found.is_file() && found.len() <= MAX_BULK_BYTES as u64;
        if !self.input.metadata().is_ok_and(is_small) {
            return Ok(());
        }
        let Some(input) = Reader::bulk().read(&self.input)? else { return Ok(()) };
        WRITER.private().replace(&self.copy, &input.bytes)
    }

    /// Puts the input back as it was, if it has changed, and then returns a message that says so.
    pub(crate) fn restore(&self) -> Result<Option<String>, Error> {
        let Some(before) = Reader::bulk().read(&self.copy)? else { return Ok(None) };
        let mut message = None;
        if digest(&self.input) != Some(Digest::of(&before.bytes).hex()) {
            let mut text = format!("{} is as it was before its attempt", self.input.display());
            if self.input.exists() {
                fs::copy(&self.input, &self.edited)
                    .map_err(|e| Error::io("write", &self.edited, e))?;
                text += &format!(", whose version is in {}", self.edited.display());
            }
            WRITER.create_parents(0o777).edit(&self.input, &before.bytes)?;
            message = Some(text);
        }
        self.discard()?;
        Ok(message)
    }

    pub(crate) fn discard(&self) -> Result<(), Error> {
        WRITER.remove(&self.copy).map(drop)
    }
}
