//! Multiplying out `{a,b}`.

use super::MAX_PATTERN_BYTES;
use super::syntax::class_length;

/// The most that a pattern's alternatives may add up to, counting a byte between each two. The
/// time to compare two patterns grows with the product of their sizes.
const MAX_EXPANDED_BYTES: usize = 2048;

/// The patterns without braces that `pattern` stands for, in order. The error says what is wrong.
pub(crate) fn expand_braces(pattern: &str) -> Result<Vec<String>, &'static str> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err("it is over the limit of 1,024 bytes");
    }
    let mut expanded = Vec::new();
    let mut pending = vec![pattern.to_owned()];
    let mut size = 0;
    while let Some(text) = pending.pop() {
        let marks = first_group(&text)?;
        if let [open, .., close] = marks[..] {
            let (before, after) = (&text[..open], &text[close + 1..]);
            let choices = marks.windows(2).rev().map(|pair| &text[pair[0] + 1..pair[1]]);
            pending.extend(choices.map(|choice| [before, choice, after].concat()));
        } else {
            size += text.len() + 1;
            expanded.push(text);
        }
        // Each pending text will add at least one byte.
        if size + pending.len() > MAX_EXPANDED_BYTES + 1 {
            return Err("with its braces multiplied out, it is over the limit of 2,048 bytes");
        }
    }
    Ok(expanded)
}

/// The offsets of the first `{`, of the commas that belong to it, and of its `}`. Empty if there
/// are no braces.
fn first_group(text: &str) -> Result<Vec<usize>, &'static str> {
    let mut marks = Vec::new();
    let mut depth = 0;
    let mut at = 0;
    while let Some(byte) = text.as_bytes().get(at) {
        match (byte, depth) {
            (b'\\', _) => at += 1,
            (b'[', _) => at += class_length(&text[at..])? - 1,
            (b'{', 0) => {
                marks.push(at);
                depth = 1;
            }
            (b'{', _) => depth += 1,
            (b',', 1) => marks.push(at),
            (b'}', 1) => {
                marks.push(at);
                return Ok(marks);
            }
            (b'}', 2..) => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    if depth == 0 { Ok(marks) } else { Err("a { is not closed (write \\{ for the character)") }
}
