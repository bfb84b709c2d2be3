//! The calls that block until the store changes.

use std::path::Path;
use std::time::Instant;

use dir_watch::{Wake, Watcher};

use crate::{AgentId, Board, Delivery, Error, Filter, Inbox, Next, NextClaim};

impl Board<'_> {
    /// As [`claim_next`](Self::claim_next), but waits while tasks are unfinished and none is
    /// ready. [`Next::NoneReady`] means that `deadline` passed.
    pub fn claim_next_until(
        &self,
        agent: &AgentId,
        deadline: Option<Instant>,
    ) -> Result<NextClaim, Error> {
        let is_task = |path: &Path| path.extension().is_some_and(|extension| extension == "json");
        let mut watcher = watching(&self.team.tasks_dir);
        loop {
            let claim = self.claim_next(agent)?;
            if claim.next != Next::NoneReady || !changes(&mut watcher, is_task, deadline) {
                return Ok(claim);
            }
        }
    }
}

impl Inbox<'_> {
    /// As [`read`](Self::read), but waits for a message. The delivery is empty if `deadline`
    /// passed. Other readers have their turns meanwhile.
    pub fn read_until(
        &self,
        filter: Filter,
        deadline: Option<Instant>,
    ) -> Result<Delivery<'_>, Error> {
        let mut watcher = watching(&self.team.inboxes_dir());
        loop {
            let delivery = self.read(filter)?;
            if !delivery.mail().messages.is_empty()
                || !changes(&mut watcher, |path| path == self.path, deadline)
            {
                return Ok(delivery);
            }
        }
    }
}

fn watching(dir: &Path) -> Watcher {
    let mut watcher = Watcher::new();
    watcher.add(dir);
    watcher
}

/// Blocks until a file that matters may have changed. Returns `false` at the deadline.
fn changes(
    watcher: &mut Watcher,
    matters: impl Fn(&Path) -> bool,
    deadline: Option<Instant>,
) -> bool {
    loop {
        match watcher.wait(deadline) {
            Wake::Deadline => return false,
            Wake::Changed(paths) if !paths.iter().any(|path| matters(path)) => {}
            Wake::Changed(_) | Wake::Rescan => return true,
        }
    }
}
