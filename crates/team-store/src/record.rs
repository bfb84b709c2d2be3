//! How every record gets to and from its file.

use std::path::Path;

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use state_file::{Reader, Writer};

use crate::{Damage, Error};

pub(crate) const WRITER: Writer = Writer::synced();

/// The fields of a record that this crate does not know, kept for whoever does.
pub(crate) type Unknown = IndexMap<String, serde_json::Value>;

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Damage> {
    Reader::record().refuse_links().json(path).map_err(|error| Damage::of(path, error))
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
