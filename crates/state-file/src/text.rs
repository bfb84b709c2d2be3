//! Showing stored text.

use std::borrow::Cow;

/// Makes text safe for one line of a terminal: tabs and line breaks become spaces, and other
/// control characters, those that reorder text included, become U+FFFD.
///
/// ```
/// assert_eq!(state_file::printable("a\n\x1b[2Jb"), "a \u{fffd}[2Jb");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    fn replacement(c: char) -> Option<char> {
        match c {
            '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => Some(' '),
            '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => Some(char::REPLACEMENT_CHARACTER),
            _ => c.is_control().then_some(char::REPLACEMENT_CHARACTER),
        }
    }
    if text.chars().all(|c| replacement(c).is_none()) {
        return text.into();
    }
    text.chars().map(|c| replacement(c).unwrap_or(c)).collect()
}

/// The first `max` of the items, and a count of the rest.
///
/// ```
/// assert_eq!(state_file::list_some(["a", "b", "c"], 2), "a, b and 1 more");
/// assert_eq!(state_file::list_some(["a", "b"], 2), "a, b");
/// ```
pub fn list_some(items: impl IntoIterator<Item: AsRef<str>>, max: usize) -> String {
    let mut items = items.into_iter().fuse();
    let shown: Vec<_> = items.by_ref().take(max).collect();
    let shown = shown.iter().map(AsRef::as_ref).collect::<Vec<&str>>().join(", ");
    match items.count() {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// Cuts text to at most `max` characters, the last of which is then an ellipsis.
///
/// ```
/// assert_eq!(state_file::shorten("abcdef", 4), "abc…");
/// assert_eq!(state_file::shorten("abcd", 4), "abcd");
/// ```
pub fn shorten(text: &str, max: usize) -> Cow<'_, str> {
    if text.chars().nth(max).is_none() {
        return text.into();
    }
    let kept = text.chars().take(max.saturating_sub(1));
    kept.chain(['…']).take(max).collect()
}
