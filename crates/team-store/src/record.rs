//! How every record gets to and from its file.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use state_file::{JsonError, Reader, Writer, parse_json};

use crate::Error;

pub(crate) const WRITER: Writer = Writer::synced();

/// Something stored, whose unknown fields are kept for whoever does know them.
pub(crate) trait Record: DeserializeOwned {
    /// Calls [`state_file::UnknownFields::restore`] throughout.
    fn restore(&mut self, json: &str);

    fn parse(json: &str) -> Result<Self, JsonError> {
        let mut record: Self = parse_json(json)?;
        record.restore(json);
        Ok(record)
    }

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
pub(crate) fn encode(
    what: &'static str,
    record: &impl Serialize,
    limit: usize,
) -> Result<Vec<u8>, Error> {
    let bytes = serde_json::to_vec_pretty(record)?;
    if bytes.len() > limit {
        return Err(Error::TooLarge { what, limit });
    }
    Ok(bytes)
}

/// Reads `null` as if the field were absent.
pub(crate) fn or_default<'de, D, T>(field: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(field).map(Option::unwrap_or_default)
}
