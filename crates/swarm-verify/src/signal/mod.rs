//! One signal file: its text, and how it is written.

mod fields;
mod text;
mod write;

pub use fields::Fields;
pub use text::Signal;
pub use write::Written;

/// Ends the `error` before it, which an extra key would seem to continue.
const EXTRA_KEYS: &str = "extra_keys";

const STANDARD_KEYS: [&str; 9] = [
    "path",
    "size",
    "status",
    "created_at",
    "error",
    "trace_id",
    "version",
    "previous",
    EXTRA_KEYS,
];

/// The quotes that a reader takes off a value.
const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\0'
}
