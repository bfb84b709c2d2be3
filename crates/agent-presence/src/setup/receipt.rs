use std::path::{Path, PathBuf};

use agent_hooks::Addition;
use serde::{Deserialize, Serialize};
use state_file::{Reader, Writer};

use crate::Error;

const VERSION: u32 = 1;
pub(super) const WRITER: Writer = Writer::synced().create_parents(0o777);

/// All that a set-up has put into the user's files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Receipt {
    /// The program that the hooks run.
    pub(super) program: String,
    /// In the order in which they were made.
    pub(super) entries: Vec<Entry>,
    /// The files and folders that did not exist before. Undoing removes those that it empties.
    pub(super) created: Vec<PathBuf>,
    /// For settings that are the user's, not one project's: the projects that rely on them.
    pub(super) projects: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) file: PathBuf,
    /// What a person would call it.
    pub(super) what: String,
    pub(super) insertion: Insertion,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Insertion {
    Json(Addition),
    /// Text that was appended.
    Text(String),
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    receipt: T,
}

impl Receipt {
    pub(super) fn read(path: &Path) -> Result<Option<Self>, Error> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let Some(file) = Reader::record().read(path)? else {
            return Ok(None);
        };
        let Header { version } = file.json(path)?;
        if version > VERSION {
            return Err(Error::Version { path: path.to_owned(), found: version });
        }
        Ok(Some(file.json::<Versioned<Self>>(path)?.receipt))
    }

    pub(super) fn write(&self, path: &Path) -> Result<(), Error> {
        let json = serde_json::to_vec_pretty(&Versioned { version: VERSION, receipt: self });
        let json = json.map_err(|cause| state_file::Error::io("write", path, cause))?;
        Ok(WRITER.replace(path, &json)?)
    }
}
