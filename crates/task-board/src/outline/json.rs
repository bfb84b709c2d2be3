//! A plan as JSON: a list of objects, an object that holds the list under a key such as `tasks`, or
//! one object a line.

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;
use state_file::{MAX_RECORD_BYTES, parse_json, replace_lone_surrogates};

use super::mentions::{Passage, speaks_of_order};
use super::words::{Key, plain, priority};
use super::{Item, Outline, limit_dependencies, unreadable};
use crate::Error;

const TITLE_KEYS: [&str; 5] = ["title", "subject", "name", "task", "content"];
const DESCRIPTION_KEYS: [&str; 7] =
    ["description", "details", "desc", "body", "prompt", "instructions", "content"];

/// Statuses of a task that nobody is to do.
const DROPPED: [&str; 5] = ["cancelled", "canceled", "deleted", "skipped", "wontfix"];

/// Keys that hold the tasks of a plan, or the parts of a task.
const LIST_KEYS: [&str; 8] =
    ["tasks", "plan", "steps", "todos", "items", "phases", "subtasks", "children"];

struct Parser<'a> {
    text: &'a str,
    name: &'a str,
    first_line: usize,
    /// The offset of each line break.
    breaks: Vec<usize>,
    outline: Outline,
    dependencies: usize,
}

/// Whether `text` starts as JSON does. `[ ] Build it` and `[a link](…)` do not.
pub(super) fn is_json(text: &str) -> bool {
    match text.trim_start().strip_prefix('[').map(str::trim_start) {
        Some(rest) => rest.starts_with(['{', '"']) || rest.trim_end() == "]",
        None => text.trim_start().starts_with('{'),
    }
}

/// Whether JSON in a code block is more likely a plan than an example of data.
pub(super) fn seems_a_plan(text: &str) -> bool {
    let is_list = text.trim_start().starts_with('[');
    text.split("\":").filter_map(|before| before.rsplit_once('"')).any(|(_, key)| {
        matches!(key, "title" | "subject" | "task" | "tasks" | "steps" | "todos")
            || is_list && Key::of(key).is_some_and(Key::is_dependency)
    })
}

pub(super) fn parse(text: &str, name: &str, first_line: usize) -> Result<Outline, Error> {
    let text = &*replace_lone_surrogates(text);
    let breaks = text.match_indices('\n').map(|(at, _)| at).collect();
    let outline = Outline::empty();
    let mut parser = Parser { text, name, first_line, breaks, outline, dependencies: 0 };
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(|cause| {
            let line = first_line + cause.line().saturating_sub(1);
            unreadable(&format!("{name}:{line}"), format_args!("invalid JSON: {cause}"))
        })?;
        let is_alone = value.get().len() == text.trim().len();
        let entries = tasks_in(value, is_alone);
        if is_alone {
            let is_one_task = entries.first().is_some_and(|it| it.get().len() == value.get().len());
            parser.warn_of_outer_keys(value, is_one_task);
        }
        for entry in entries {
            parser.read(entry, None)?;
        }
    }
    Ok(parser.outline)
}

/// The tasks that an outermost value stands for. An object with a list is the plan itself, whatever
/// its name, unless it has dependencies or `subtasks`, or is one of several.
fn tasks_in(value: &RawValue, is_alone: bool) -> Vec<&RawValue> {
    if let Ok(entries) = serde_json::from_str(value.get()) {
        return entries;
    }
    let fields = fields(value);
    let has_title = TITLE_KEYS.iter().any(|key| fields.contains_key(*key));
    let is_of_task =
        |key: &String| plain(key) == "subtasks" || Key::of(key).is_some_and(Key::is_dependency);
    let is_plan = is_alone && (fields.contains_key("tasks") || !fields.keys().any(is_of_task));
    let is_task = has_title && !is_plan;
    let entries: Vec<_> = lists(&fields).flat_map(|(_, entries)| entries).collect();
    let is_empty_plan = entries.is_empty() && fields.contains_key("tasks");
    if is_task || entries.is_empty() && !is_empty_plan { vec![value] } else { entries }
}

fn fields(value: &RawValue) -> IndexMap<String, &RawValue> {
    serde_json::from_str(value.get()).unwrap_or_default()
}

fn lists<'a>(
    fields: &IndexMap<String, &'a RawValue>,
) -> impl Iterator<Item = (String, Vec<&'a RawValue>)> {
    let named = fields.iter().map(|(key, value)| (plain(key), *value));
    let named = named.filter(|(key, _)| LIST_KEYS.contains(&key.as_str()));
    named.filter_map(|(key, value)| Some((key, serde_json::from_str(value.get()).ok()?)))
}

impl Parser<'_> {
    /// Adds a task and its parts. Parsing `raw` fails if it is nested too deep for this recursion.
    fn read(&mut self, raw: &RawValue, parent: Option<usize>) -> Result<usize, Error> {
        let place = self.place_of(raw);
        if raw.get().len() > MAX_RECORD_BYTES {
            return Err(unreadable(&place, "a task may have at most 1 MiB"));
        }
        let entry = parse_json(raw.get()).map_err(|cause| unreadable(&place, cause))?;
        let item = Item { parent, ..item(&entry, &place)? };
        self.dependencies += item.dependency_count();
        limit_dependencies(self.dependencies, &place)?;
        let at = self.outline.push(item)?;
        self.note_unread_keys(&entry, at, &place);

        for (key, entries) in lists(&fields(raw)) {
            let mut parts = Vec::new();
            for entry in entries {
                match serde_json::from_str::<String>(entry.get()) {
                    // Steps that are only sentences say how to do the task.
                    Ok(step) if key == "steps" => {
                        let description = &mut self.outline.items[at].description;
                        let start = if description.is_some() { "\n- " } else { "- " };
                        description.get_or_insert_default().extend([start, &step]);
                    }
                    _ => parts.push(self.read(entry, Some(at))?),
                }
            }
            if key == "subtasks" {
                self.qualify_ids(at, &parts).map_err(|cause| unreadable(&place, cause))?;
            }
        }
        Ok(at)
    }

    /// `raw` is a slice of the text.
    fn place_of(&self, raw: &RawValue) -> String {
        let offset = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
        format!(
            "{}:{}",
            self.name,
            self.first_line + self.breaks.partition_point(|at| *at < offset)
        )
    }

    /// Warns of other lists of objects in the object that is the whole plan, and of dependencies
    /// that it has beside its tasks.
    fn warn_of_outer_keys(&mut self, plan: &RawValue, is_one_task: bool) {
        for (key, value) in fields(plan) {
            let list = value.get().strip_prefix('[').map(str::trim_start);
            let has_objects = list.is_some_and(|it| it.starts_with('{'));
            let is_read = list.is_some() && LIST_KEYS.contains(&plain(&key).as_str());
            let is_order = !is_one_task && speaks_of_order(&key) && value.get().contains('"');
            if has_objects && !is_read || is_order {
                self.outline.warn(&self.place_of(value), not_read(&key));
            }
        }
    }

    /// Subtasks that are numbered from 1 name each other by those numbers. They become `3.1`, `3.2`.
    fn qualify_ids(&mut self, whole: usize, parts: &[usize]) -> Result<(), Error> {
        let items = &mut self.outline.items;
        let is_numbered = parts.iter().zip(1_usize..).all(|(&at, number)| {
            items[at].id.as_ref().is_some_and(|id| id.as_str() == number.to_string())
        });
        let Some(whole) = items[whole].id.clone().filter(|_| is_numbered) else { return Ok(()) };
        for (&at, number) in parts.iter().zip(1_usize..) {
            let Item { id, after, blocks, .. } = &mut items[at];
            *id = Some(format!("{whole}.{number}").parse()?);
            for (name, _) in after.iter_mut().chain(blocks) {
                if name
                    .parse()
                    .is_ok_and(|other| other != number && (1..=parts.len()).contains(&other))
                {
                    *name = format!("{whole}.{name}");
                }
            }
        }
        Ok(())
    }

    /// Keeps what other keys say of order, and warns of those that seem to hold tasks.
    fn note_unread_keys(&mut self, entry: &Value, owner: usize, place: &str) {
        for (key, value) in entry.as_object().into_iter().flatten() {
            if Key::of(key).is_some()
                || value.is_array() && LIST_KEYS.contains(&plain(key).as_str())
            {
                continue;
            }
            let text = value
                .as_str()
                .map_or_else(|| format!("{key}: {value}"), |it| format!("{key}: {it}"));
            if !value.is_string() && seems_a_plan(&value.to_string()) {
                self.outline.warn(place, not_read(key));
            } else if speaks_of_order(&text) {
                let place = place.to_owned();
                self.outline.passages.push(Passage { place, owner: Some(owner), text });
            }
        }
    }
}

fn not_read(key: &str) -> String {
    format!("what \"{}\" holds is not read as tasks or dependencies", state_file::shorten(key, 60))
}

pub(super) fn item(entry: &Value, place: &str) -> Result<Item, Error> {
    let at_place = |cause: Error| unreadable(place, cause);
    let first_text = |keys: &[&str]| keys.iter().find_map(|key| entry[key].as_str());
    let descriptions = DESCRIPTION_KEYS.map(|key| text_of(&entry[key]));
    let description = descriptions.iter().flatten().next();
    let title = entry.as_str().or(first_text(&TITLE_KEYS));
    let title = title.or(description.and_then(|text| text.lines().next()));
    let title = title.filter(|title| !title.trim().is_empty());
    let title = title.ok_or_else(|| unreadable(place, "a task needs a \"title\""))?;

    let (mut id, mut after, mut blocks) = (None, Vec::new(), Vec::new());
    let mut urgency = Default::default();
    for (key, value) in entry.as_object().into_iter().flatten().filter(|(_, it)| !it.is_null()) {
        let named =
            || Ok::<_, Error>(ids(entry, key, place)?.into_iter().map(|id| (id, place.to_owned())));
        let is_id = plain(key) == "taskid" && entry["id"].is_null();
        match Key::of(key).or(is_id.then_some(Key::Id)) {
            Some(Key::After) => after.extend(named()?),
            Some(Key::Blocks) => blocks.extend(named()?),
            Some(Key::Id) => match ids(entry, key, place)?.as_slice() {
                [] => {}
                [only] => id = Some(only.parse().map_err(Error::Store).map_err(at_place)?),
                _ => return Err(unreadable(place, "a task has only one \"id\"")),
            },
            Some(Key::Priority) => {
                let word = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                urgency = priority(&word).map_err(at_place)?;
            }
            None => {}
        }
    }
    let status = first_text(&["status"]).unwrap_or_default().to_lowercase();
    let criteria = ["acceptance_criteria", "acceptanceCriteria"].iter();
    let criteria = criteria.filter_map(|key| text_of(&entry[key]));
    let paragraphs = descriptions.iter().flatten().filter(|text| *text != title).cloned();
    let paragraphs: Vec<_> =
        paragraphs.chain(criteria.map(|it| format!("Acceptance criteria:\n{it}"))).collect();
    Ok(Item {
        place: place.to_owned(),
        id,
        number: entry["step"].as_u64().map(|number| number.to_string()),
        title: title.to_owned(),
        description: Some(paragraphs.join("\n\n")).filter(|text| !text.is_empty()),
        is_dropped: DROPPED.contains(&status.as_str()),
        priority: urgency,
        is_done: matches!(status.as_str(), "completed" | "complete" | "done")
            || ["done", "completed"].iter().any(|key| entry[key] == true),
        after,
        blocks,
        ..Item::default()
    })
}

/// A text, or a list of texts as bullets.
fn text_of(value: &Value) -> Option<String> {
    let Some(list) = value.as_array() else { return value.as_str().map(str::to_owned) };
    let bullets = list.iter().map(|entry| Some(format!("- {}", entry.as_str()?)));
    Some(bullets.collect::<Option<Vec<_>>>()?.join("\n")).filter(|text| !text.is_empty())
}

/// The ids under `key`, which may be texts or numbers, in a list or alone.
fn ids(entry: &Value, key: &str, place: &str) -> Result<Vec<String>, Error> {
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
