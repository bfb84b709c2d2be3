//! The closed sets of words in the store. They are read in any letter case and written exactly.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

macro_rules! keywords {
    ($(#[$meta:meta])* $set:ident, $what:literal { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        #[non_exhaustive]
        pub enum $set {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)+
        }

        impl FromStr for $set {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                $(if spells(text, $word) {
                    return Ok(Self::$variant);
                })+
                Err(Error::invalid($what, text, format!("one of {}", [$($word),+].join(", "))))
            }
        }

        impl TryFrom<String> for $set {
            type Error = Error;

            fn try_from(text: String) -> Result<Self, Error> {
                text.parse()
            }
        }

        impl fmt::Display for $set {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$variant => $word,)+
                })
            }
        }
    };
}

keywords! {
    /// How far a task has come.
    Status, "status" {
        /// Nobody has it.
        Pending = "pending",
        /// It is claimed.
        InProgress = "in_progress",
        /// It is done, for good.
        Completed = "completed",
    }
}

keywords! {
    /// Where a task stands. This says more than the [`Status`] that is stored.
    State, "status" {
        /// Ready or blocked. It selects tasks, and [`Card::state`](crate::Card::state) never gives it.
        Pending = "pending",
        /// It can be claimed.
        Ready = "ready",
        /// It waits for another task.
        Blocked = "blocked",
        /// It is claimed.
        InProgress = "in_progress",
        /// It cannot be claimed until it is retried.
        Failed = "failed",
        /// It is done, for good.
        Completed = "completed",
    }
}

keywords! {
    /// Which ready task goes first. The most urgent sorts first.
    #[derive(Default)]
    Priority, "priority" {
        /// Before the others.
        High = "high",
        /// The default.
        #[default]
        Normal = "normal",
        /// After the others.
        Low = "low",
    }
}

keywords! {
    /// Who may claim tasks.
    #[derive(Default)]
    Topology, "topology" {
        /// Anyone.
        #[default]
        Flat = "flat",
        /// The leader, and agents whose role is `leader` or `task-manager`.
        Hierarchical = "hierarchical",
    }
}

keywords! {
    /// What a message is about.
    #[derive(Default)]
    MessageType, "message type" {
        /// Anything.
        #[default]
        Plain = "plain",
        /// The sender has nothing to do.
        Idle = "idle",
        /// The recipient is given a task.
        TaskAssignment = "task_assignment",
        /// The sender asks for the team to end.
        ShutdownRequest = "shutdown_request",
        /// The sender agrees that the team should end.
        ShutdownApproved = "shutdown_approved",
    }
}

/// Whether `text` is `word`, in any letter case and with `-` or a space for `_`.
fn spells(text: &str, word: &str) -> bool {
    let plain = |c: char| if matches!(c, '-' | ' ') { '_' } else { c.to_ascii_lowercase() };
    text.trim().chars().map(plain).eq(word.chars())
}
