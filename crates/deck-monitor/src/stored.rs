//! The envelope of every file of ours, which has room for fields that we do not know.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use state_file::{Reader, Writer};

use crate::Error;

pub(crate) const VERSION: u32 = 1;

/// For `.booth/sidewire`. Alerts quote what agents ask and run.
pub(crate) const WRITER: Writer = Writer::synced().private().create_parents(0o777);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stored<T> {
    #[serde(flatten)]
    pub(crate) body: T,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl<T: Default + DeserializeOwned + Serialize> Stored<T> {
    /// Reads the file at `path`. An absent one holds the default; a damaged one is an error.
    pub(crate) fn load(path: &Path) -> Result<Self, Error> {
        let mut stored: Self = Reader::bulk().versioned(path, VERSION)?.unwrap_or_default();
        stored.unknown.remove("version");
        Ok(stored)
    }

    pub(crate) fn save(&self, path: &Path) -> Result<(), Error> {
        Ok(WRITER.replace_versioned(path, VERSION, self)?)
    }
}
