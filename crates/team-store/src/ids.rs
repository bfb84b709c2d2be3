//! Names that become part of a path, checked once so that every join can trust them.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use state_file::Name;

use crate::{Error, Timestamp};

macro_rules! id {
    ($(#[$doc:meta])* $id:ident, $check:path) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $id(String);

        impl $id {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $id {
            type Error = Error;

            fn try_from(text: String) -> Result<Self, Error> {
                $check(&text).map(|()| Self(text))
            }
        }

        impl FromStr for $id {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                text.to_owned().try_into()
            }
        }

        impl Borrow<str> for $id {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

id! {
    /// The name of a team: letters, digits, `_` and `-`.
    TeamName, check_team_name
}

id! {
    /// The id of a task: any file name that does not start with a dot.
    TaskId, check_file_name
}

id! {
    /// The id of an agent: any file name that does not start with a dot.
    AgentId, check_file_name
}

impl TaskId {
    pub(crate) fn generate(now: Timestamp) -> Self {
        // Process ids and clocks repeat across containers; this hasher is seeded by the system.
        let random = RandomState::new().hash_one(now) as u32;
        Self(format!("{}-{random:08x}", now.epoch_millis()))
    }
}

fn check_file_name(text: &str) -> Result<(), Error> {
    Ok(Name::parse_visible(text).map(drop)?)
}

fn check_team_name(text: &str) -> Result<(), Error> {
    if !text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-')) {
        return Err(Error::invalid("team name", text, "letters, digits, _ and -"));
    }
    check_file_name(text)
}
