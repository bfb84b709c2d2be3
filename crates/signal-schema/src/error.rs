/// Why something is not a signal.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is nothing to say.
    #[error("the text of a signal cannot be empty")]
    EmptyText,
    /// The word is not an [`Event`](crate::Event).
    #[error("unknown event \"{0}\": use reserve, release, message or escalation")]
    UnknownEvent(String),
    /// The line is of a version that this crate does not know.
    #[error("signal version {0} is not supported")]
    Version(u64),
    /// The line is torn, or is not a signal at all.
    #[error("not a signal: {0}")]
    Json(#[from] serde_json::Error),
}
