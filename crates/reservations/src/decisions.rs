//! What each kind of call does to the entries. Nothing here writes.

use std::collections::BTreeMap;

use crate::journal::{Change, Entry};
use crate::ledger::{Ledger, Targets};
use crate::paths::Target;
use crate::pattern::{expand_braces, readable};
use crate::{Answer, NotHeld, Pattern, Released, Request};

/// Which reservations a release is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// The caller's own of exactly these patterns.
    Exact,
    /// The caller's own that a pattern names.
    Own,
    /// Those too of other agents that have any path in common with a pattern.
    Forced,
}

/// Grants `patterns`, which are the request's once resolved and sorted, unless something is in the way.
/// `mark` is that of the requesting agent's process.
pub(crate) fn reserve<'a>(
    ledger: &mut Ledger<'a>,
    entries: &[Entry<'a>],
    request: &'a Request,
    mark: &'a str,
    patterns: &'a [Pattern],
) -> (Answer, Change<'a>) {
    let targets: Vec<_> = patterns.iter().cloned().map(Target::Pattern).collect();
    if let Some(refusal) = refusal(ledger, entries, request, &Targets::new(&targets)) {
        return (refusal, Change::default());
    }

    let agent = request.agent.as_str();
    let is_asked = |held: &str| patterns.binary_search_by_key(&held, Pattern::as_str).is_ok();
    let own = entries.iter().filter(|entry| entry.agent == agent && is_asked(entry.pattern));
    let renewed: BTreeMap<&str, &str> =
        own.filter(|entry| ledger.stands(**entry)).map(|it| (it.pattern, it.reason)).collect();
    let mut reasons = [request.reason.as_str()].into_iter().chain(renewed.values().copied());
    let reason = reasons.find(|reason| !reason.is_empty()).unwrap_or_default();

    let shared = request.shared;
    let granted_at = ledger.now();
    let ttl = request.ttl;
    let grant = |pattern| Entry { agent, mark, pattern, shared, granted_at, ttl, reason };
    let entries: Vec<_> = patterns.iter().map(Pattern::as_str).map(grant).collect();
    let answer = Answer {
        granted: entries.iter().map(|entry| ledger.describe(*entry)).collect(),
        conflicts: Vec::new(),
        warnings: Vec::new(),
        events: Vec::new(),
        new: patterns.iter().filter(|it| !renewed.contains_key(it.as_str())).cloned().collect(),
    };
    (answer, Change { ended: Vec::new(), granted: entries })
}

/// The answer to a request for `targets`, if something is in its way.
pub(crate) fn refusal<'a>(
    ledger: &mut Ledger<'a>,
    entries: &[Entry<'a>],
    request: &Request,
    targets: &Targets,
) -> Option<Answer> {
    let is_rival =
        |entry: &Entry| entry.agent != request.agent && !(entry.shared && request.shared);
    let conflicts = ledger.conflicts(entries.iter().copied().filter(is_rival), targets);
    if conflicts.is_empty() {
        return None;
    }
    Some(Answer {
        granted: Vec::new(),
        conflicts,
        warnings: Vec::new(),
        events: Vec::new(),
        new: Vec::new(),
    })
}

/// Ends what `patterns` name, or with no pattern all that `caller` holds.
pub(crate) fn release<'a>(
    ledger: &mut Ledger<'a>,
    entries: &[Entry<'a>],
    caller: Option<&str>,
    patterns: &[Pattern],
    reach: Reach,
) -> (Released, Change<'a>) {
    let is_own = |entry: &Entry| caller == Some(entry.agent);
    let mut ended = Vec::new();
    if patterns.is_empty() {
        ended.extend(entries.iter().filter(|entry| is_own(entry) && ledger.stands(**entry)));
    }

    let mut not_held = Vec::new();
    for pattern in patterns {
        let target = [Target::Pattern(pattern.clone())];
        let target = Targets::new(&target);
        let overlaps = |entry: &Entry| target.path_in(entry.pattern).is_some();
        let is_meant = |entry: &Entry| match is_own(entry) {
            true if reach == Reach::Exact => pattern.as_str() == entry.pattern,
            true => {
                pattern.names(entry.pattern) || names_with_others(pattern, patterns, entry.pattern)
            }
            false => reach == Reach::Forced && overlaps(entry),
        };
        let before = ended.len();
        ended.extend(entries.iter().filter(|entry| is_meant(entry) && ledger.stands(**entry)));
        if ended.len() == before {
            let mut nearby = entries.iter().filter(|entry| overlaps(entry));
            let overlaps = nearby.find_map(|entry| ledger.standing(*entry));
            not_held.push(NotHeld { pattern: readable(pattern.as_str()), overlaps });
        }
    }

    ended.sort_by_key(|entry: &Entry| (entry.agent, entry.pattern));
    ended.dedup();
    let released = ended.iter().map(|entry| ledger.describe(*entry)).collect();
    (Released { released, not_held, ..Released::default() }, Change { ended, granted: Vec::new() })
}

/// Whether `all` the patterns together name each alternative of `held`, and `pattern` one of them.
/// Braces that were stored whole are typed as several patterns once a directory is among them.
fn names_with_others(pattern: &Pattern, all: &[Pattern], held: &str) -> bool {
    let alternatives = expand_braces(held).unwrap_or_default();
    alternatives.iter().any(|it| pattern.names(it))
        && alternatives.iter().all(|it| all.iter().any(|pattern| pattern.names(it)))
}
