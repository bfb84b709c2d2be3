//! Which repository a log belongs to.
//!
//! All projects keep their logs in one directory, named after the project's folder, and two
//! repositories can have folders of one name. So beside each log that a repository writes there is
//! a hidden symbolic link, whose target is not a path but the text `1:SLUG/ROOT`. A link is made in
//! one step and read in one system call. A log without one, such as a shell hook's, belongs to
//! every project that its name fits.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use state_file::{Name, Writer};

const VERSION_PREFIX: &str = "1:";

/// A repository, and the slug under which it writes.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    /// The start of the link's target, up to the root.
    label: String,
    root: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Us,
    Another,
    /// There is no link, or its repository has moved, has gone or is in another container.
    Unknown,
}

impl Origin {
    pub(crate) fn new(slug: &Name, root: &Path) -> Self {
        Self { label: format!("{VERSION_PREFIX}{slug}"), root: root.to_owned() }
    }

    pub(crate) fn owner_of(&self, log: &Path) -> Owner {
        let Ok(target) = link_of(log).read_link() else { return Owner::Unknown };
        if target.as_os_str() == self.target() {
            return Owner::Us;
        }
        let root = match target.as_os_str().as_bytes().strip_prefix(self.label.as_bytes()) {
            Some(root) if root.starts_with(b"/") => Path::new(std::ffi::OsStr::from_bytes(root)),
            // It has another slug, or a later release made it.
            _ => return Owner::Another,
        };
        let identity = |dir: &Path| dir.metadata().map(|found| (found.dev(), found.ino()));
        match (identity(root), identity(&self.root)) {
            (Ok(theirs), Ok(ours)) if theirs == ours => Owner::Us,
            (Ok(_), _) => Owner::Another,
            (Err(_), _) => Owner::Unknown,
        }
    }

    pub(crate) fn mark(&self, log: &Path) -> Result<(), state_file::Error> {
        Writer::unsynced().symlink(&link_of(log), self.target().as_ref())
    }

    fn target(&self) -> OsString {
        let mut target = OsString::from(&self.label);
        target.push(&self.root);
        target
    }
}

pub(crate) fn link_of(log: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(log.file_stem().unwrap_or_default());
    name.push(".origin");
    log.with_file_name(name)
}
