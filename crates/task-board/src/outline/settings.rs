//! Telling settings such as `(after: a, b; priority: high)` from the prose around them.

use super::clauses::{Setting, clauses, spans};
use super::references::References;
use super::words::{Key, has_digit, is_after_phrase, is_nothing, priority};
use super::{Item, limit_dependencies};
use crate::Error;

/// What may stand between a title and its settings.
const PUNCTUATION: [char; 9] = [' ', ',', ';', '.', '-', '–', '—', '|', '·'];

/// Applies the settings in one line to its item.
pub(super) struct Settings<'a> {
    item: &'a mut Item,
    place: &'a str,
    known: &'a References,
    /// The list of dependencies that the last clause was part of.
    list: Option<List>,
    /// Whether something was worded as a dependency, and was left as prose because it names no task.
    pub(super) is_in_doubt: bool,
}

/// A list of dependencies, which may go on in the next clause or line.
#[derive(Clone, Copy)]
pub(super) struct List {
    key: Key,
    certainty: Certainty,
}

/// How sure it is that a clause states a dependency.
#[derive(Clone, Copy, PartialEq)]
enum Certainty {
    /// `after: x`. If there is no such task, the plan is refused.
    Certain,
    /// `(after x)`. So it is here, but several words that name no task are prose, with a warning.
    Likely,
    /// `(needs x)`. It is prose unless it names a task of the plan.
    Possible,
}

/// Where in a line some text stands.
#[derive(Clone, Copy, PartialEq)]
enum Spot {
    Title,
    Brackets,
    /// In brackets that touch a word, as in `find(id: string)`.
    Arguments,
    OwnLine,
}

impl<'a> Settings<'a> {
    pub(super) fn new(item: &'a mut Item, place: &'a str, known: &'a References) -> Self {
        Self { item, place, known, list: None, is_in_doubt: false }
    }

    /// Applies and removes the settings in each `(…)`, `[…]` and `{…}`.
    pub(super) fn take_bracketed(&mut self, text: &str) -> Result<String, Error> {
        let (mut kept, mut done) = (String::new(), 0);
        for span in spans(text).into_iter().filter(|span| !text[span.start..].starts_with('`')) {
            let inside = span.start + 1..span.end - 1;
            let is_call = text[..span.start].ends_with(char::is_alphanumeric);
            let spot = if is_call { Spot::Arguments } else { Spot::Brackets };
            let left = self.take(&text[inside.clone()], spot)?;
            self.list = None;
            if left.is_empty() && !inside.is_empty() {
                // The brackets may be in italics.
                kept.push_str(text[done..span.start].trim_end_matches(['_', '*']).trim_end());
                done = text.len() - text[span.end..].trim_start_matches(['_', '*']).len();
            } else {
                kept.extend([&text[done..inside.start], &left]);
                done = inside.end;
            }
        }
        Ok(kept + &text[done..])
    }

    /// Applies and removes the settings that follow a title: `Test it — depends on: build`.
    pub(super) fn take_trailing(&mut self, title: &str) -> Result<String, Error> {
        self.take(title, Spot::Title)
    }

    /// Applies the settings in a line below a task, which may go on with `list`. Returns whether the
    /// line holds nothing else.
    pub(super) fn take_line(&mut self, text: &str, list: Option<List>) -> Result<bool, Error> {
        let bare = text.trim_matches(['_', '*']);
        let inside = bare.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
        self.list = list;
        let left = self.take(inside.unwrap_or(text), Spot::OwnLine)?;
        Ok(left.is_empty() && !text.is_empty())
    }

    /// The list that `line` has left unfinished, as `Depends on:` and `after: a,` do.
    pub(super) fn open_list(&self, line: &str) -> Option<List> {
        let is_bare_key = Setting::of(line).is_some_and(|it| it.value.is_empty());
        let is_open = is_bare_key || line.trim_end_matches(['*', '_']).ends_with([':', ',']);
        // "Prerequisites:" may as well be followed by "Node 20 is installed".
        self.list.filter(|_| is_open).map(|list| List { certainty: Certainty::Likely, ..list })
    }

    /// Returns what is left of `text`.
    fn take(&mut self, text: &str, spot: Spot) -> Result<String, Error> {
        let mut kept = String::new();
        let mut has_taken = false;
        for (separator, clause) in clauses(text) {
            limit_dependencies(self.item.after.len() + self.item.blocks.len(), self.place)?;
            let list = self.list.take();
            let is_first = kept.is_empty();
            let is_taken = match Setting::of(clause) {
                _ if spot == Spot::Title && is_first => false,
                Some(setting) => {
                    // A title may start with a word such as "Dependencies", and be named in a list.
                    self.apply(&setting, separator, spot, is_first)?
                        || list.is_some_and(|list| self.go_on(list, separator, clause))
                }
                None => {
                    list.is_some_and(|list| self.go_on(list, separator, clause))
                        || self.apply_priority_phrase(clause, separator, spot)
                }
            };
            has_taken |= is_taken;
            if !is_taken {
                kept.extend([if is_first && has_taken { "" } else { separator }, clause]);
            }
        }
        Ok(if has_taken { kept.trim_matches(PUNCTUATION).to_owned() } else { kept })
    }

    fn apply(
        &mut self,
        setting: &Setting<'_>,
        separator: &str,
        spot: Spot,
        is_first: bool,
    ) -> Result<bool, Error> {
        let value = trimmed(setting.value);
        let is_in_sentence = !is_first && matches!(separator, " " | "," | ";" | ". ");
        let stands_alone = !is_in_sentence && spot != Spot::Arguments;
        match setting.key {
            Key::Id if stands_alone && !value.is_empty() && !value.contains(' ') => {
                self.item.id = Some(value.parse()?);
                Ok(true)
            }
            // As in "Sort by priority: high first".
            Key::Priority if spot == Spot::Title && separator == " " && value.contains(' ') => {
                Ok(false)
            }
            Key::Priority if setting.has_colon => {
                let word = value.split(|c: char| !c.is_alphanumeric()).find(|it| !it.is_empty());
                match priority(word.unwrap_or(value)) {
                    Ok(priority) => self.item.priority = priority,
                    Err(error) if stands_alone => return Err(error),
                    Err(_) => return Ok(false),
                }
                Ok(true)
            }
            Key::Id | Key::Priority => Ok(false),
            key => {
                let is_phrase = is_after_phrase(setting.name);
                // Outside brackets, "After the build, tag it" is a sentence.
                let is_sentence = setting.name.eq_ignore_ascii_case("after")
                    && (spot == Spot::OwnLine || spot == Spot::Title && is_in_sentence);
                let certainty = match spot {
                    Spot::Arguments => Certainty::Possible,
                    _ if setting.has_colon && (is_phrase || separator != " ") => Certainty::Certain,
                    Spot::OwnLine if is_first && setting.value.is_empty() => Certainty::Certain,
                    _ if value.is_empty() && !setting.has_colon => return Ok(false),
                    _ if is_phrase && !is_sentence => Certainty::Likely,
                    // The subject of ", needs T1" in a description may be any task.
                    Spot::OwnLine if separator == "," => return Ok(false),
                    _ => Certainty::Possible,
                };
                Ok(self.add(List { key, certainty }, value))
            }
        }
    }

    /// Applies `high priority`.
    fn apply_priority_phrase(&mut self, clause: &str, separator: &str, spot: Spot) -> bool {
        let is_in_sentence = matches!(spot, Spot::OwnLine | Spot::Title) && separator == ",";
        if let Some((word, last)) = trimmed(clause).split_once(' ')
            && last.eq_ignore_ascii_case("priority")
            && !is_in_sentence
            && let Ok(priority) = priority(word)
        {
            self.item.priority = priority;
            return true;
        }
        false
    }

    /// A list goes on past a comma, up to another key such as `owner:`.
    fn go_on(&mut self, mut list: List, separator: &str, clause: &str) -> bool {
        let has_other_key = clause.split_once(':').is_some_and(|(key, _)| !has_digit(key));
        if has_other_key || !matches!(separator, "" | "," | ";") {
            list.certainty = Certainty::Possible;
        }
        self.add(list, trimmed(clause))
    }

    /// Adds `value` to `list`, unless it is prose.
    fn add(&mut self, list: List, value: &str) -> bool {
        if is_nothing(value) {
            let is_taken = list.certainty != Certainty::Possible;
            self.list = Some(list).filter(|_| is_taken && value.is_empty());
            return is_taken;
        }
        let has_only_names = || value.split(" and ").all(|name| !name.trim().contains(' '));
        let is_taken = match list.certainty {
            Certainty::Certain => true,
            Certainty::Likely => has_only_names() || self.known.has(value),
            Certainty::Possible => self.known.has(value),
        };
        if is_taken {
            let names =
                if list.key == Key::Blocks { &mut self.item.blocks } else { &mut self.item.after };
            names.push((value.to_owned(), self.place.to_owned()));
            self.list = Some(list);
        }
        self.is_in_doubt |= !is_taken && list.certainty == Certainty::Likely;
        is_taken
    }
}

/// Whether `text` starts by stating a dependency, and so is no title.
pub(super) fn starts_with_dependency(text: &str) -> bool {
    Setting::of(text).filter(|it| it.key.is_dependency()).is_some_and(|it| {
        it.has_colon || is_after_phrase(it.name) && !it.name.eq_ignore_ascii_case("after")
    })
}

/// Whether any clause of `text`, which is not part of a task, is worded as a dependency.
pub(super) fn has_dependency(text: &str, known: &References) -> bool {
    let mut item = Item::default();
    let mut settings = Settings::new(&mut item, "", known);
    // Only dependencies are of interest, so a bad id or priority is no error.
    let _ = settings.take_bracketed(text).and_then(|left| settings.take_line(&left, None));
    settings.is_in_doubt || !item.after.is_empty() || !item.blocks.is_empty()
}

fn trimmed(value: &str) -> &str {
    let marks = [' ', '\t', '*', '_', '`', '"', '\''];
    value.trim_matches(marks).trim_end_matches('.').trim_matches(marks)
}
