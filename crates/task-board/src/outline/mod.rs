//! Plans that people, models and other tools write, read for [`Board::import`](crate::Board::import).

mod claude;
mod clauses;
mod document;
mod json;
mod line;
mod markdown;
mod markup;
mod mentions;
pub(crate) mod references;
mod settings;
mod style;
mod words;

use std::path::Path;

use self::mentions::Passage;
use self::references::{References, Target};
use state_file::{Env, Reader, shorten};

use crate::{Error, Priority, Refusal, TaskId};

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
    /// What was passed over though it may have been meant for the board: the place, and why.
    pub(crate) warnings: Vec<(String, String)>,
    pub(crate) passages: Vec<Passage>,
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
    /// Whether it, or what it is a part of, is marked as cancelled.
    pub(crate) is_dropped: bool,
    /// The heading above it. In a finished outline, a part has the title of its whole here.
    pub(crate) section: Option<String>,
    /// What it waits for, in its author's words, each with the place that says so.
    pub(crate) after: Vec<(String, String)>,
    /// What waits for it, likewise. In a finished outline this has moved to the `after` of those.
    blocks: Vec<(String, String)>,
    /// The position of the item that it is a part of.
    pub(crate) parent: Option<usize>,
}

impl Outline {
    /// The size of the largest plan that is read.
    pub const MAX_BYTES: usize = 8 << 20;

    /// Reads a Markdown checklist or JSON, whichever `text` is. Errors call it `name`.
    ///
    /// # Errors
    /// [`Error::UnreadablePlan`], with the line, if it is neither or holds no task. Refuses a task
    /// that is said to block one that the plan does not have.
    pub fn parse(text: &str, name: &str) -> Result<Self, Error> {
        // Some editors end lines with a carriage return alone.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        document::parse(&text, name)?.finish(name)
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
        claude::read_list(&dir)?.finish(&dir.display().to_string())
    }

    fn empty() -> Self {
        Self { items: Vec::new(), warnings: Vec::new(), passages: Vec::new() }
    }

    /// Adds an item, unless that makes too many, and returns its position.
    fn push(&mut self, item: Item) -> Result<usize, Error> {
        if self.items.len() == MAX_ITEMS {
            let problem = format!("a plan may have at most {MAX_ITEMS} tasks");
            return Err(unreadable(&item.place, problem));
        }
        self.items.push(item);
        Ok(self.items.len() - 1)
    }

    fn warn(&mut self, place: &str, warning: impl Into<String>) {
        self.warnings.push((place.to_owned(), warning.into()));
    }

    fn finish(mut self, name: &str) -> Result<Self, Error> {
        if self.items.is_empty() {
            let wanted = "lines such as \"- [ ] Build it\", or JSON with nothing before it";
            return Err(unreadable(name, format_args!("it holds no task: give {wanted}")));
        }
        self.reverse_blocks()?;
        for at in 0..self.items.len() {
            if self.items[at].is_dropped {
                self.warn(&self.items[at].place.clone(), "left out, as it is marked as cancelled");
            }
            if let Some(whole) = self.items[at].parent.map(|whole| &self.items[whole]) {
                let (title, is_dropped) = (shorten(&whole.title, 200).into(), whole.is_dropped);
                self.items[at].section = Some(title);
                self.items[at].is_dropped |= is_dropped;
            }
        }
        Ok(self)
    }

    /// Turns "a blocks b" into "b waits for a".
    fn reverse_blocks(&mut self) -> Result<(), Error> {
        let references = References::of(&self.items);
        let mut count = 0;
        for at in 0..self.items.len() {
            let item = &mut self.items[at];
            let name = item.id.as_ref().map_or_else(|| item.title.clone(), ToString::to_string);
            for (text, place) in std::mem::take(&mut item.blocks) {
                let Ok(targets) = references.resolve(&text, &|_| None) else {
                    let problem = format!(
                        "what a task blocks must be one task of the plan, and \"{text}\" is not"
                    );
                    return Err(Refusal::UnsoundPlan { place, problem }.into());
                };
                count += targets.len();
                limit_dependencies(count, &place)?;
                for target in targets {
                    if let Target::Item(other) = target {
                        self.items[other].after.push((name.clone(), place.clone()));
                    }
                }
            }
        }
        Ok(())
    }
}

impl Item {
    fn dependency_count(&self) -> usize {
        self.after.len() + self.blocks.len()
    }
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
