//! The words that plans use for the settings of a task, in Markdown and in JSON alike.

use crate::{Error, Priority};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Key {
    Id,
    Priority,
    /// What the task waits for.
    After,
    /// What waits for the task.
    Blocks,
}

/// Words that are about dependencies wherever they stand.
const AFTER_PHRASES: [&str; 7] =
    ["after", "dependson", "dependenton", "blockedby", "blockedon", "waitsfor", "waitson"];

/// Words that have other uses too, as in `(needs a test)`.
const AFTER_WORDS: [&str; 10] = [
    "dependencies",
    "dependency",
    "depends",
    "deps",
    "dep",
    "prerequisites",
    "prerequisite",
    "prereqs",
    "requires",
    "needs",
];

impl Key {
    pub(super) fn of(name: &str) -> Option<Self> {
        match plain(name).as_str() {
            "id" => Some(Self::Id),
            "priority" => Some(Self::Priority),
            "blocks" => Some(Self::Blocks),
            name if AFTER_PHRASES.contains(&name) || AFTER_WORDS.contains(&name) => {
                Some(Self::After)
            }
            _ => None,
        }
    }

    pub(super) fn is_dependency(self) -> bool {
        matches!(self, Self::After | Self::Blocks)
    }
}

/// The one spelling of `Depends on`, `depends_on` and `dependsOn`.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}

pub(super) fn is_after_phrase(name: &str) -> bool {
    AFTER_PHRASES.contains(&plain(name).as_str())
}

/// Whether `text` is what people write where there are no dependencies.
pub(super) fn is_nothing(text: &str) -> bool {
    let before_remark = text.split_once(" (").map_or(text, |(before, _)| before);
    !text.contains(char::is_alphanumeric)
        || ["none", "nothing", "na", "no"].contains(&plain(before_remark).as_str())
}

/// Whether `text` is a number such as `3` or `2.1`.
pub(super) fn is_number(text: &str) -> bool {
    text.split('.').all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Whether `text` is an id such as `T3`, which can hardly be anything else.
pub(super) fn is_task_number(text: &str) -> bool {
    text.strip_prefix(['T', 't']).is_some_and(|it| is_number(it.trim_start_matches('-')))
}

pub(super) fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// A priority, by our words for it or by the commonest others.
pub(super) fn priority(word: &str) -> Result<Priority, Error> {
    match word.trim().to_lowercase().as_str() {
        "critical" | "urgent" | "highest" | "p0" | "p1" => Ok(Priority::High),
        "medium" | "p2" => Ok(Priority::Normal),
        "lowest" | "p3" => Ok(Priority::Low),
        _ => Ok(word.parse()?),
    }
}
