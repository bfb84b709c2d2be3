//! A task file of Backlog.md: front matter that says which task it is, and then its text.

use std::collections::HashSet;

use crate::reading::Reading;
use crate::references::{Certainty, Relation};
use crate::source::Source;
use crate::{Error, Rule, Task, words};

/// Other Markdown has front matter too, but not with all of these.
pub(crate) fn is_task(text: &str) -> bool {
    let has = |front, key| !values(front, key).is_empty();
    split(text)
        .is_some_and(|(front, _)| ["id", "title", "status"].iter().all(|key| has(front, key)))
}

/// The id in a task's file, in small letters.
pub(crate) fn id_of(text: &str) -> Option<String> {
    split(text).map(|(front, _)| unquote(&values(front, "id").join(" ")).to_lowercase())
}

/// `ids` has the [`id_of`] each file in its folder.
pub(crate) fn read(
    source: &Source<'_>,
    ids: &HashSet<String>,
    reading: &mut Reading,
) -> Result<(), Error> {
    let place = source.line(1);
    let Some((front, body)) = split(source.text).filter(|_| is_task(source.text)) else {
        return Err(place.unreadable(
            "a task's file begins with front matter that has its id, title and status",
        ));
    };
    let text_of = |key| unquote(&values(front, key).join(" "));
    let status = text_of("status");
    let state =
        words::state(&status).ok_or_else(|| place.unreadable(words::unknown_status(&status)))?;
    let mut text = body.trim().to_owned();
    for key in ["references", "documentation"] {
        let list = list(front, key);
        if !list.is_empty() {
            text += &format!("\n\n{key}:\n- {}", list.join("\n- "));
        }
    }
    let task = reading.add_task(Task {
        place: place.clone(),
        id: Some(text_of("id")),
        title: text_of("title"),
        text,
        priority: words::priority(&text_of("priority")).unwrap_or_default(),
        state,
        ..Task::default()
    })?;
    // A backlog that has changed its prefix, as to `BACK-7`, goes on calling that task `task-7`.
    let id = text_of("id");
    let with_own_prefix = |name: String| {
        let small = name.to_lowercase();
        match (small.strip_prefix("task-"), words::series(&id)) {
            (Some(number), Some(prefix)) if !ids.contains(&small) => format!("{prefix}{number}"),
            _ => name,
        }
    };
    for names in list(front, "dependencies").into_iter().map(with_own_prefix) {
        reading.add_statement(task, Relation::After, names, Certainty::Certain, &place)?;
    }
    let parent = ["parent_task_id", "parent"].map(text_of).into_iter().find(|id| !id.is_empty());
    reading.parents.extend(parent.map(|id| (task, with_own_prefix(id))));
    reading.rule = Some(Rule::Graph);
    Ok(())
}

/// The front matter, and what follows it.
pub(crate) fn split(text: &str) -> Option<(&str, &str)> {
    let (first_line, rest) = text.trim_start().split_once('\n')?;
    rest.split_once("\n---").filter(|_| first_line.trim_end() == "---")
}

/// What follows `key:`, and the indented lines below it. This is not a YAML parser, since Backlog.md
/// writes values that are not YAML, such as `assignee: @ann`.
fn values<'a>(front: &'a str, key: &str) -> Vec<&'a str> {
    let mut lines = front.lines();
    let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
    let below =
        lines.take_while(|line| line.trim().is_empty() || line.starts_with([' ', '\t', '-']));
    let all = first.into_iter().chain(below).map(str::trim);
    all.filter(|value| !["", ">", ">-", "|", "|-"].contains(value)).collect()
}

/// A list in either form: `[a, b]`, or a line `- a` for each.
fn list(front: &str, key: &str) -> Vec<String> {
    let items = values(front, key).into_iter().flat_map(|line| match line.strip_prefix("- ") {
        Some(item) => vec![item],
        None => line.trim_matches(['[', ']']).split(',').collect(),
    });
    items.map(unquote).filter(|item| !item.is_empty()).collect()
}

fn unquote(value: &str) -> String {
    let value = value.trim();
    match value.strip_prefix('\'').and_then(|it| it.strip_suffix('\'')) {
        Some(inner) => inner.replace("''", "'"),
        None => serde_json::from_str(value).unwrap_or_else(|_| value.to_owned()),
    }
}
