//! Which item a plan means where it says that one waits for another.

use std::collections::HashMap;

use super::clauses::spans;
use super::words::{has_digit, is_task_number};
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
    /// The starts of titles such as `Set up the database - in Docker`, which come after the board's ids.
    short_titles: HashMap<String, Vec<usize>>,
}

impl References {
    pub(crate) fn of(items: &[Item]) -> Self {
        let mut tables: [HashMap<String, Vec<usize>>; 4] = Default::default();
        let mut short_titles = HashMap::<_, Vec<_>>::new();
        for (at, item) in items.iter().enumerate() {
            let id = item.id.as_ref().map(ToString::to_string);
            let name = id.as_ref().or(item.label.as_ref()).map(|name| name.to_lowercase());
            let keys = [id, name, item.number.clone(), Some(item.title.to_lowercase())];
            for (table, key) in tables.iter_mut().zip(keys) {
                if let Some(key) = key {
                    table.entry(key).or_default().push(at);
                }
            }
            let ends = [" - ", " – ", " — ", " (", ": "].map(|mark| item.title.find(mark));
            if let Some(end) = ends.into_iter().flatten().min() {
                short_titles.entry(item.title[..end].to_lowercase()).or_default().push(at);
            }
        }
        Self { tables, short_titles }
    }

    /// Whether `text` is nothing but names of tasks: those of the plan, and ids such as `T9`.
    pub(super) fn has(&self, text: &str) -> bool {
        let outside = |word: &str| word.parse().ok().filter(|_| is_task_number(word));
        !self.targets(text, &outside).is_ok_and(|targets| targets.is_empty())
    }

    /// What `text` means, which may be several things: `build and test`, `T1 T2`, `tasks 2-4`.
    /// `outside` looks for an id on the board. The error says what is wrong.
    pub(crate) fn resolve(
        &self,
        text: &str,
        outside: &dyn Fn(&str) -> Option<TaskId>,
    ) -> Result<Vec<Target>, String> {
        let targets = self.targets(text, outside)?;
        if targets.is_empty() {
            return Err(format!("there is no task \"{text}\", in the plan or on the board"));
        }
        Ok(targets)
    }

    /// The position of the one item that is called `text`.
    pub(crate) fn position(&self, text: &str) -> Option<usize> {
        self.item(text).ok().flatten()
    }

    /// Empty if any part of `text` names no task.
    fn targets(
        &self,
        text: &str,
        outside: &dyn Fn(&str) -> Option<TaskId>,
    ) -> Result<Vec<Target>, String> {
        let bare = without_remarks(text);
        for whole in [text, &bare] {
            if let Some(target) = self.find(whole, outside)? {
                return Ok(vec![target]);
            }
        }
        let mut targets = Vec::new();
        for phrase in bare.split(" and ").flat_map(|it| it.split(['&', '+', ','])).map(str::trim) {
            // What follows the name may say why: `T1 for the schema`, `T1: Design it`.
            let why = phrase.split_once(" for ").filter(|(name, _)| has_digit(name));
            let name = phrase.split_once(": ").or(why).map_or(phrase, |(name, _)| name);
            let name = name.strip_prefix("and ").unwrap_or(name);
            if let Some(target) = self.find(phrase, outside)?.or(self.find(name, outside)?) {
                targets.push(target);
                continue;
            }
            let dashes = [" - ", " – ", " to ", " through ", ".."];
            let name = dashes.iter().fold(name.to_owned(), |name, dash| name.replace(dash, "-"));
            for word in name.split_whitespace().filter(|word| !is_filler(word)) {
                if let Some(target) = self.find(word, outside)? {
                    targets.push(target);
                } else if let Some(range) = self.range(word)? {
                    targets.extend(range.map(Target::Item));
                } else {
                    return Ok(Vec::new());
                }
                if targets.len() > MAX_DEPENDENCIES {
                    // The caller refuses so many.
                    return Ok(targets);
                }
            }
        }
        Ok(targets)
    }

    fn find(
        &self,
        text: &str,
        outside: &dyn Fn(&str) -> Option<TaskId>,
    ) -> Result<Option<Target>, String> {
        if let Some(at) = self.item(text)? {
            return Ok(Some(Target::Item(at)));
        }
        if let Some(id) = outside(undecorated(text)) {
            return Ok(Some(Target::Outside(id)));
        }
        let fits = self.short_titles.get(&undecorated(text).to_lowercase());
        Ok(only_one(text, fits)?.map(Target::Item))
    }

    fn item(&self, text: &str) -> Result<Option<usize>, String> {
        let small = undecorated(text).to_lowercase();
        let keys = [text, &small, &small, &small];
        only_one(text, self.tables.iter().zip(keys).find_map(|(table, key)| table.get(key)))
    }

    /// The items from one to another, as in `T2-T5`.
    fn range(&self, text: &str) -> Result<Option<std::ops::RangeInclusive<usize>>, String> {
        let Some((first, last)) = text.split_once(['-', '–']) else { return Ok(None) };
        let ends = self.item(first)?.zip(self.item(last)?);
        Ok(ends.filter(|(first, last)| first < last).map(|(first, last)| first..=last))
    }
}

fn only_one(text: &str, fits: Option<&Vec<usize>>) -> Result<Option<usize>, String> {
    match fits.map(Vec::as_slice) {
        None => Ok(None),
        Some([only]) => Ok(Some(*only)),
        Some(_) => Err(format!("\"{text}\" fits several tasks; give each an id")),
    }
}

/// Drops what is in round brackets, as in `T1 (for the schema)`, and a bracket that another line opened.
fn without_remarks(text: &str) -> String {
    let (mut kept, mut done) = (String::new(), 0);
    for span in
        spans(text).into_iter().filter(|it| it.start > 0 && text[it.start..].starts_with('('))
    {
        kept.push_str(text[done..span.start].trim_end());
        done = span.end;
    }
    kept + text[done..].trim_end_matches(')')
}

fn undecorated(text: &str) -> &str {
    text.trim_matches(['`', '"', '\'', '“', '”', '#', '[', ']', '(', ')', '*', ' '])
}

fn is_filler(word: &str) -> bool {
    const NOUNS: [&str; 6] = ["task", "tasks", "step", "steps", "item", "items"];
    const OTHERS: [&str; 9] =
        ["and", "both", "is", "are", "done", "complete", "completed", "finished", "merged"];
    NOUNS.iter().chain(&OTHERS).any(|filler| word.eq_ignore_ascii_case(filler))
}
