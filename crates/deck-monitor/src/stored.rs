//! The envelope of every file of ours: a format version, and room for fields we do not know.

use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use state_file::{Reader, Writer, parse_json};

use crate::Error;

const VERSION: u64 = 1;

pub(crate) const WRITER: Writer = Writer::synced().create_parents(0o777);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Stored<T> {
    version: u64,
    #[serde(flatten)]
    pub(crate) body: T,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl<T> Stored<T> {
    pub(crate) fn new(body: T) -> Self {
        Self { version: VERSION, body, unknown: Map::new() }
    }
}

impl<T: DeserializeOwned> Stored<T> {
    /// Reads the file at `path`. An absent one holds the default; a damaged one is an error.
    pub(crate) fn load(path: &Path) -> Result<Self, Error>
    where
        T: Default,
    {
        match Reader::bulk().text(path)? {
            Some(text) => Self::parse(&text, path),
            None => Ok(Self::new(T::default())),
        }
    }

    pub(crate) fn parse(text: &str, path: &Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        let damaged = |cause| state_file::Error::Json { path: path.to_owned(), cause };
        match parse_json(text).map_err(damaged)? {
            Header { version: ..=VERSION } => Ok(parse_json(text).map_err(damaged)?),
            Header { version } => Err(Error::Version { path: path.to_owned(), found: version }),
        }
    }
}

impl<T: Serialize> Stored<T> {
    pub(crate) fn save(&self, path: &Path) -> Result<(), Error> {
        Ok(WRITER.replace(path, (self.to_line(path)? + "\n").as_bytes())?)
    }

    pub(crate) fn to_line(&self, path: &Path) -> Result<String, Error> {
        let failed = |cause| state_file::Error::io("write", path, io::Error::other(cause));
        Ok(serde_json::to_string(self).map_err(failed)?)
    }
}
