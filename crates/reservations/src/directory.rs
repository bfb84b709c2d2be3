//! The store's files, and the one way in which they change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use locks::{Guard, Lock};
use repo_context::Repo;
use state_file::Writer;
use until::Until;

use crate::journal::{Change, Journal, Replay};
use crate::ledger::{Ending, Ledger};
use crate::renewals::Renewals;
use crate::{Error, Event, EventKind, event, losses};

/// The store's folder, which is made by the first grant.
#[derive(Clone, Debug)]
pub(crate) struct Directory {
    path: PathBuf,
    pub(crate) renewals: Renewals,
}

/// The journal, read under the lock that is still held.
pub(crate) struct Locked<'d> {
    renewals: &'d Renewals,
    pub(crate) journal: Journal,
    lock: Guard,
}

impl Directory {
    pub(crate) fn of(repo: &Repo) -> Self {
        let path = repo.state_dir().join("reservations");
        Self { renewals: Renewals::in_dir(path.join("renewed")), path }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn create(&self, repo: &Repo) -> Result<(), Error> {
        if !self.path.is_dir() {
            repo.create_state_dir()?;
            Writer::synced().private().create_dir(&self.path)?;
        }
        Ok(())
    }

    /// Needs no lock: a line that is half written counts for nothing.
    pub(crate) fn read(&self) -> Result<Journal, Error> {
        Journal::read(self.journal_path())
    }

    pub(crate) fn journal_path(&self) -> PathBuf {
        self.path.join("journal")
    }

    pub(crate) fn lock(&self, until: &Until) -> Result<Guard, Error> {
        Ok(Lock::flock(self.path.join("lock")).fenced().queued().acquire(until)?)
    }

    pub(crate) fn read_locked(&self, until: &Until) -> Result<Locked<'_>, Error> {
        let lock = self.lock(until)?;
        Ok(Locked { renewals: &self.renewals, journal: self.read()?, lock })
    }
}

impl Locked<'_> {
    /// Stores `change`, together with the end of all that has expired and of whatever else `ledger`
    /// found to be over. Returns those endings.
    pub(crate) fn commit<'a>(
        &self,
        all: &Replay<'a>,
        ledger: &mut Ledger<'a>,
        change: &Change<'a>,
    ) -> Result<Vec<Event>, Error> {
        ledger.find_expired(&all.entries);
        let over: Vec<_> = ledger.over().collect();
        let ended = over.iter().map(|(entry, _)| *entry).chain(change.ended.iter().copied());
        let change = Change { ended: ended.collect(), granted: change.granted.clone() };

        let mut events = Vec::new();
        for (ending, kind) in
            [(Ending::Expired, EventKind::Expired), (Ending::HolderGone, EventKind::HolderGone)]
        {
            let entries = over.iter().filter(|(_, it)| *it == ending).map(|(entry, _)| *entry);
            events.extend(event::by_holder(entries, |_| kind.clone()));
        }
        for lost in &events {
            // That one agent cannot be told must not keep another from its grant.
            let _ = losses::note(ledger.agents(), lost);
        }

        // First, so that a kill cannot leave a grant which hooks do not know to renew.
        if let Some(grant) = change.granted.first() {
            self.renewals.prepare(grant.agent, grant.ttl)?;
        }
        self.journal.commit(all, &change, self.lock.fence())?;

        let mut emptied: BTreeSet<&str> = change.ended.iter().map(|entry| entry.agent).collect();
        if !emptied.is_empty() {
            for kept in change.applied_to(&all.entries) {
                emptied.remove(kept.agent);
            }
        }
        for agent in emptied {
            // A file that stays only costs its agent's next hook a look at the journal.
            let _ = self.renewals.remove(agent);
        }

        Ok(events)
    }
}
