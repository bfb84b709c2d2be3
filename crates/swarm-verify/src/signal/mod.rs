//! One signal file: its text, and how it is written.

mod fields;
mod outcome;
mod run_facts;
mod text;
mod write;

pub use fields::Fields;
pub(crate) use fields::without_remark;
pub(crate) use outcome::Outcome;
pub(crate) use run_facts::{RunFacts, Stale};
pub use text::Signal;
pub use write::Written;
pub(crate) use write::{Trace, removal_lock, write_with};

/// A reader takes the lines after `error` for more of the error, until a standard key comes. So
/// where extra fields would follow `error`, a line with this key is written in between.
const EXTRA_KEYS: &str = "extra_keys";

pub(crate) const STANDARD_KEYS: [&str; 9] = [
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
const QUOTES: [(char, char); 5] = [('`', '`'), ('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\0'
}
