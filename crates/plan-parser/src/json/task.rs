//! One task in JSON, with its parts.

use std::collections::{HashMap, HashSet};

use super::value::{Object, Value};
use crate::reading::{MAX_DEPTH, Reading};
use crate::references::{Certainty, Relation};
use crate::source::Source;
use crate::words::{self, is_among};
use crate::{Error, Place, Priority, State, Task};

/// The keys under which a plan, or a task with parts, has its list.
pub(super) const LISTS: &str = "userstories stories tasks phases steps todos items plan issues";

/// What the tasks of one list have in common.
#[derive(Default)]
pub(super) struct List {
    /// The key that it is under.
    pub(super) key: String,
    pub(super) context: Vec<usize>,
    parent: Option<usize>,
    depth: usize,
}

/// What the tasks have shown of how the plan is ordered.
#[derive(Default)]
pub(super) struct Found {
    pub(super) has_dependency: bool,
    /// It has a key for them, or is from a tracker that leaves that key out when it is empty.
    pub(super) has_place_for_dependencies: bool,
    pub(super) has_phases: bool,
    /// The priority numbers of a ralph loop's stories, by position.
    pub(super) story_ranks: HashMap<usize, f64>,
}

pub(super) struct TaskReader<'r, 'a> {
    source: &'r Source<'a>,
    reading: &'r mut Reading,
    pub(super) found: Found,
}

impl<'r, 'a> TaskReader<'r, 'a> {
    pub(super) fn new(source: &'r Source<'a>, reading: &'r mut Reading) -> Self {
        Self { source, reading, found: Found::default() }
    }

    pub(super) fn read_list(&mut self, items: &[Value<'a>], list: &List) -> Result<(), Error> {
        self.found.has_phases |= list.key == "phases";
        let id_of = |item: &Value<'a>| item.object()?.take("id taskid", Value::text);
        let siblings: HashSet<_> = items.iter().filter_map(id_of).collect();
        items.iter().try_for_each(|item| self.read_task(*item, list, &siblings))
    }

    fn read_task(
        &mut self,
        item: Value<'a>,
        list: &List,
        siblings: &HashSet<String>,
    ) -> Result<(), Error> {
        let place = self.source.place_of(item.raw());
        let mut task =
            Task { place: place.clone(), context: list.context.clone(), ..Task::default() };
        task.layout.parent = list.parent;
        task.layout.is_sequential = is_among(&list.key, "steps phases userstories stories");
        let Some(mut fields) = item.object() else {
            task.title =
                item.text().ok_or_else(|| place.unreadable("a task is an object or a text"))?;
            return self.reading.add_task(task).map(drop);
        };
        // An export of beads has other records among its issues.
        if item.raw().contains("\"_type\"")
            && fields.take("type", Value::text).is_some_and(|it| it != "issue")
        {
            return Ok(());
        }

        // The parts of task 3 call each other 1 and 2, and all others call them 3.1 and 3.2.
        let own_id = fields.take("id taskid", Value::text);
        let whole = list.parent.and_then(|parent| self.reading.tasks[parent].id.clone());
        let whole = whole
            .filter(|_| is_among(&list.key, "subtasks children steps") || siblings.contains("1"));
        let full_id = |id: String| match &whole {
            Some(whole) if id.parse::<u64>().is_ok() && siblings.contains(&id) => {
                format!("{whole}.{id}")
            }
            _ => id,
        };
        task.id = own_id.clone().map(full_id);
        task.layout.number =
            fields.take("step", |it| it.text().filter(|it| it.parse::<u64>().is_ok()));
        task.layout.is_sequential |=
            task.layout.number.is_some() || own_id.as_deref().and_then(words::series).is_some();

        let is_story = fields.has("passes") || list.key.ends_with("stories");
        let is_bead = fields.has("issuetype");
        let rank = fields.take("priority", |it| it.text()?.parse::<f64>().ok());
        task.priority = match rank.filter(|_| is_bead) {
            Some(..2.0) => Priority::High,
            Some(3.0..) => Priority::Low,
            _ => fields.take("priority", |it| words::priority(&it.text()?)).unwrap_or_default(),
        };
        let links = fields.take_all(|key, _| words::is_dependency_key(key) || key == "blocks");
        task.state = take_state(&mut fields, &links, &place)?;
        let parent = fields.take("parent parentid", Value::text);
        let parts = fields.take_all(|key, value| {
            is_among(key, "subtasks children tasks") && value.is_list()
                || is_among(key, LISTS) && value.is_list_of_objects()
        });
        (task.title, task.text) = title_and_text(fields);

        let position = self.reading.add_task(task)?;
        self.found.has_place_for_dependencies |= is_bead || !links.is_empty();
        self.found.story_ranks.extend(rank.filter(|_| is_story).map(|rank| (position, rank)));
        if list.parent.is_none() {
            self.reading.parents.extend(parent.map(|id| (position, id)));
        }
        for (key, value) in links {
            let relation = if key == "blocks" { Relation::Blocks } else { Relation::After };
            for link in
                value.list().unwrap_or(vec![value]).into_iter().filter(|it| it.raw() != "null")
            {
                let Some(name) = self.read_link(position, link)? else { continue };
                let names = if Some(&name) == own_id.as_ref() { name } else { full_id(name) };
                self.found.has_dependency = true;
                self.reading.add_statement(
                    position,
                    relation,
                    names,
                    Certainty::Certain,
                    &place,
                )?;
            }
        }
        for (key, value) in parts {
            if list.depth == MAX_DEPTH {
                return Err(place.unreadable("its parts nest too deeply"));
            }
            let list = List {
                key,
                context: list.context.clone(),
                parent: Some(position),
                depth: list.depth + 1,
            };
            self.read_list(&value.list().unwrap_or_default(), &list)?;
        }
        Ok(())
    }

    /// The task that a dependency names. Those of beads are objects, and only some types order work.
    fn read_link(&mut self, position: usize, link: Value<'a>) -> Result<Option<String>, Error> {
        if let Some(name) = link.text() {
            return Ok(Some(name));
        }
        let unclear =
            || self.source.place_of(link.raw()).unreadable("a dependency is an id or a title");
        let mut fields = link.object().ok_or_else(unclear)?;
        let id = fields.take("dependsonid id taskid", Value::text).ok_or_else(unclear)?;
        let kind = fields.take("dependencytype type", Value::text).map(|it| words::key(&it));
        let only_related = "related relatesto discoveredfrom repliesto duplicates supersedes tracks \
                            causedby validates authoredby assignedto approvedby";
        match kind.as_deref() {
            Some("parentchild") => self.reading.parents.push((position, id)),
            Some(kind) if is_among(kind, only_related) => {}
            _ => return Ok(Some(id)),
        }
        Ok(None)
    }
}

fn take_state(
    fields: &mut Object<'_>,
    links: &[(String, Value<'_>)],
    place: &Place,
) -> Result<State, Error> {
    let mut state = State::Open;
    for (key, value) in
        fields.take_all(|key, _| is_among(key, "status state passes done completed"))
    {
        let status = match value.raw() {
            "null" | "false" | "\"\"" => continue,
            "true" => "done".to_owned(),
            raw => value.text().unwrap_or_else(|| raw.to_owned()),
        };
        let is_date =
            key == "completed" && status.get(..4).is_some_and(|it| it.parse::<u16>().is_ok());
        let known = if is_date { Some(State::Done) } else { words::state(&status) };
        let known = known.ok_or_else(|| place.unreadable(words::unknown_status(&status)))?;
        // What is blocked by no task waits for something that the plan does not show.
        let names_a_task = || links.iter().any(|(_, it)| it.list().is_none_or(|it| !it.is_empty()));
        if known != State::Open {
            state = known;
        } else if words::key(&status) == "blocked" && !names_a_task() {
            state = State::Deferred;
        }
    }
    Ok(state)
}

/// Without a title, the first line of the description is the title.
fn title_and_text(mut fields: Object<'_>) -> (String, String) {
    let filled = |value: Value<'_>| value.text().filter(|text| !text.trim().is_empty());
    let title = fields.take("title subject name task content step", filled);
    let description = fields.take("description details desc body prompt instructions", filled);
    let mut paragraphs: Vec<_> = title.into_iter().chain(description).collect();
    if paragraphs.is_empty() {
        return Default::default();
    }
    paragraphs.push(fields.into_prose());
    let all = paragraphs.join("\n\n");
    let (title, text) = all.trim_start().split_once('\n').unwrap_or_default();
    (title.trim().to_owned(), text.trim_matches('\n').to_owned())
}
