//! Cutting a line into clauses, and finding the key that one starts with.

use std::ops::Range;

use super::words::{Key, has_digit};

/// What may end a clause.
const SEPARATORS: [&str; 11] = [",", ";", "|", "·", ". ", " - ", " -- ", " – ", "—", "->", "→"];

/// A key and what surrounds it take no more bytes than this.
const KEY_BYTES: usize = 40;

/// A clause such as `**Depends on:** T1`.
pub(super) struct Setting<'a> {
    pub(super) key: Key,
    /// The key as it is written.
    pub(super) name: &'a str,
    pub(super) has_colon: bool,
    pub(super) value: &'a str,
}

impl<'a> Setting<'a> {
    pub(super) fn of(clause: &'a str) -> Option<Self> {
        let head = &clause[..clause.floor_char_boundary(KEY_BYTES)];
        let start = head.find(|c: char| c.is_alphanumeric() || matches!(c, '`' | '"' | '\''))?;
        let word_end = |from: usize| {
            head[from..].find(|c: char| !c.is_alphanumeric()).map_or(head.len(), |at| from + at)
        };
        let one_word = word_end(start);
        let two_words =
            head[one_word..].starts_with([' ', '-', '_']).then(|| word_end(one_word + 1));
        let two_words = two_words.filter(|end| *end > one_word + 1);
        two_words.into_iter().chain([one_word]).find_map(|end| {
            let name = &clause[start..end];
            let key = Key::of(name)?;
            let rest = clause[end..].trim_start_matches(['*', '_']);
            let after_colon = rest.trim_start().strip_prefix([':', '=']);
            let value = after_colon.or(rest.strip_prefix(' ')).or(rest.is_empty().then_some(""))?;
            Some(Self { key, name, has_colon: after_colon.is_some(), value })
        })
    }
}

/// Each clause of `text`, after the separator in front of it. A key with a colon starts a clause even
/// after a mere space. Brackets and code spans are not cut.
pub(super) fn clauses(text: &str) -> Vec<(&str, &str)> {
    let mut masked = text.to_owned();
    for span in spans(text) {
        masked.replace_range(span.clone(), &"x".repeat(span.len()));
    }
    let mut clauses = Vec::new();
    let (mut separator, mut start, mut has_words) = ("", 0, false);
    for (at, c) in masked.char_indices() {
        if at < start {
            continue;
        }
        if c.is_alphanumeric() {
            has_words = true;
            continue;
        }
        let rest = &masked[at..];
        let is_before_key =
            || c == ' ' && has_words && Setting::of(rest).is_some_and(|it| it.has_colon);
        let next = SEPARATORS.into_iter().find(|it| rest.starts_with(it));
        let next = next.filter(|it| !is_range(&masked[..at], it, &rest[it.len()..]));
        if let Some(next) = next.or_else(|| is_before_key().then_some(" ")) {
            clauses.push((separator, &text[start..at]));
            (separator, start, has_words) = (next, at + next.len(), false);
        }
    }
    clauses.push((separator, &text[start..]));
    clauses
}

/// The outermost pairs of brackets, and the code spans, with their marks.
pub(super) fn spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::<Range<usize>>::new();
    let mut open = Vec::new();
    for (at, byte) in text.bytes().enumerate() {
        if spans.last().is_some_and(|span| span.contains(&at)) {
            continue;
        }
        match byte {
            b'`' => spans.extend(text[at + 1..].find('`').map(|length| at..at + length + 2)),
            b'(' => open.push((at, b')')),
            b'[' => open.push((at, b']')),
            b'{' => open.push((at, b'}')),
            _ => {
                if let Some((start, _)) = open.pop_if(|(_, closer)| *closer == byte) {
                    spans.truncate(spans.partition_point(|span| span.start < start));
                    spans.push(start..at + 1);
                }
            }
        }
    }
    spans
}

/// Whether a separator is the dash of `T1 - T4`.
fn is_range(before: &str, separator: &str, after: &str) -> bool {
    separator.starts_with(' ')
        && before.ends_with(|c: char| c.is_ascii_digit())
        && after.split(' ').next().is_some_and(has_digit)
}
