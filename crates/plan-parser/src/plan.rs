//! A plan as it has been read.

use std::fmt;

use serde::Serialize;

use crate::{Place, Task};

/// The tasks of a plan, with the dependencies that they state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// Its first heading.
    pub title: Option<String>,
    /// Its tasks, as they are written. Set the state of those that you know to be done before you
    /// call [`into_graph`](Self::into_graph), and the order will pass through them.
    pub tasks: Vec<Task>,
    /// The text around the tasks, unchanged. See [`Task::context`].
    pub passages: Vec<String>,
    /// What is not read as a task, though it looks like one.
    pub warnings: Vec<(Place, String)>,
    pub(crate) rule: Rule,
}

/// The rule that ordered a plan. It displays as the end of "ordered by …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    /// Nothing but the stated dependencies: the plan is a tracker's, or [`Order::Stated`](crate::Order::Stated) was given.
    Graph,
    /// The stated dependencies. A task that states none waits for the earlier ones that it mentions.
    Stated,
    /// Kiro's waves.
    Waves,
    /// The priority numbers of a ralph loop's stories.
    Priority,
    /// Sections and numbered items in turn, with what is stated or mentioned added.
    Written,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Graph | Self::Stated => "the dependencies that it states",
            Self::Waves => "its waves",
            Self::Priority => "its priority numbers",
            Self::Written => "its written order",
        })
    }
}
