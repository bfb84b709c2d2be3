use std::fmt;

use serde::{Deserialize, Serialize};
use team_store::files::some_of;

use crate::TaskId;

/// Unfinished tasks that no worker can move on. It displays as one sentence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stuck {
    /// The tasks that have failed.
    pub failed: Vec<TaskId>,
    /// How many tasks are blocked.
    pub blocked: usize,
}

impl Stuck {
    pub(crate) fn is_empty(&self) -> bool {
        self.failed.is_empty() && self.blocked == 0
    }
}

impl fmt::Display for Stuck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let blocked = match self.blocked {
            1 => "1 task is blocked".to_owned(),
            count => format!("{count} tasks are blocked"),
        };
        f.write_str("nothing more can be done: ")?;
        match (self.failed.as_slice(), self.blocked) {
            ([], _) => write!(f, "{blocked}, and `sidewire task repair` may say why"),
            (failed, 0) => write!(f, "{} failed", some_of(failed)),
            (failed, _) => write!(f, "{} failed, and {blocked}", some_of(failed)),
        }
    }
}
