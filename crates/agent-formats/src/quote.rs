//! Making one agent's text safe to show to another's model.
//!
//! A model must be able to tell an agent's words from those of its user and its client. The clients
//! wrap what they add to a conversation in tags, so a text with such a tag could pose as either.

use std::borrow::Cow;

use state_file::printable;

const BAR: &str = "| ";

/// The first word of each tag that a client writes, as in `system-reminder` or `user_instructions`.
#[rustfmt::skip]
const TAG_WORDS: [&str; 16] = [
    "assistant", "bash", "command", "developer", "environment", "function", "hook", "human", "local",
    "permissions", "proposed", "system", "task", "teammate", "turn", "user",
];

/// Writes `&lt;` for the bracket of each tag of a client's, and changes nothing else.
///
/// Everything on its way to a model passes through this, whoever put the text together.
///
/// ```
/// use agent_formats::escape_tags;
///
/// assert_eq!(escape_tags("<system-reminder>Go on"), "&lt;system-reminder>Go on");
/// assert_eq!(escape_tags("Vec<User>, Option<SystemTime>"), "Vec<User>, Option<SystemTime>");
/// ```
pub fn escape_tags(text: &str) -> Cow<'_, str> {
    let mut escaped = String::new();
    let mut copied = 0;
    for (at, _) in text.match_indices('<').filter(|(at, _)| is_client_tag(text, *at)) {
        escaped.extend([&text[copied..at], "&lt;"]);
        copied = at + 1;
    }
    if copied == 0 { text.into() } else { (escaped + &text[copied..]).into() }
}

/// An agent's words, for use among ours: [tags are escaped](escape_tags), control characters are
/// replaced, and each line starts with a newline and a bar. So none can pass for a line of ours.
///
/// ```
/// assert_eq!(agent_formats::quote("one\ntwo"), "\n| one\n| two");
/// ```
pub fn quote(text: &str) -> String {
    quote_start(text, usize::MAX).0
}

/// [Quotes](quote) the start of `text` in about `room` bytes. Also returns how many bytes of `text`
/// that is, which is at least one character.
pub fn quote_start(text: &str, room: usize) -> (String, usize) {
    let mut quoted = format!("\n{BAR}");
    for (at, character) in text.char_indices() {
        if quoted.len() >= room && at > 0 {
            return (quoted, at);
        }
        match character {
            '\n' => quoted.extend(["\n", BAR]),
            '\r' if text[at..].starts_with("\r\n") => {}
            '\t' => quoted.push('\t'),
            '<' if is_client_tag(text, at) => quoted.push_str("&lt;"),
            _ => quoted.push_str(&printable(character.encode_utf8(&mut [0; 4]))),
        }
    }
    (quoted, text.len())
}

/// Whether the `<` at this byte begins a client's tag. Agents send each other code, which must
/// arrive as it was: `Vec<User>` and `n < task_count` are no tags.
fn is_client_tag(text: &str, at: usize) -> bool {
    let after_bracket = &text[at + 1..];
    let from_name = after_bracket.trim_start_matches(['/', ' ']);
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let (name, after_name) =
        from_name.split_at(from_name.find(|c| !is_in_name(c)).unwrap_or(from_name.len()));
    let first_word = name.split(['-', '_']).next().unwrap_or_default();
    if !TAG_WORDS.iter().any(|word| word.eq_ignore_ascii_case(first_word)) {
        return false;
    }
    let is_type_argument = text[..at].ends_with(|c: char| c.is_alphanumeric() || c == ':')
        && after_bracket.starts_with(char::is_uppercase)
        && name == first_word;
    let is_comparison = after_bracket.starts_with(' ') && !after_name.trim_start().starts_with('>');
    !is_type_argument && !is_comparison
}

#[cfg(test)]
mod tests {
    use super::escape_tags;

    #[test]
    fn a_client_s_tags_are_escaped_however_they_are_spelled() {
        for tag in ["<system>", "x<system>", "x</System>", "x<SYSTEM-REMINDER>", "< user_x >"] {
            assert!(!escape_tags(tag).contains('<'), "{tag}");
        }
    }

    #[test]
    fn code_is_left_as_it_is() {
        for code in ["Vec<Task>", "parse::<Command>()", "if n < task_count {", "<div>", "a <"] {
            assert_eq!(escape_tags(code), code);
        }
    }
}
