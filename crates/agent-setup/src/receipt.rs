use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use state_file::{Reader, Writer};

use crate::Error;
use crate::settings::Addition;

const VERSION: u32 = 1;
pub(crate) const WRITER: Writer = Writer::synced().create_parents(0o777);

/// All that a set-up has put into the user's files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    /// The folder that was set up, which holds the receipt: the project's, or the client's.
    pub(crate) base: PathBuf,
    /// The program that the hooks run.
    pub(crate) program: String,
    /// In the order in which they were made.
    pub(crate) entries: Vec<Entry>,
    /// The files and folders that did not exist before. Undoing removes those that it empties.
    pub(crate) created: Vec<PathBuf>,
    /// For settings that are the user's, not one project's: the projects that rely on them.
    pub(crate) projects: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) file: PathBuf,
    /// What a person would call it.
    pub(crate) what: String,
    pub(crate) insertion: Insertion,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Insertion {
    Json(Addition),
    /// Text that was appended.
    Text(String),
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    receipt: T,
}

impl Insertion {
    pub(crate) fn is_for_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Json(one), Self::Json(other)) => one.is_for_same(other),
            _ => self == other,
        }
    }
}

impl Receipt {
    pub(crate) fn read(path: &Path) -> Result<Option<Self>, Error> {
        Ok(Reader::record().versioned::<Stored<Self>>(path, VERSION)?.map(|stored| stored.receipt))
    }

    /// The receipt as it applies to `base`, in which it was found at `path`. That folder may have
    /// been moved or copied since, and the files in it with it.
    pub(crate) fn applied_to(mut self, base: &Path, path: &Path) -> Self {
        let old_base = std::mem::replace(&mut self.base, base.to_owned());
        if old_base == base {
            return self;
        }
        let original = old_base.join(path.strip_prefix(base).unwrap_or(path)).canonicalize();
        let is_copy = original.is_ok_and(|original| Some(original) != path.canonicalize().ok());
        // What was put into files outside the folder stays with the original, while there is one.
        let follow = |file: &mut PathBuf| match file.strip_prefix(&old_base) {
            Ok(inside) => {
                *file = base.join(inside);
                true
            }
            Err(_) => !is_copy,
        };
        self.entries.retain_mut(|entry| follow(&mut entry.file));
        self.created.retain_mut(follow);
        self
    }

    pub(crate) fn write(&self, path: &Path) -> Result<(), Error> {
        Ok(WRITER.private().replace_versioned(path, VERSION, &Stored { receipt: self })?)
    }
}
