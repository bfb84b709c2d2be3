//! What a task says of itself in a title's `(after: a)`, or in a line `Depends on: a` below it.

use std::ops::Range;

use super::line::{is_symbol, split_box, split_bullet};
use crate::references::{Certainty, Relation};
use crate::words::{self, is_among, is_dependency_key, series};
use crate::{Priority, State};

pub(super) enum Setting {
    Id(String),
    Priority(Priority),
    State(State),
    /// It is said to be blocked, and not by which task.
    Blocked,
    Link(Relation, String, Certainty),
}

/// Takes the settings out of a title. Those that may be only text stay in it too.
pub(super) fn split_title(title: &str) -> (String, Vec<Setting>) {
    let mut settings = Vec::new();
    let mut kept = String::new();
    let mut end = 0;
    for group in bracket_groups(title) {
        let mut remarks = Vec::new();
        let count = settings.len();
        for clause in clauses(&title[group.start + 1..group.end - 1]) {
            let setting =
                in_title(clause).or_else(|| remark(clause)).or_else(|| remark_in_list(clause));
            remarks.extend(setting.as_ref().is_none_or(stays_in_title).then_some(clause));
            settings.extend(setting);
        }
        if settings.len() > count && remarks.is_empty() {
            let before = title[end..group.start].trim_end_matches(['*', '_']);
            let emphasis = &title[end + before.len()..group.start];
            kept += before.trim_end();
            end = title.len()
                - title[group.end..].strip_prefix(emphasis).unwrap_or(&title[group.end..]).len();
        } else if settings.len() > count {
            kept.extend([&title[end..=group.start], &remarks.join(", ")]);
            end = group.end - 1;
        }
    }
    kept += &title[end..];

    // A setting without brackets runs to the end of the title.
    let is_outside_code = |at: usize| kept[..at].matches('`').count().is_multiple_of(2);
    let spaces = kept.match_indices(' ').take(200).map(|(at, _)| at);
    let trailing = spaces.filter(|at| is_outside_code(*at)).find_map(|at| {
        let (before, clause) = (&kept[..at], &kept[at + 1..]);
        let title = before.trim_end_matches([' ', ',', ';', '.', '|', '-', '–', '—']);
        let is_set_off = title.len() < before.len() || clause.starts_with(['*', '_']);
        let is_ours =
            ["after:", "depends on:", "blocked by:"].iter().any(|key| clause.starts_with(key));
        let is_in_brackets = before.matches('(').count() > before.matches(')').count();
        let has_dash = before.ends_with(['-', '–', '—']);
        let setting =
            in_title(clause).or_else(|| remark(clause).filter(|_| has_dash || is_shouted(clause)));
        let is_setting = is_set_off
            || is_ours
            || is_shouted(clause) && matches!(setting, Some(Setting::State(_) | Setting::Blocked));
        Some((title.len(), setting.filter(|_| is_setting && !is_in_brackets)?))
    });
    if let Some((length, setting)) = trailing {
        if !stays_in_title(&setting) {
            kept.truncate(length);
        }
        settings.push(setting);
    }
    if let Some((status, _)) =
        kept.split_once(':').filter(|(status, _)| !status.contains(char::is_lowercase))
    {
        settings.extend(remark(status));
    }
    (if kept.trim().is_empty() { title } else { kept.trim() }.to_owned(), settings)
}

/// The settings in one line of a task's text.
pub(super) fn in_text(line: &str) -> Vec<Setting> {
    let line = without_bullet(line);
    let bracketed = bracket_groups(line).into_iter().map(|it| &line[it.start + 1..it.end - 1]);
    let sentences = line.split(" | ").flat_map(|part| part.split(". "));
    let mut settings = Vec::new();
    for (key, has_colon, value) in sentences.chain(bracketed).filter_map(split_key) {
        let certainty = if has_colon { Certainty::Likely } else { Certainty::Possible };
        // The steps that a task's text speaks of are its own.
        let is_own_step = !has_colon && value.to_lowercase().starts_with("step");
        match key.as_str() {
            "priority" if has_colon => {
                settings.extend(words::priority(value).map(Setting::Priority))
            }
            "blocks" if has_colon => {
                settings.push(Setting::Link(Relation::Blocks, value.to_owned(), certainty))
            }
            key if is_dependency_key(key) && !is_own_step && !value.is_empty() => {
                settings.push(Setting::Link(Relation::After, value.to_owned(), certainty));
            }
            _ => {}
        }
    }
    settings
}

/// Whether a line is only `Depends on:`, so that the list below it names the tasks.
pub(super) fn begins_dependency_list(line: &str) -> bool {
    let line = without_bullet(line);
    line.len() < 40 && line.ends_with([':', '*', '_']) && is_dependency_key(&words::key(line))
}

/// The value of a line such as `**Status:** Done`.
pub(super) fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (key, value) = without_bullet(line).split_once(':')?;
    (words::key(key) == name).then(|| value.trim_matches(|c: char| "*_` ".contains(c)))
}

/// What the value of a `Status:` says.
pub(super) fn status(value: &str) -> Option<Setting> {
    put_off(value).or_else(|| leading_state(value).map(Setting::State))
}

/// The state that a status begins with, as in `✅ Done (last week)` or `deferred to v2`.
fn leading_state(status: &str) -> Option<State> {
    let words: Vec<_> =
        status.split_whitespace().filter(|it| it.contains(char::is_alphabetic)).take(3).collect();
    let by_words = (1..=words.len()).rev().find_map(|count| words::state(&words[..count].concat()));
    by_words.or((words.is_empty() && status.contains('✅')).then_some(State::Done))
}

pub(super) fn without_bullet(line: &str) -> &str {
    let text = split_bullet(line.trim()).1;
    split_box(text).map_or(text, |(_, rest)| rest.trim_start())
}

fn stays_in_title(setting: &Setting) -> bool {
    matches!(
        setting,
        Setting::Link(_, _, Certainty::Possible) | Setting::State(_) | Setting::Blocked
    )
}

fn in_title(clause: &str) -> Option<Setting> {
    if let Some(level) = clause.to_lowercase().strip_suffix(" priority") {
        return words::priority(level).map(Setting::Priority);
    }
    let (key, has_colon, value) = split_key(clause)?;
    let is_id = |word: &str| series(word).is_some_and(|it| it == "T");
    let first_word = value.split([' ', ',', '-']).next().unwrap_or_default();
    let names_tasks =
        is_id(first_word) || is_among(&first_word.to_lowercase(), "step steps task tasks phase");
    let certainty = match key.as_str() {
        "after" if has_colon => Certainty::Certain,
        _ if has_colon || names_tasks => Certainty::Likely,
        "dependson" | "blockedby" => Certainty::Likely,
        "after" if !value.contains(' ') => Certainty::Likely,
        _ => Certainty::Possible,
    };
    match key.as_str() {
        _ if value.is_empty() && !has_colon => None,
        "id" => (has_colon && !value.is_empty() && !value.contains(' '))
            .then(|| Setting::Id(value.trim_matches('`').to_owned())),
        "priority" => words::priority(value).map(Setting::Priority),
        "status" => status(value).filter(|_| has_colon),
        "blocks" => Some(Setting::Link(Relation::Blocks, value.to_owned(), certainty)),
        _ => Some(Setting::Link(Relation::After, value.to_owned(), certainty)),
    }
}

/// A remark that says that the task is not to be done, or not now.
fn remark(clause: &str) -> Option<Setting> {
    settled(clause).or_else(|| put_off(clause))
}

/// As in `future`, `OPTIONAL - future work` or `BLOCKED: no key`. These words are common in
/// descriptions, such as `blocked in Safari`, so they count only where punctuation sets them off.
fn put_off(clause: &str) -> Option<Setting> {
    let clause = clause.to_lowercase();
    let pieces = clause.split([':', '(', '–', '—']).flat_map(|it| it.split(" - "));
    let first = pieces
        .map(|it| it.trim_start_matches(|c: char| !c.is_alphanumeric()))
        .map(|it| it.strip_prefix("optional").unwrap_or(it))
        .find(|it| it.contains(char::is_alphanumeric))?;
    if is_among(&words::key(first), "future futurework futureenhancement later someday") {
        return Some(Setting::State(State::Deferred));
    }
    let is_blocked = words::key(first) == "blocked"
        || ["blocked on ", "blocked until "].iter().any(|opening| first.starts_with(opening));
    let names_a_task = clause
        .split(|c: char| !c.is_alphanumeric())
        .any(|word| series(word) == Some("t") || is_among(word, "task tasks step steps phase"));
    (is_blocked && !names_a_task).then_some(Setting::Blocked)
}

/// A remark that settles the task: `done`, `SKIPPED: too slow`, `deferred to v2`.
/// Other words after it make it a description, as in `cancelled orders`.
fn settled(clause: &str) -> Option<Setting> {
    let mut status = clause.trim_start_matches(|c| "*_ ".contains(c) || is_symbol(c));
    for end in [":", ";", "(", " - ", " – ", "—", " to ", " until ", " for ", " by ", " in "] {
        status = status.split(end).next().unwrap_or(status);
    }
    let remarks = "done complete completed deferred postponed onhold cancelled canceled skipped dropped \
                   obsolete superseded wontdo wontfix outofscope notneeded";
    words::state(status).filter(|_| is_among(&words::key(status), remarks)).map(Setting::State)
}

/// As in `stage 2, deferred`. Several statuses, as in `open, done`, are what a task is about.
fn remark_in_list(clause: &str) -> Option<Setting> {
    let (first, second) = clause.split_once(',').filter(|(_, second)| !second.contains(','))?;
    let is_no_status = |other: &str| words::state(other).is_none() && other.trim().contains(' ');
    settled(first)
        .filter(|_| is_no_status(second))
        .or(settled(second).filter(|_| is_no_status(first)))
}

/// Whether it begins with a word in capitals that is set off, as in `**DEFERRED**` or `✅ DONE`.
fn is_shouted(clause: &str) -> bool {
    let rest = clause.trim_start_matches(|c| "* ".contains(c) || is_symbol(c));
    let word = rest.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    rest.len() < clause.len() && word.len() > 2 && !word.contains(char::is_lowercase)
}

/// Splits `**Depends on:** a` into its key, whether a colon follows that, and its value.
fn split_key(clause: &str) -> Option<(String, bool, &str)> {
    let is_decoration = |c: char| c.is_whitespace() || c == '*' || c == '_';
    let clause = clause.trim_start_matches(is_decoration);
    let is_key = |key: &str| is_dependency_key(key) || is_among(key, "blocks id priority status");
    let word_ends = clause.match_indices(|c: char| c.is_whitespace() || c == ':').take(2);
    let ends: Vec<_> = word_ends.map(|(at, _)| at).take_while(|at| *at < 24).collect();
    ends.into_iter().rev().find_map(|end| {
        let key = Some(words::key(&clause[..end]))
            .filter(|key| is_key(key) && !clause[..end].contains([':', '`', ',']))?;
        let rest = clause[end..].trim_start_matches(is_decoration);
        let value = rest.strip_prefix(':');
        Some((key, value.is_some(), value.unwrap_or(rest).trim_matches(is_decoration)))
    })
}

/// Splits what is in brackets at each `;`, and at each comma that a setting or a `key:` follows.
fn clauses(group: &str) -> Vec<&str> {
    let mut clauses = Vec::new();
    let mut start = 0;
    for (at, separator) in group.match_indices([',', ';']).take(1000) {
        let next = group[at + 1..].trim_start();
        let first_word = next.split(' ').next().unwrap_or_default();
        // `(name, id: uuid)` is a list of columns.
        let is_column = first_word == "id:" && separator == ",";
        if !is_column
            && (separator == ";" || first_word.ends_with(':') || split_key(next).is_some())
        {
            clauses.push(group[start..at].trim());
            start = at + 1;
        }
    }
    clauses.push(group[start..].trim());
    clauses
}

/// The outermost `(…)` and `[…]` that are not in code, in a call such as `f(x)`, or in a link.
fn bracket_groups(text: &str) -> Vec<Range<usize>> {
    let mut groups = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    let mut is_code = false;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'`' => is_code = !is_code,
            b'(' | b'[' if !is_code => {
                start = if depth == 0 { at } else { start };
                depth += 1;
            }
            b')' | b']' if !is_code && depth > 0 => {
                depth -= 1;
                let stands_alone = start == 0 || text[..start].ends_with([' ', '*', '_']);
                if depth == 0 && stands_alone && !text[at + 1..].starts_with('(') {
                    groups.push(start..at + 1);
                }
            }
            _ => {}
        }
    }
    groups
}
