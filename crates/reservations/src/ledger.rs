//! Which entries of the journal still stand, and which of them are in a caller's way.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use agents::Agents;
use liveness::Life;
use state_file::Env;

use crate::holder::HolderRecord;
use crate::journal::Entry;
use crate::paths::Target;
use crate::pattern::{Ends, readable};
use crate::renewals::Renewals;
use crate::{Conflict, Pattern, Reservation};

/// Judges entries at one moment. It looks up the time and each holder once, and only if needed.
pub(crate) struct Ledger<'a> {
    renewals: &'a Renewals,
    agents: &'a Agents,
    env: &'a Env,
    now: OnceCell<Duration>,
    holders: BTreeMap<&'a str, HolderRecord>,
    renewed_at: BTreeMap<&'a str, Duration>,
    /// The entries that were found to be over.
    over: BTreeMap<(&'a str, &'a str), (Entry<'a>, Ending)>,
}

/// Why a reservation is over although nobody released it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ending {
    Expired,
    HolderGone,
}

impl<'a> Ledger<'a> {
    pub(crate) fn new(renewals: &'a Renewals, agents: &'a Agents, env: &'a Env) -> Self {
        Self {
            renewals,
            agents,
            env,
            now: OnceCell::new(),
            holders: BTreeMap::new(),
            renewed_at: BTreeMap::new(),
            over: BTreeMap::new(),
        }
    }

    pub(crate) fn agents(&self) -> &'a Agents {
        self.agents
    }

    pub(crate) fn now(&self) -> Duration {
        *self.now.get_or_init(|| self.renewals.now())
    }

    /// The reservation that `entry` is, or `None` if it is over.
    pub(crate) fn standing(&mut self, entry: Entry<'a>) -> Option<Reservation> {
        self.stands(entry).then(|| self.describe(entry))
    }

    /// Whether `entry` still counts. One that does not is noted for [`over`](Self::over).
    pub(crate) fn stands(&mut self, entry: Entry<'a>) -> bool {
        let ending = if self.holder(entry.agent).life(entry.mark) == Life::Dead {
            Ending::HolderGone
        } else if self.now() > self.expiry(entry) {
            Ending::Expired
        } else {
            return true;
        };
        self.over.insert((entry.agent, entry.pattern), (entry, ending));
        false
    }

    /// Notes the entries that have run out, looking up no holder whose grant is too recent for it.
    pub(crate) fn find_expired(&mut self, entries: &[Entry<'a>]) {
        let now = self.now();
        for entry in entries.iter().filter(|entry| now > entry.granted_at + entry.ttl) {
            self.stands(*entry);
        }
    }

    /// One conflict for each of `entries` that stands and has a path in common with a target.
    pub(crate) fn conflicts(
        &mut self,
        entries: impl IntoIterator<Item = Entry<'a>>,
        targets: &Targets,
    ) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        for entry in entries {
            if let Some(path) = targets.path_in(entry.pattern) {
                conflicts.extend(self.standing(entry).map(|held| Conflict { path, held }));
            }
        }
        conflicts.sort_by_cached_key(|it| (it.path.clone(), it.held.agent.clone()));
        conflicts
    }

    pub(crate) fn describe(&mut self, entry: Entry<'a>) -> Reservation {
        let left = self.expiry(entry).saturating_sub(self.now());
        let holder = self.holder(entry.agent);
        Reservation {
            pattern: readable(entry.pattern),
            agent: entry.agent.to_owned(),
            shared: entry.shared,
            reason: (!entry.reason.is_empty()).then(|| entry.reason.to_owned()),
            life: holder.life(entry.mark),
            host: holder.other_host(),
            expires_in_secs: left.as_secs() + u64::from(left.subsec_nanos() > 0),
        }
    }

    /// The entries that this ledger was asked about and found to be over.
    pub(crate) fn over(&self) -> impl Iterator<Item = (Entry<'a>, Ending)> {
        self.over.values().copied()
    }

    fn expiry(&mut self, entry: Entry<'a>) -> Duration {
        let renewed_at = self.renewed_at.entry(entry.agent).or_insert_with(|| {
            let renewal = self.renewals.last(entry.agent).ok().flatten();
            renewal.map(|renewal| renewal.at).unwrap_or_default()
        });
        let limit = entry.granted_at.max(*renewed_at) + entry.ttl;
        if self.now() <= limit {
            return limit;
        }
        // No hook runs during one long tool call, so nothing has renewed it for an agent at work.
        let env = self.env;
        match self.holder(entry.agent).working_since(env) {
            Some(since) if since <= UNIX_EPOCH + limit => self.now() + entry.ttl,
            _ => limit,
        }
    }

    fn holder(&mut self, agent: &'a str) -> &HolderRecord {
        self.holders.entry(agent).or_insert_with(|| HolderRecord::named(self.agents, agent))
    }
}

/// What one call asks about, ready to be compared with many stored patterns.
pub(crate) struct Targets<'a>(Vec<(Ends<'a>, &'a Target)>);

impl<'a> Targets<'a> {
    pub(crate) fn new(targets: &'a [Target]) -> Self {
        Self(targets.iter().map(|target| (target.ends(), target)).collect())
    }

    /// A quick test: `false` proves that [`path_in`](Self::path_in) finds nothing.
    pub(crate) fn may_overlap(&self, held: &str) -> bool {
        let held = Ends::of_pattern(held);
        self.0.iter().any(|(ends, _)| ends.may_overlap(held))
    }

    /// A path of some target that the stored pattern `held` covers.
    pub(crate) fn path_in(&self, held: &str) -> Option<String> {
        let held_ends = Ends::of_pattern(held);
        let mut candidates =
            self.0.iter().filter(|(ends, _)| ends.may_overlap(held_ends)).peekable();
        candidates.peek()?;
        let held: Pattern = held.parse().ok()?;
        candidates.find_map(|(_, target)| target.path_in(&held))
    }
}
