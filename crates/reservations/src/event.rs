//! What a call has changed, for a caller that tells others of it.

use std::collections::BTreeMap;

use crate::journal::Entry;
use crate::pattern::readable;

/// Something that has happened to some of one agent's reservations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// The agent that holds them, or held them.
    pub holder: String,
    /// Their patterns, in order.
    pub patterns: Vec<String>,
    /// What has happened.
    pub kind: EventKind,
}

/// The kinds of [`Event`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// They were granted, or granted again.
    Granted,
    /// Their holder released them.
    Released,
    /// Someone else released them by force.
    Overruled {
        /// Who did. A person has no name.
        by: Option<String>,
    },
    /// Their time ran out.
    Expired,
    /// Their holder has gone.
    HolderGone,
}

/// One event for each agent among `entries`, of the kind that `kind_for` gives that agent.
pub(crate) fn by_holder<'a>(
    entries: impl IntoIterator<Item = Entry<'a>>,
    kind_for: impl Fn(&str) -> EventKind,
) -> Vec<Event> {
    let mut held: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for entry in entries {
        held.entry(entry.agent).or_default().push(readable(entry.pattern));
    }
    let event = |(holder, mut patterns): (&str, Vec<String>)| {
        patterns.sort();
        Event { holder: holder.to_owned(), patterns, kind: kind_for(holder) }
    };
    held.into_iter().map(event).collect()
}
