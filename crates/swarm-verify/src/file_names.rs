//! Which worker a file in a swarm is about.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use job_slot::Slot;
use state_file::Name;

/// Which of a worker's two signal files are worth opening.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Files {
    pub(crate) done: bool,
    pub(crate) fail: bool,
}

impl Files {
    /// For a caller that has no listing to go by.
    pub(crate) const EITHER: Self = Self { done: true, fail: true };
    pub(crate) const NEITHER: Self = Self { done: false, fail: false };
}

/// A worker's `.done` and `.fail`.
pub(crate) fn signal_files(name: &Name) -> [String; 2] {
    [".done", ".fail"].map(|ending| [name.as_str(), ending].concat())
}

/// The worker that a file would be the signal of, and which of its two files that is. The error
/// says why the file's name can be no worker's.
pub(crate) fn worker_of(file: &OsStr) -> Option<Result<(Name, Files), String>> {
    let (stem, ending) = file.as_bytes().split_last_chunk()?;
    let files = Files { done: ending == b".done", fail: ending == b".fail" };
    if files == Files::NEITHER || stem.first().is_none_or(|first| *first == b'.') {
        return None;
    }
    let stem = str::from_utf8(stem).map_err(|_| "its name is not UTF-8".to_owned());
    let name = stem.and_then(|stem| Name::parse(stem).map_err(|cause| cause.to_string()));
    Some(name.map(|name| (name, files)))
}

/// The worker whose `run` a file would belong to.
pub(crate) fn supervised_worker_of(file: &OsStr) -> Option<Name> {
    Slot::job_of(file).filter(|name| !name.as_str().starts_with('.'))
}

/// The worker that a file would be the mark of, from `expect --fresh`.
pub(crate) fn fresh_worker_of(file: &OsStr) -> Option<Name> {
    Name::parse(file.to_str()?.strip_prefix('.')?.strip_suffix(".fresh")?).ok()
}
