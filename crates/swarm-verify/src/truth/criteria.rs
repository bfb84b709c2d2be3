use state_file::Name;

/// Which workers decide the outcome, and what they must show.
#[derive(Clone, Debug, Default)]
pub struct Criteria {
    /// Only these workers count. With none, those on the roster do, and any other that has ended
    /// badly. With no roster either, all do.
    pub names: Vec<Name>,
    /// There must be at least this many.
    pub expected: Option<usize>,
    /// A success must name its output, and give the exact size of that.
    pub strict: bool,
    /// An empty output is fine.
    pub allow_empty: bool,
    /// An output that was there before the worker ran, and that it left alone, is fine.
    pub allow_unchanged: bool,
    /// Outputs are not looked at, for a swarm from which they have been moved.
    pub trust: bool,
}
