//! What each client's command line looks like.

/// A client's options and habits. Each list has spaces between its words.
pub(crate) struct Grammar {
    /// The words that make it run headless. Claude Code has an option for that instead.
    pub(crate) subcommands: &'static str,
    /// What makes it print events.
    pub(crate) events: &'static str,
    /// The options without a value. One that we do not know is taken to have one.
    pub(crate) switches: &'static str,
    /// The options that take all the words up to the next option.
    pub(crate) lists: &'static str,
    /// What would give a job a session that is not its own, or hide the session from us.
    pub(crate) refused: &'static str,
    /// What keeps a session from being resumed.
    pub(crate) unresumable: &'static str,
    /// What makes it work in another directory than it is started in.
    pub(crate) changes_directory: &'static str,
    /// Whether a session can go on in another directory than it began in.
    pub(crate) resumes_anywhere: bool,
    /// Whether it ends without a result at a tool that it may not use.
    pub(crate) stops_at_denial: bool,
}
