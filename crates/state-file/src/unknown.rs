//! Serde hands a flattened field its numbers already cut to 64 bits, so exact values take a second
//! look at the text.

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::{RawValue, to_raw_value};

use crate::parse_json;

/// The fields of a JSON object that a struct does not know, for a `#[serde(flatten)]` member.
///
/// ```
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Counter {
///     count: u32,
///     #[serde(flatten)]
///     unknown: state_file::UnknownFields,
/// }
///
/// let text = r#"{"count":1,"theirs":{"z":[18446744073709551616],"a":1.10}}"#;
/// let mut counter: Counter = state_file::parse_json(text)?;
/// counter.unknown.restore(text);
/// assert_eq!(serde_json::to_string(&counter)?, text);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnknownFields(IndexMap<String, Json>);

/// A tree rather than one piece of text, so that it takes the indentation of whoever writes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
enum Json {
    Object(IndexMap<String, Json>),
    Array(Vec<Json>),
    Scalar(Verbatim),
}

#[derive(Clone, Debug, Serialize)]
struct Verbatim(Box<RawValue>);

impl UnknownFields {
    /// Gives the values every digit, and the order of keys, that they have in `object`: the JSON
    /// that the struct was parsed from.
    pub fn restore(&mut self, object: &str) {
        if self.0.is_empty() {
            return;
        }
        for (name, raw) in parse_json::<IndexMap<String, &RawValue>>(object).unwrap_or_default() {
            if let Some(value) = self.0.get_mut(&name) {
                *value = Json::of(raw);
            }
        }
    }
}

impl Json {
    fn of(raw: &RawValue) -> Self {
        let text = raw.get();
        let tree = match text.as_bytes() {
            [b'{', ..] => parse_json(text).ok().map(|fields: IndexMap<String, &RawValue>| {
                Self::Object(fields.into_iter().map(|(name, raw)| (name, Self::of(raw))).collect())
            }),
            [b'[', ..] => parse_json(text).ok().map(|items: Vec<&RawValue>| {
                Self::Array(items.into_iter().map(Self::of).collect())
            }),
            _ => None,
        };
        tree.unwrap_or_else(|| Self::Scalar(Verbatim(raw.to_owned())))
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        to_raw_value(&value).map(|raw| Self::of(&raw)).map_err(de::Error::custom)
    }
}

impl PartialEq for Verbatim {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}

impl Eq for Verbatim {}
