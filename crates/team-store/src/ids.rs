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
    /// The id of an agent: any file name.
    AgentId, check_agent_id
}

id! {
    /// The id of a question, which its reply names.
    QuestionId, check_file_name
}

impl TaskId {
    pub(crate) fn generate(now: Timestamp) -> Self {
        Self(format!("{}-{:08x}", now.epoch_millis(), random() as u32))
    }

    /// Whether it has the form of a generated id: milliseconds, a dash and eight hex digits.
    pub(crate) fn is_generated(&self) -> bool {
        let Some((time, random)) = self.0.split_once('-') else { return false };
        let is_time = time.len() >= 13 && time.bytes().all(|byte| byte.is_ascii_digit());
        is_time && random.len() == 8 && random.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}

impl QuestionId {
    pub(crate) fn generate() -> Self {
        Self(format!("q-{:06x}", random() & 0xff_ffff))
    }
}

/// Process ids and clocks repeat across containers. This hasher is seeded by the system instead,
/// and differently for each call.
pub(crate) fn random() -> u64 {
    RandomState::new().hash_one(())
}

fn check_agent_id(text: &str) -> Result<(), Error> {
    Ok(Name::parse(text).map(drop)?)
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
