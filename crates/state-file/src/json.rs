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
    Syntax(serde_json::Error),
    #[error("{0}")]
    Shape(serde_json::Error),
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

fn is_too_deep(json: &[u8]) -> bool {
    // Most records have too few brackets to matter, and counting them is far cheaper than lexing.
    if memchr::memchr2_iter(b'[', b'{', json).nth(MAX_JSON_DEPTH).is_none() {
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
