//! Plans that people, models and other tools write, read for [`Board::import`](crate::Board::import).

mod claude;
mod json;
mod line;
mod markdown;
pub(crate) mod references;

use std::path::Path;

use state_file::{Env, Reader};

use crate::{Error, Priority, TaskId};

/// The most tasks, and dependencies in all, that one plan may have.
const MAX_ITEMS: usize = 20_000;
const MAX_DEPENDENCIES: usize = 200_000;

/// A list of tasks that is not on a board yet. Its tasks may name each other in any order.
///
/// ```
/// let plan = "- [ ] test: Test it (after: build)\n- [ ] build: Build it";
/// let outline = team_store::Outline::parse(plan, "plan.md")?;
/// # Ok::<(), team_store::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Outline {
    pub(crate) items: Vec<Item>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Item {
    /// Where it is written, such as `plan.md:12`.
    pub(crate) place: String,
    /// Without one, it gets an id that is made from its title.
    pub(crate) id: Option<TaskId>,
    /// A word in front of its title that is not its id, though other items may call it so.
    pub(crate) label: Option<String>,
    /// Its number in a numbered list.
    pub(crate) number: Option<String>,
    pub(crate) title: String,
    pub(crate) description: Option<String>,
    pub(crate) priority: Priority,
    pub(crate) is_done: bool,
    /// What it waits for, in its author's words, each with the place that says so.
    pub(crate) after: Vec<(String, String)>,
    /// The position of the item that it is a part of.
    pub(crate) parent: Option<usize>,
}

impl Outline {
    /// The size of the largest plan that is read.
    pub const MAX_BYTES: usize = 8 << 20;

    /// Reads a Markdown checklist or JSON, whichever `text` is. Errors call it `name`.
    ///
    /// # Errors
    /// [`Error::UnreadablePlan`], with the line, if it is neither or holds no task.
    pub fn parse(text: &str, name: &str) -> Result<Self, Error> {
        // Some editors end lines with a carriage return alone.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let items = parse_items(&text, name, 1)?;
        Self::of(items, name)
    }

    /// As [`parse`](Self::parse), from a file in any usual encoding.
    ///
    /// # Errors
    /// Also if the file is missing, unreadable or over 8 MiB.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        let text = Reader::up_to(Self::MAX_BYTES).text(path)?;
        Self::parse(&text.ok_or_else(|| unreadable(&name, "there is no such file"))?, &name)
    }

    /// Claude Code's own task list: `list`, else `$CLAUDE_CODE_TASK_LIST_ID`, else that of the
    /// present session if it has one, else the only one there is.
    ///
    /// # Errors
    /// If there is no such list, or if a task in it cannot be read.
    pub fn from_claude(env: &Env, list: Option<&str>) -> Result<Self, Error> {
        let dir = claude::find_list(env, list)?;
        Self::of(claude::read_list(&dir)?, &dir.display().to_string())
    }

    fn of(items: Vec<Item>, name: &str) -> Result<Self, Error> {
        if items.is_empty() {
            let wanted = "lines such as \"- [ ] Build it\", or JSON with nothing before it";
            return Err(unreadable(name, format_args!("it holds no task: give {wanted}")));
        }
        Ok(Self { items })
    }
}

/// `first_line` is the number of the line that `text` starts on.
fn parse_items(text: &str, name: &str, first_line: usize) -> Result<Vec<Item>, Error> {
    if json::is_json(text) {
        return json::parse(text, name, first_line);
    }
    let items = markdown::parse(text, name, first_line)?;
    // Models like to put the whole plan in a code block, with a sentence before and after.
    match markdown::only_code_block(text) {
        Some((block, lines_before)) if items.is_empty() && first_line == 1 => {
            parse_items(block, name, first_line + lines_before)
        }
        _ => Ok(items),
    }
}

/// Adds an item, unless that makes too many.
fn push(items: &mut Vec<Item>, item: Item) -> Result<(), Error> {
    if items.len() == MAX_ITEMS {
        return Err(unreadable(&item.place, format!("a plan may have at most {MAX_ITEMS} tasks")));
    }
    items.push(item);
    Ok(())
}

/// Fails if `count` dependencies are too many for one plan.
pub(crate) fn limit_dependencies(count: usize, place: &str) -> Result<(), Error> {
    if count > MAX_DEPENDENCIES {
        let problem = format!("a plan may have at most {MAX_DEPENDENCIES} dependencies");
        return Err(unreadable(place, problem));
    }
    Ok(())
}

fn unreadable(place: &str, problem: impl ToString) -> Error {
    Error::UnreadablePlan { place: place.to_owned(), problem: problem.to_string() }
}

/// A priority, by our words for it or by the commonest others.
fn priority(word: &str) -> Result<Priority, Error> {
    match word.trim().to_lowercase().as_str() {
        "critical" | "urgent" | "highest" | "p0" | "p1" => Ok(Priority::High),
        "medium" | "p2" => Ok(Priority::Normal),
        "lowest" | "p3" => Ok(Priority::Low),
        _ => word.parse(),
    }
}
