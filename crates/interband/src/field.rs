use std::str::FromStr;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::value::RawValue;
use state_file::{parse_json, shorten};

use crate::contract::Contract;
use crate::{Error, Payload};

/// One field as it is typed on a command line: `NAME=TEXT` or `NAME:=JSON`.
#[derive(Clone, Debug)]
pub struct Field {
    name: String,
    value: Value,
}

#[derive(Clone, Debug)]
enum Value {
    Text(String),
    Json(Box<RawValue>),
}

impl FromStr for Field {
    type Err = Error;

    fn from_str(assignment: &str) -> Result<Self, Error> {
        let (name, value) = (assignment.split_once('='))
            .filter(|(name, _)| !matches!(*name, "" | ":"))
            .ok_or_else(|| Error::Assignment(shorten(assignment, 60).into_owned()))?;
        Ok(match name.strip_suffix(':') {
            Some(name) => Self { name: name.to_owned(), value: Value::Json(parse_json(value)?) },
            None => Self { name: name.to_owned(), value: Value::Text(value.to_owned()) },
        })
    }
}

impl Payload {
    /// The payload of a message of this namespace and type. Where that type has a contract, text
    /// given for one of its numbers is taken as a number, and an absent `ts` is `now`.
    ///
    /// ```
    /// use std::time::UNIX_EPOCH;
    ///
    /// let fields = ["level=red".parse()?, "pressure=0.9".parse()?, "note=7".parse()?];
    /// let payload = interband::Payload::for_type("intercheck", "context_pressure", fields, UNIX_EPOCH);
    /// assert_eq!(payload.to_string(), r#"{"level":"red","pressure":0.9,"note":"7","ts":0}"#);
    /// # Ok::<(), interband::Error>(())
    /// ```
    pub fn for_type(
        namespace: &str,
        kind: &str,
        fields: impl IntoIterator<Item = Field>,
        now: SystemTime,
    ) -> Self {
        let Some(contract) = Contract::of_type(namespace, kind) else {
            return fields.into_iter().collect();
        };
        let as_contract_wants = |mut field: Field| {
            if let Value::Text(text) = &field.value
                && contract.wants_number(&field.name)
                && let Ok(number) = parse_json::<Box<RawValue>>(text)
                && number.get().parse::<f64>().is_ok()
            {
                field.value = Value::Json(number);
            }
            field
        };
        let mut payload: Self = fields.into_iter().map(as_contract_wants).collect();
        if contract.has("ts") && payload.json("ts").is_none() {
            if contract.wants_number("ts") {
                payload.set("ts", now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs());
            } else {
                payload.set("ts", crate::envelope::timestamp(now));
            }
        }
        payload
    }
}

impl Extend<Field> for Payload {
    fn extend<I: IntoIterator<Item = Field>>(&mut self, fields: I) {
        for Field { name, value } in fields {
            match value {
                Value::Text(text) => _ = self.set(&name, text),
                Value::Json(json) => self.set_raw(&name, json),
            }
        }
    }
}

impl FromIterator<Field> for Payload {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        let mut payload = Self::new();
        payload.extend(fields);
        payload
    }
}
