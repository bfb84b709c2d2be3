//! A plan as JSON: a list of objects, an object that holds the list under `tasks`, or one object a
//! line.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use state_file::{MAX_RECORD_BYTES, parse_json, replace_lone_surrogates};

use super::{Item, limit_dependencies, priority, push, unreadable};
use crate::Error;

const TITLE_KEYS: [&str; 5] = ["title", "subject", "name", "task", "content"];
const AFTER_KEYS: [&str; 9] = [
    "after",
    "dependencies",
    "depends_on",
    "dependsOn",
    "depends",
    "blockedBy",
    "blocked_by",
    "deps",
    "needs",
];

/// Whether `text` starts as JSON does. `[ ] Build it` and `[a link](…)` do not.
pub(super) fn is_json(text: &str) -> bool {
    match text.trim_start().strip_prefix('[').map(str::trim_start) {
        Some(rest) => rest.starts_with(['{', '"']) || rest.trim_end() == "]",
        None => text.trim_start().starts_with('{'),
    }
}

pub(super) fn parse(text: &str, name: &str, first_line: usize) -> Result<Vec<Item>, Error> {
    #[derive(Deserialize)]
    struct Wrapper<'a> {
        #[serde(borrow)]
        tasks: Vec<&'a RawValue>,
    }
    let text = replace_lone_surrogates(text);
    let (mut items, mut dependencies) = (Vec::new(), 0);
    let (mut line, mut counted_to) = (first_line, 0);
    for value in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
        let value = value.map_err(|cause| {
            let line = first_line + cause.line().saturating_sub(1);
            unreadable(&format!("{name}:{line}"), format_args!("invalid JSON: {cause}"))
        })?;
        let entries = serde_json::from_str::<Vec<&RawValue>>(value.get())
            .or_else(|_| serde_json::from_str(value.get()).map(|it: Wrapper<'_>| it.tasks))
            .unwrap_or_else(|_| vec![value]);
        for entry in entries {
            // Each entry is a slice of the text, and they come in order.
            let offset = entry.get().as_ptr().addr() - text.as_ptr().addr();
            line += text[counted_to..offset].matches('\n').count();
            counted_to = offset;
            let place = format!("{name}:{line}");
            if entry.get().len() > MAX_RECORD_BYTES {
                return Err(unreadable(&place, "a task may have at most 1 MiB"));
            }
            let entry = parse_json(entry.get()).map_err(|cause| unreadable(&place, cause))?;
            let item = item(&entry, &place)?;
            dependencies += item.after.len();
            limit_dependencies(dependencies, &place)?;
            push(&mut items, item)?;
        }
    }
    Ok(items)
}

pub(super) fn item(entry: &Value, place: &str) -> Result<Item, Error> {
    let at_place = |cause: Error| unreadable(place, cause);
    let first_text = |keys: &[&str]| keys.iter().find_map(|key| entry[key].as_str());
    let title = entry.as_str().or(first_text(&TITLE_KEYS)).filter(|title| !title.trim().is_empty());
    let title = title.ok_or_else(|| unreadable(place, "a task needs a \"title\""))?;

    let mut after = Vec::new();
    for key in AFTER_KEYS {
        after.extend(ids(entry, key, place)?.into_iter().map(|id| (id, place.to_owned())));
    }
    let id = match ids(entry, "id", place)?.as_slice() {
        [] => None,
        [id] => Some(id.parse().map_err(at_place)?),
        _ => return Err(unreadable(place, "a task has only one \"id\"")),
    };
    let priority = match &entry["priority"] {
        Value::Null => Ok(Default::default()),
        Value::String(word) => priority(word),
        other => priority(&other.to_string()),
    };
    let status = first_text(&["status"]).unwrap_or_default().to_lowercase();
    Ok(Item {
        place: place.to_owned(),
        id,
        title: title.to_owned(),
        description: first_text(&["description", "details"]).map(str::to_owned),
        priority: priority.map_err(at_place)?,
        is_done: matches!(status.as_str(), "completed" | "done") || entry["done"] == true,
        after,
        ..Item::default()
    })
}

/// The ids under `key`, which may be texts or numbers, in a list or alone.
pub(super) fn ids(entry: &Value, key: &str, place: &str) -> Result<Vec<String>, Error> {
    let values = match &entry[key] {
        Value::Null => &[],
        Value::Array(values) => values.as_slice(),
        Value::String(id) if id.is_empty() => &[],
        value => std::slice::from_ref(value),
    };
    let id = |value: &Value| match value {
        Value::String(id) => Ok(id.clone()),
        Value::Number(id) => Ok(id.to_string()),
        _ => Err(unreadable(place, format_args!("an id in \"{key}\" must be a text or a number"))),
    };
    values.iter().map(id).collect()
}
