//! JSON files that only we keep. Each is an object whose `version` gives its format.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::reader::json_of;
use crate::{Contents, Error, Reader, Writer};

#[derive(Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    fields: T,
}

#[derive(Deserialize)]
struct Header {
    version: u32,
}

impl Reader {
    /// Reads a JSON object whose `version` is at most `newest`. `T` may read that field too, to
    /// tell the earlier formats apart.
    ///
    /// ```
    /// use state_file::{Reader, Writer};
    ///
    /// #[derive(serde::Serialize, serde::Deserialize)]
    /// struct Counter { count: u32 }
    ///
    /// let dir = tempfile::tempdir()?;
    /// let path = dir.path().join("counter.json");
    /// Writer::synced().replace_versioned(&path, 2, &Counter { count: 7 })?;
    /// assert_eq!(std::fs::read_to_string(&path)?, "{\"version\":2,\"count\":7}\n");
    ///
    /// assert!(Reader::record().versioned::<Counter>(&path, 2)?.is_some());
    /// assert!(Reader::record().versioned::<Counter>(&path, 1).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`json`](Self::json), and [`Error::NewerVersion`]. So a caller that reads before it
    /// writes never replaces the file of a later release.
    pub fn versioned<T: DeserializeOwned>(
        &self,
        path: &Path,
        newest: u32,
    ) -> Result<Option<T>, Error> {
        self.read(path)?.map(|file| file.versioned(path, newest)).transpose()
    }
}

impl Contents {
    /// As [`Reader::versioned`], for a file that has been read from `path`.
    pub fn versioned<T: DeserializeOwned>(&self, path: &Path, newest: u32) -> Result<T, Error> {
        parse_versioned(&self.bytes, path, newest)
    }
}

impl Writer {
    /// [Replaces](Self::replace) `path` with what [`encode_versioned`] gives.
    pub fn replace_versioned(
        &self,
        path: &Path,
        version: u32,
        fields: &impl Serialize,
    ) -> Result<(), Error> {
        self.replace(path, encode_versioned(path, version, fields)?.as_bytes())
    }
}

/// As [`Reader::versioned`], for one line of the log at `path`.
pub fn parse_versioned<T: DeserializeOwned>(
    bytes: &[u8],
    path: &Path,
    newest: u32,
) -> Result<T, Error> {
    // The version comes first, because a later format may lack the fields that `T` needs.
    let Header { version } = json_of(bytes, path)?;
    if version > newest {
        return Err(Error::NewerVersion { path: path.to_owned(), found: version });
    }
    json_of(bytes, path)
}

/// One line of JSON, with its newline: `version`, and then the fields of a struct.
///
/// # Errors
///
/// If the fields cannot be JSON, as a path that is not UTF-8 cannot. The error names `path`.
pub fn encode_versioned(
    path: &Path,
    version: u32,
    fields: &impl Serialize,
) -> Result<String, Error> {
    let json = serde_json::to_string(&Versioned { version, fields });
    Ok(json.map_err(|cause| Error::io("write", path, cause))? + "\n")
}
