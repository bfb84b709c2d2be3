//! JSON that is taken apart only as far as it is asked about, so that each part knows its line.

use indexmap::IndexMap;
use serde_json::value::RawValue;

use crate::words::{is_among, key};

#[derive(Clone, Copy)]
pub(super) struct Value<'a>(pub(super) &'a RawValue);

/// The fields of an object that have not been taken yet.
pub(super) struct Object<'a> {
    fields: Vec<Field<'a>>,
}

struct Field<'a> {
    name: String,
    key: String,
    value: Value<'a>,
}

impl<'a> Value<'a> {
    pub(super) fn raw(self) -> &'a str {
        self.0.get()
    }

    pub(super) fn object(self) -> Option<Object<'a>> {
        let fields: IndexMap<String, &RawValue> = serde_json::from_str(self.raw()).ok()?;
        let field =
            |(name, value): (String, _)| Field { key: key(&name), name, value: Value(value) };
        Some(Object { fields: fields.into_iter().map(field).collect() })
    }

    pub(super) fn list(self) -> Option<Vec<Self>> {
        let items: Vec<&RawValue> = serde_json::from_str(self.raw()).ok()?;
        Some(items.into_iter().map(Self).collect())
    }

    /// A text or a number, as text.
    pub(super) fn text(self) -> Option<String> {
        let is_number = self.raw().starts_with(|c: char| c.is_ascii_digit());
        if is_number { Some(self.raw().to_owned()) } else { serde_json::from_str(self.raw()).ok() }
    }

    pub(super) fn is_list(self) -> bool {
        self.raw().starts_with('[')
    }

    pub(super) fn is_list_of_objects(self) -> bool {
        self.raw().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'))
    }

    /// As a worker should read it.
    fn prose(self) -> String {
        let as_written = |value: Self| value.text().unwrap_or_else(|| value.raw().to_owned());
        match self.list() {
            Some(items) => {
                items.into_iter().map(|item| format!("\n- {}", as_written(item))).collect()
            }
            None if ["null", "{}"].contains(&self.raw()) => String::new(),
            None => as_written(self),
        }
    }
}

impl<'a> Object<'a> {
    pub(super) fn has(&self, keys: &str) -> bool {
        self.fields.iter().any(|field| is_among(&field.key, keys))
    }

    /// Takes the field with the first of `keys` whose value `read` accepts.
    pub(super) fn take<T>(
        &mut self,
        keys: &str,
        read: impl Fn(Value<'a>) -> Option<T>,
    ) -> Option<T> {
        let (index, found) = keys.split(' ').find_map(|key| {
            let index = self.fields.iter().position(|field| field.key == key)?;
            Some((index, read(self.fields[index].value)?))
        })?;
        self.fields.remove(index);
        Some(found)
    }

    /// Takes all the fields that `is_wanted` picks, each with its key.
    pub(super) fn take_all(
        &mut self,
        is_wanted: impl Fn(&str, Value<'a>) -> bool,
    ) -> Vec<(String, Value<'a>)> {
        let taken = self.fields.extract_if(.., |field| is_wanted(&field.key, field.value));
        taken.map(|field| (field.key, field.value)).collect()
    }

    /// All the fields that are left, each under its name.
    pub(super) fn into_prose(self) -> String {
        let bookkeeping = "createdat updatedat closedat createdby createddate updateddate contenthash \
                           activeform sourcerepo dependencycount dependentcount commentcount";
        let mut paragraphs = Vec::new();
        for Field { name, key, value } in self.fields {
            let prose = value.prose();
            if !prose.trim().is_empty() && !is_among(&key, bookkeeping) {
                let space = if prose.starts_with('\n') { "" } else { " " };
                paragraphs.push(format!("{name}:{space}{prose}"));
            }
        }
        paragraphs.join("\n\n")
    }
}
