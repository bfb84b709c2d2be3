use std::borrow::Cow;

use serde::Deserialize;

/// What is wrong with a piece of JSON, and where.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct JsonError(Cause);

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("invalid JSON: it is empty")]
    Empty,
    #[error("invalid JSON: {0}")]
    Syntax(#[source] serde_json::Error),
    #[error("{0}")]
    Shape(#[source] serde_json::Error),
}

/// Parses JSON. What `T` takes apart may nest 127 levels deep. A `RawValue` has no such limit, so
/// code that walks into one must count the levels itself.
pub fn parse_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, JsonError> {
    if text.trim_start().is_empty() {
        return Err(JsonError(Cause::Empty));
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
