//! Which item a plan means where it says that one waits for another.

use std::collections::HashMap;

use super::{Item, MAX_DEPENDENCIES};
use crate::TaskId;

/// What a reference was found to mean.
pub(crate) enum Target {
    /// The item at this position.
    Item(usize),
    /// A task that is not in the plan, and that the board has.
    Outside(TaskId),
}

/// The items of a plan, by everything that they may be called.
pub(crate) struct References {
    /// In order of precedence: ids as written, ids and labels in small letters, numbers, titles.
    tables: [HashMap<String, Vec<usize>>; 4],
}

impl References {
    pub(crate) fn of(items: &[Item]) -> Self {
        let mut tables: [HashMap<String, Vec<usize>>; 4] = Default::default();
        for (at, item) in items.iter().enumerate() {
            let id = item.id.as_ref().map(ToString::to_string);
            let name = id.as_ref().or(item.label.as_ref()).map(|name| name.to_lowercase());
            let keys = [id, name, item.number.clone(), Some(item.title.to_lowercase())];
            for (table, key) in tables.iter_mut().zip(keys) {
                if let Some(key) = key {
                    table.entry(key).or_default().push(at);
                }
            }
        }
        Self { tables }
    }

    /// What `text` means, which may be several things: `build and test`, `T1 T2`, `tasks 2-4`.
    /// `outside` looks for an id on the board. The error says what is wrong.
    pub(crate) fn resolve(
        &self,
        text: &str,
        outside: &dyn Fn(&str) -> Option<TaskId>,
    ) -> Result<Vec<Target>, String> {
        if let Some(target) = self.find(text, outside)? {
            return Ok(vec![target]);
        }
        let unknown = || format!("there is no task \"{text}\", in the plan or on the board");
        let mut targets = Vec::new();
        for phrase in text.split(" and ").flat_map(|it| it.split(['&', '+'])).map(str::trim) {
            if let Some(target) = self.find(phrase, outside)? {
                targets.push(target);
                continue;
            }
            for word in phrase.split_whitespace().filter(|word| !is_filler(word)) {
                match self.find(word, outside)? {
                    Some(target) => targets.push(target),
                    None => {
                        targets.extend(self.range(word)?.ok_or_else(unknown)?.map(Target::Item))
                    }
                }
                if targets.len() > MAX_DEPENDENCIES {
                    // The caller refuses so many.
                    return Ok(targets);
                }
            }
        }
        if targets.is_empty() { Err(unknown()) } else { Ok(targets) }
    }

    fn find(
        &self,
        text: &str,
        outside: &dyn Fn(&str) -> Option<TaskId>,
    ) -> Result<Option<Target>, String> {
        Ok(self
            .item(text)?
            .map(Target::Item)
            .or_else(|| outside(undecorated(text)).map(Target::Outside)))
    }

    fn item(&self, text: &str) -> Result<Option<usize>, String> {
        let small = undecorated(text).to_lowercase();
        let keys = [text, &small, &small, &small];
        match self
            .tables
            .iter()
            .zip(keys)
            .find_map(|(table, key)| table.get(key))
            .map(Vec::as_slice)
        {
            None => Ok(None),
            Some([only]) => Ok(Some(*only)),
            Some(_) => Err(format!("\"{text}\" fits several tasks; give each an id")),
        }
    }

    /// The items from one to another, as in `T2-T5`.
    fn range(&self, text: &str) -> Result<Option<std::ops::RangeInclusive<usize>>, String> {
        let Some((first, last)) = text.split_once(['-', '–']) else { return Ok(None) };
        let ends = self.item(first)?.zip(self.item(last)?);
        Ok(ends.filter(|(first, last)| first < last).map(|(first, last)| first..=last))
    }
}

fn undecorated(text: &str) -> &str {
    text.trim_matches(['`', '"', '\'', '“', '”', '#', '[', ']', '*', ' '])
}

fn is_filler(word: &str) -> bool {
    matches!(
        word.to_lowercase().as_str(),
        "and" | "task" | "tasks" | "step" | "steps" | "item" | "items"
    )
}
