//! Keeping a shell command from other agents' files.
//!
//! There is no telling beforehand what a command will write. A commit can be foreseen, and is
//! refused. Any other change is noticed afterwards.

mod commit;
mod git_calls;
mod watch;

pub(crate) use commit::refuse_commit;
pub(crate) use watch::ShellWatch;
