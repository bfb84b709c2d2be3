use std::fmt;

use indexmap::IndexMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use state_file::parse_json;

use crate::Error;

/// A JSON object that keeps its key order, and its numbers digit for digit.
///
/// It displays as one compact line.
///
/// ```
/// let mut payload = interband::Payload::parse(r#"{ "n": 12345678901234567890123, "a": 1.0 }"#)?;
/// payload.set("who", "me");
/// assert_eq!(payload.to_string(), r#"{"n":12345678901234567890123,"a":1.0,"who":"me"}"#);
/// # Ok::<(), interband::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Payload(IndexMap<String, Box<RawValue>>);

impl Payload {
    /// An object with no fields.
    pub fn new() -> Self {
        Self::default()
    }

    /// Parses a JSON object.
    ///
    /// # Errors
    ///
    /// If it is not JSON, or not an object.
    pub fn parse(json: &str) -> Result<Self, Error> {
        let mut fields: IndexMap<String, Box<RawValue>> = parse_json(json)?;
        fields.values_mut().for_each(compact);
        Ok(Self(fields))
    }

    /// Sets a field. One that exists keeps its place.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> &mut Self {
        self.set_raw(name, serde_json::value::to_raw_value(&value.into()).unwrap_or_default());
        self
    }

    /// Removes a field, if it is there. The others keep their order.
    pub fn remove(&mut self, name: &str) {
        self.0.shift_remove(name);
    }

    /// A field as compact JSON.
    pub fn json(&self, name: &str) -> Option<&str> {
        Some(self.0.get(name)?.get())
    }

    /// A field, if it is there and is a `T`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.json(name)?).ok()
    }

    /// A field, if it is there and is a string.
    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name)
    }

    pub(crate) fn set_raw(&mut self, name: &str, mut value: Box<RawValue>) {
        compact(&mut value);
        self.0.insert(name.to_owned(), value);
    }
}

impl fmt::Display for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// Drops the white space between tokens. Going through a `Value` would round long numbers.
fn compact(value: &mut Box<RawValue>) {
    if !value.get().starts_with(['{', '[']) {
        return;
    }
    let mut in_string = false;
    let mut escaped = false;
    let mut json = value.get().to_owned();
    json.retain(|c| {
        match c {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' => in_string = !in_string,
            _ => {}
        }
        in_string || !c.is_ascii_whitespace()
    });
    if json.len() < value.get().len()
        && let Ok(compacted) = RawValue::from_string(json)
    {
        *value = compacted;
    }
}
