use std::str::FromStr;

use crate::Error;

/// What happened. It decides a signal's icon and priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The agent reserved some files.
    Reserve,
    /// The agent released its files.
    Release,
    /// The agent sent a message.
    Message,
    /// Someone should look at what happened, such as a reservation that was released by force.
    Escalation,
}

impl Event {
    pub(crate) fn icon_and_priority(self) -> (&'static str, u64) {
        match self {
            Self::Reserve => ("lock", 3),
            Self::Release => ("unlock", 3),
            Self::Message => ("mail", 4),
            Self::Escalation => ("alert", 5),
        }
    }
}

impl FromStr for Event {
    type Err = Error;

    /// Takes `reserve`, `release`, `message` or `escalation`, in any letter case.
    fn from_str(word: &str) -> Result<Self, Error> {
        match word.trim().to_ascii_lowercase().as_str() {
            "reserve" => Ok(Self::Reserve),
            "release" => Ok(Self::Release),
            "message" => Ok(Self::Message),
            "escalation" => Ok(Self::Escalation),
            _ => Err(Error::UnknownEvent(word.to_owned())),
        }
    }
}
