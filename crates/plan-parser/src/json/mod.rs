//! Plans in JSON: a list, one object a line, or an object that has a list.

mod task;
mod value;

use serde_json::value::RawValue;

use self::task::{LISTS, List, TaskReader};
use self::value::{Object, Value};
use crate::reading::Reading;
use crate::source::Source;
use crate::words::is_among;
use crate::{Error, Rule, stages};

/// Markdown may begin with a bracket too, as in `[ ] Build it` or `[a link](to.md)`.
pub(crate) fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    let begins_list = |rest: &str| rest.trim_start().starts_with(['{', '"']) || rest.trim() == "]";
    text.starts_with('{') || text.strip_prefix('[').is_some_and(begins_list)
}

pub(crate) fn read(source: &Source<'_>, reading: &mut Reading) -> Result<(), Error> {
    let mut list = List::default();
    let items = match values(source)?.as_slice() {
        [only] => match only.object() {
            Some(object) => find_list(source, reading, object, &mut list)?.unwrap_or(vec![*only]),
            None => only.list().unwrap_or_default(),
        },
        lines => lines.to_vec(),
    };
    let mut reader = TaskReader::new(source, reading);
    reader.read_list(&items, &list)?;
    let TaskReader { found, .. } = reader;

    stages::by_layout(&mut reading.tasks);
    // A ralph loop takes its stories one at a time, so an empty `dependsOn` allows nothing.
    let has_stories = !found.story_ranks.is_empty();
    let has_graph = found.has_dependency || (found.has_place_for_dependencies && !has_stories);
    reading.rule = Some(match (has_graph && !found.has_phases, has_stories) {
        (true, _) => Rule::Graph,
        (false, true) => Rule::Priority,
        (false, false) => Rule::Written,
    });
    if reading.rule == Some(Rule::Priority) {
        let mut turns: Vec<_> = (0..reading.tasks.len()).collect();
        let rank = |at: &usize| found.story_ranks.get(at).copied().unwrap_or(f64::INFINITY);
        turns.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        for (stage, at) in turns.into_iter().enumerate() {
            reading.tasks[at].layout.stage = stage;
        }
    }
    Ok(())
}

/// Reads a file that is one task.
pub(crate) fn read_one(source: &Source<'_>, reading: &mut Reading) -> Result<(), Error> {
    TaskReader::new(source, reading).read_list(&values(source)?, &List::default())
}

/// The ids in each wave of Kiro's `{"waves": [{"tasks": ["1.1"]}]}`.
pub(crate) fn waves(text: &str) -> Option<Vec<Vec<String>>> {
    let id = |task: Value<'_>| task.text().or_else(|| task.object()?.take("id", Value::text));
    let ids = |wave: Value<'_>| {
        let tasks = wave.list().or_else(|| wave.object()?.take("tasks taskids", Value::list))?;
        tasks.into_iter().map(id).collect()
    };
    let graph = Value(serde_json::from_str(text).ok()?);
    graph.object()?.take("waves", Value::list)?.into_iter().map(ids).collect()
}

fn values<'a>(source: &Source<'a>) -> Result<Vec<Value<'a>>, Error> {
    let stream = serde_json::Deserializer::from_str(source.text).into_iter::<&RawValue>();
    let invalid = |error: serde_json::Error| {
        source.line(error.line()).unreadable(format!("invalid JSON: {error}"))
    };
    stream.map(|value| value.map(Value).map_err(invalid)).collect()
}

/// Takes the list of tasks out of a plan, and makes the rest its introduction. Returns `None` if the
/// object is one task.
fn find_list<'a>(
    source: &Source<'a>,
    reading: &mut Reading,
    mut plan: Object<'a>,
    list: &mut List,
) -> Result<Option<Vec<Value<'a>>>, Error> {
    let is_task =
        plan.has("id") && plan.has("title subject") && !plan.has("tasks userstories phases");
    if is_task || plan.has("subtasks children") {
        return Ok(None);
    }
    // task-master keeps a list under each of its tags.
    let is_tag = |_: &str, value: Value<'_>| value.object().is_some_and(|it| it.has(LISTS));
    let mut tags = if plan.has("tasks userstories") { Vec::new() } else { plan.take_all(is_tag) };
    tags.retain(|(_, tag)| {
        tag.object().and_then(|mut it| it.take(LISTS, Value::list)).is_some_and(|it| !it.is_empty())
    });
    tags.sort_by_key(|(name, _)| name != "master");
    if let [(name, tag), others @ ..] = tags.as_slice() {
        for (other, value) in others {
            let place = source.place_of(value.raw());
            if name != "master" {
                return Err(place.unreadable(
                    "there are several lists, and none is \"master\": import one of them",
                ));
            }
            reading.warnings.push((place, format!("the tasks under \"{other}\" are left out")));
        }
        list.context.extend(reading.add_passage(&plan.into_prose()));
        let Some(inner) = tag.object() else { return Ok(None) };
        plan = inner;
    }

    let mut lists = plan.take_all(|key, value| is_among(key, LISTS) && value.is_list_of_objects());
    if lists.is_empty() {
        lists = plan.take_all(|key, value| is_among(key, LISTS) && value.is_list());
    }
    if lists.is_empty() {
        lists = plan.take_all(|_, value| value.is_list_of_objects());
    }
    // Beside a list of tasks, a list of phases only describes them.
    let phases = lists.iter().position(|(key, _)| key == "phases").filter(|_| lists.len() > 1);
    let phases = phases.map(|index| lists.remove(index));
    list.context
        .extend(phases.and_then(|(_, it)| reading.add_passage(&format!("phases: {}", it.raw()))));
    let (key, items) = match lists.as_slice() {
        [] => return Ok(None),
        [only] => only,
        [(first, _), (second, value), ..] => {
            let problem =
                format!("the tasks may be under \"{first}\" or under \"{second}\": keep one list");
            return Err(source.place_of(value.raw()).unreadable(problem));
        }
    };
    if let Some(graph) = plan.take("dependencies", |it| it.object().map(|_| it)) {
        let is_graph = graph
            .object()
            .is_some_and(|mut it| !it.take_all(|_, value| value.is_list()).is_empty());
        if is_graph {
            let problem = "dependencies are read only on the task that waits, as its \"after\"";
            return Err(source.place_of(graph.raw()).unreadable(problem));
        }
        list.context.extend(reading.add_passage(&format!("dependencies: {}", graph.raw())));
    }
    list.key.clone_from(key);
    list.context.extend(reading.add_passage(&plan.into_prose()));
    Ok(items.list())
}
