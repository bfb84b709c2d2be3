use std::borrow::Cow;

use serde::Deserialize;

/// The deepest nesting of arrays and objects that [`parse_json`] accepts.
const MAX_JSON_DEPTH: usize = 64;

/// What is wrong with a piece of JSON, and where.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct JsonError(Cause);

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("invalid JSON: it is empty")]
    Empty,
    #[error("JSON is nested more than {MAX_JSON_DEPTH} levels deep")]
    TooDeep,
    #[error("invalid JSON: {0}")]
    Syntax(#[source] serde_json::Error),
    #[error("{0}")]
    Shape(#[source] serde_json::Error),
}

/// Parses JSON nested at most 64 levels deep.
pub fn parse_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, JsonError> {
    if text.trim_start().is_empty() {
        return Err(JsonError(Cause::Empty));
    }
    if is_too_deep(text.as_bytes()) {
        return Err(JsonError(Cause::TooDeep));
    }
    serde_json::from_str(text).map_err(|error| {
        JsonError(if error.is_data() { Cause::Shape(error) } else { Cause::Syntax(error) })
    })
}

/// Turns each escape that is half of a surrogate pair into that of U+FFFD.
///
/// JavaScript writes such an escape when a string was cut inside an emoji. It is valid JSON, but no
/// Rust string can hold it. The length of the text does not change.
///
/// ```
/// let cut = r#""\ud83d\ude00 \ud83d""#;
/// let text: String = state_file::parse_json(&state_file::replace_lone_surrogates(cut))?;
/// assert_eq!(text, "😀 \u{fffd}");
/// # Ok::<(), state_file::JsonError>(())
/// ```
pub fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    const ESCAPE_LENGTH: usize = r"\u0000".len();
    let unit_at = |at: usize| {
        let digits = json.get(at..at + ESCAPE_LENGTH)?.strip_prefix(r"\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut fixed = Cow::Borrowed(json);
    let mut end_of_last_escape = 0;
    for at in memchr::memchr_iter(b'\\', json.as_bytes()) {
        if at < end_of_last_escape {
            continue;
        }
        end_of_last_escape = at + 2;
        match (unit_at(at), unit_at(at + ESCAPE_LENGTH)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => {
                end_of_last_escape = at + 2 * ESCAPE_LENGTH;
            }
            (Some(0xD800..=0xDFFF), _) => {
                // As the lengths are equal, this moves nothing.
                fixed.to_mut().replace_range(at..at + ESCAPE_LENGTH, r"\ufffd");
            }
            _ => {}
        }
    }
    fixed
}

fn is_too_deep(json: &[u8]) -> bool {
    // Most records have too few brackets to matter, and counting them is far cheaper than lexing.
    // `memchr` would first ask what the processor can do, which takes 50 µs in a virtual machine.
    if json.iter().filter(|byte| matches!(byte, b'[' | b'{')).count() <= MAX_JSON_DEPTH {
        return false;
    }
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for &byte in json {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'[' | b'{' if depth == MAX_JSON_DEPTH => return true,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}
