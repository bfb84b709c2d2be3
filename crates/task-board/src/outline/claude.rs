//! Claude Code's own task lists: a folder for each list, and a JSON file in it for each task.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_formats::Client;
use serde_json::Value;
use state_file::{Env, Name, Reader};
use team_store::files::some_of;
use until::Until;

use super::{Outline, json, unreadable};
use crate::Error;

/// Claude Code writes a new task in place, so one that does not parse gets this long to be finished.
const TIME_TO_WRITE: Duration = Duration::from_millis(300);

pub(super) fn find_list(env: &Env, list: Option<&str>) -> Result<PathBuf, Error> {
    let config_dir = Client::ClaudeCode.config_dir(env);
    let no_home = || unreadable("Claude Code's tasks", "set HOME or CLAUDE_CONFIG_DIR");
    let lists = config_dir.ok_or_else(no_home)?.join("tasks");
    let folders = state_file::list_dir(&lists)?.into_iter().filter(|entry| entry.path().is_dir());
    let names: Vec<_> = folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();

    let named = list.map(str::to_owned).or_else(|| env.text("CLAUDE_CODE_TASK_LIST_ID"));
    let of_session = || agents::session_id(env).filter(|id| names.contains(id));
    let problem = match (named.or_else(of_session), names.as_slice()) {
        (Some(name), _) if names.contains(&name) => return Ok(lists.join(Name::parse(name)?)),
        (None, [only]) => return Ok(lists.join(only)),
        (_, []) => "Claude Code has no task list there".to_owned(),
        (Some(name), _) => format!("there is no list {name}, but there is {}", some_of(&names)),
        (None, _) => format!("name one of these lists: {}", some_of(&names)),
    };
    Err(unreadable(&lists.display().to_string(), problem))
}

pub(super) fn read_list(dir: &Path) -> Result<Outline, Error> {
    let mut names =
        Vec::from_iter(state_file::list_dir(dir)?.iter().map(|entry| entry.file_name()));
    names.retain(|name| {
        name.to_str().is_some_and(|it| it.ends_with(".json") && !it.starts_with('.'))
    });
    // The names are numbers, and `10.json` comes after `9.json`.
    names.sort_by_key(|name| name.len());

    let mut outline = Outline::empty();
    for path in names.iter().map(|name| dir.join(name)) {
        let Some(task) = read_task(&path)?.filter(|task| task["status"] != "deleted") else {
            continue;
        };
        outline.push(json::item(&task, &path.display().to_string())?)?;
    }
    // A task may still be said to block one that has been deleted.
    let ids = outline.items.iter().filter_map(|item| item.id.as_ref());
    let ids: HashSet<_> = ids.map(ToString::to_string).collect();
    for item in &mut outline.items {
        item.blocks.retain(|(id, _)| ids.contains(id));
    }
    Ok(outline)
}

fn read_task(path: &Path) -> Result<Option<Value>, Error> {
    let read = || Reader::record().json(path);
    match Until::after(TIME_TO_WRITE).retry(|| Ok::<_, Error>(read().ok()))? {
        Ok(task) => Ok(task),
        Err(_) => Ok(read()?),
    }
}
