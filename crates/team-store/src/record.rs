//! How every record gets to and from its file.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use state_file::{JsonError, MAX_BULK_BYTES, Reader, parse_json, replace_lone_surrogates};

use crate::locking::FolderLock;
pub use crate::locking::WRITER;
use crate::{Damage, Error};

/// The version of the files that only we keep: questions, results, holds and the like.
const VERSION: u32 = 1;

/// Something stored, whose unknown fields are kept for whoever does know them.
pub trait Record: DeserializeOwned {
    /// Calls [`state_file::UnknownFields::restore`] throughout.
    fn restore(&mut self, json: &str);

    /// Reads it from JSON.
    fn parse(json: &str) -> Result<Self, JsonError> {
        let json = replace_lone_surrogates(json);
        let mut record: Self = parse_json(&json)?;
        record.restore(&json);
        Ok(record)
    }

    /// Reads it from a file, which may be absent and may not be a link.
    fn read(reader: Reader, path: &Path) -> Result<Option<Self>, state_file::Error> {
        let damaged = |cause| state_file::Error::Json { path: path.to_owned(), cause };
        reader
            .refuse_links()
            .text(path)?
            .map(|json| Self::parse(&json).map_err(damaged))
            .transpose()
    }
}

/// The record as it is stored, unless that is more than a reader would take.
pub fn encode(what: &'static str, record: &impl Serialize, limit: usize) -> Result<Vec<u8>, Error> {
    within_limit(what, serde_json::to_vec_pretty(record)?, limit)
}

/// Reads a file that only we keep. One of a newer version is refused, so read before replacing.
pub fn read_versioned<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Damage> {
    let read = Reader::bulk().refuse_links().versioned(path, VERSION);
    read.map_err(|error| Damage::of_reading(path, &error))
}

/// The bytes that [`read_versioned`] takes.
pub fn encode_versioned(what: &'static str, record: &impl Serialize) -> Result<Vec<u8>, Error> {
    let bytes = state_file::encode_versioned(what.as_ref(), VERSION, record)?.into_bytes();
    within_limit(what, bytes, MAX_BULK_BYTES)
}

/// Replaces a file that only we keep, making its folder if need be.
pub fn write_versioned(
    lock: &FolderLock,
    what: &'static str,
    path: &Path,
    record: &impl Serialize,
) -> Result<(), Error> {
    let bytes = encode_versioned(what, record)?;
    Ok(lock.writer().replace(path, &bytes)?)
}

fn within_limit(what: &'static str, bytes: Vec<u8>, limit: usize) -> Result<Vec<u8>, Error> {
    if bytes.len() > limit {
        return Err(Error::TooLarge { what, limit });
    }
    Ok(bytes)
}

/// Reads `null` as if the field were absent.
pub fn or_default<'de, D, T>(field: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(field).map(Option::unwrap_or_default)
}

/// Writes a path as text even if it is not UTF-8.
pub fn lossy_path<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&path.display())
}
