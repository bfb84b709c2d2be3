//! Names that become part of a path, checked once so that every join can trust them.

use std::hash::{BuildHasher, RandomState};

use state_file::Name;

use crate::Error;

/// Declares a name that is checked by the given function whenever one is made or read.
#[macro_export]
#[doc(hidden)]
macro_rules! id {
    ($(#[$doc:meta])* $id:ident, $check:path) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub struct $id(String);

        impl $id {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $id {
            type Error = $crate::Error;

            fn try_from(text: String) -> Result<Self, $crate::Error> {
                $check(&text).map(|()| Self(text))
            }
        }

        impl std::str::FromStr for $id {
            type Err = $crate::Error;

            fn from_str(text: &str) -> Result<Self, $crate::Error> {
                text.to_owned().try_into()
            }
        }

        impl std::borrow::Borrow<str> for $id {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $id {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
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
    /// The id of an agent: any file name.
    AgentId, check_agent_id
}

/// A number for a new id.
///
/// Process ids and clocks repeat across containers. This hasher is seeded by the system instead,
/// and differently for each call.
pub fn random() -> u64 {
    RandomState::new().hash_one(())
}

fn check_agent_id(text: &str) -> Result<(), Error> {
    Ok(Name::parse(text).map(drop)?)
}

/// Refuses what is no file name, or is that of a hidden file.
pub fn check_file_name(text: &str) -> Result<(), Error> {
    Ok(Name::parse_visible(text).map(drop)?)
}

fn check_team_name(text: &str) -> Result<(), Error> {
    if !text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-')) {
        return Err(Error::invalid("team name", text, "letters, digits, _ and -"));
    }
    check_file_name(text)
}
