//! The JSON files of `.sidewire/` that this crate owns. Each gives its format version.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use state_file::{Reader, Writer};

use crate::Error;

const VERSION: u32 = 1;

pub(crate) const WRITER: Writer = Writer::synced().create_parents(0o777);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    fields: T,
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    let Some(file) = Reader::record().read(path)? else {
        return Ok(None);
    };
    // The version comes first, since a later format may not have the fields that we expect.
    let Versioned { version, fields: () } = file.json(path)?;
    if version > VERSION {
        return Err(Error::Version { path: path.to_owned(), found: version });
    }
    Ok(Some(file.json(path)?))
}

/// The content of a file. An error names `path`.
pub(crate) fn encode(path: &Path, fields: &impl Serialize) -> Result<Vec<u8>, Error> {
    let json = serde_json::to_string(&Versioned { version: VERSION, fields });
    let json = json.map_err(|cause| state_file::Error::io("write", path, cause))?;
    Ok(format!("{json}\n").into_bytes())
}
