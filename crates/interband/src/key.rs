use std::fmt;
use std::path::Path;

use state_file::{Name, file_safe};

use crate::Error;

/// What a message is about, such as a session, as it appears in the file's name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(String);

impl Key {
    /// Turns each character outside `A-Z a-z 0-9 . _ -` into `_`.
    ///
    /// # Errors
    ///
    /// If the key is empty, over 200 bytes or not ASCII, since all such letters would look alike.
    pub fn parse(raw: &str) -> Result<Self, Error> {
        if !raw.is_ascii() {
            return Err(Error::Key(state_file::shorten(raw, 60).into_owned()));
        }
        let key = file_safe(raw);
        // With `.json` after them, dots alone are an ordinary name.
        if !matches!(key.as_str(), "." | "..") {
            Name::parse(key.as_str())?;
        }
        Ok(Self(key))
    }

    /// The key as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn of_file(path: &Path) -> Option<Self> {
        let stem = path.file_name()?.to_str()?.strip_suffix(".json")?;
        Self::parse(stem).ok().filter(|key| key.0 == stem)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
