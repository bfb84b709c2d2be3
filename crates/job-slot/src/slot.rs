use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use liveness::Life;
use locks::{Lock, Until};
use state_file::{Name, Writer};

use crate::record::SlotPaths;
use crate::{Error, Hold, SlotHolder, group};

/// How long processes that were just ended may take to close their files.
const CLOSING: Duration = Duration::from_millis(100);

/// The right to run one job. It is three dot-files in a directory:
///
/// - `.NAME.lock` is locked by the holder for as long as it lives. No command inherits that lock.
/// - `.NAME.run` says who the holder is, from before its first attempt until it has released the
///   slot. So this record without the first lock means that the holder was killed. The record is
///   locked too, and commands do inherit this lock. It shows whether anything that a killed holder
///   started still runs, even from another host, and even if the holder had not yet recorded it.
/// - `.NAME.cancel` asks the holder to stop.
///
/// Both locks are of the `fcntl` family, which can be probed without being taken.
#[derive(Clone, Debug)]
pub struct Slot {
    paths: SlotPaths,
}

/// Whether a job is being run.
#[derive(Clone, Debug, PartialEq)]
pub enum SlotState {
    /// Nobody runs it.
    Free,
    /// A live process runs it. Who that is, is unknown for an instant at the start and at the end.
    Held(Option<SlotHolder>),
    /// Its holder went without releasing it.
    Abandoned(SlotHolder),
}

/// The answer of [`Slot::try_take`].
#[derive(Debug)]
#[must_use]
pub enum Take {
    /// It is ours, and nothing of an earlier attempt runs.
    Taken(Box<Hold>),
    /// A live process holds it.
    Busy,
    /// Its holder is gone, but something that it started may still run, and cannot be ended from
    /// here. The text says what, and what a person can do about it.
    Survivor(String),
}

impl Slot {
    /// The slot of the job `name`, in a directory that must exist by the time it is taken.
    pub fn new(dir: &Path, name: &Name) -> Self {
        let file = |ending| dir.join(format!(".{name}.{ending}"));
        Self {
            paths: SlotPaths { lock: file("lock"), record: file("run"), cancel: file("cancel") },
        }
    }

    /// The job whose slot is held or abandoned if a file of this name exists.
    pub fn job_of(file: &OsStr) -> Option<Name> {
        let (name, ending) = file.to_str()?.strip_prefix('.')?.rsplit_once('.')?;
        Name::parse(name).ok().filter(|_| matches!(ending, "lock" | "run"))
    }

    /// Whether a live process holds it. This takes no lock, and so makes nobody else fail.
    ///
    /// # Errors
    ///
    /// If the lock cannot be probed.
    pub fn is_held(&self) -> Result<bool, Error> {
        Ok(Lock::fcntl(&self.paths.lock).is_held()?)
    }

    /// Whether its holder, or anything that a killed holder started, is known to run.
    ///
    /// # Errors
    ///
    /// If its files cannot be read.
    pub fn is_in_use(&self) -> Result<bool, Error> {
        Ok(match self.state()? {
            SlotState::Free => false,
            SlotState::Held(_) => true,
            SlotState::Abandoned(holder) => {
                holder.local_group().is_some() || Lock::fcntl(&self.paths.record).is_held()?
            }
        })
    }

    /// Who holds it, without taking it.
    ///
    /// # Errors
    ///
    /// If its files cannot be read.
    pub fn state(&self) -> Result<SlotState, Error> {
        loop {
            let before = SlotHolder::read(&self.paths.record)?;
            if self.is_held()? {
                return Ok(SlotState::Held(before));
            }
            let Some(holder) = before else { return Ok(SlotState::Free) };
            // A holder that released the slot between the two looks has removed its record.
            if SlotHolder::read(&self.paths.record)?.as_ref() == Some(&holder) {
                return Ok(SlotState::Abandoned(holder));
            }
        }
    }

    /// Takes it, unless it is held. If it was abandoned, this first ends what is left of the last
    /// attempt, which can take a few seconds.
    ///
    /// # Errors
    ///
    /// If its files cannot be used, or are of a later release.
    pub fn try_take(&self) -> Result<Take, Error> {
        let Some(lock) = Lock::fcntl(&self.paths.lock).try_acquire()? else {
            return Ok(Take::Busy);
        };
        let predecessor = SlotHolder::read(&self.paths.record)?;
        if let Some(holder) = &predecessor {
            holder.check_version(&self.paths.record)?;
            if let Some(survivor) = self.end_attempt_of(holder)? {
                return Ok(Take::Survivor(survivor));
            }
            Writer::unsynced().remove(&self.paths.staged(&holder.token()))?;
            // Ours will be a new file, so a host that was cut off and comes back cannot write to it.
            Writer::unsynced().remove(&self.paths.record)?;
        }
        Ok(Take::Taken(Box::new(Hold::begin(self.paths.clone(), lock, predecessor)?)))
    }

    /// Asks the present holder, on whichever host, to stop. A later holder ignores the request.
    /// Returns whether there was a holder to ask.
    ///
    /// # Errors
    ///
    /// If its files cannot be used.
    pub fn request_cancel(&self) -> Result<bool, Error> {
        let SlotState::Held(holder) = self.state()? else { return Ok(false) };
        if let Some(holder) = holder {
            Writer::unsynced()
                .private()
                .replace(&self.paths.cancel, holder.record.token.as_bytes())?;
        }
        Ok(true)
    }

    /// Ends the processes that a killed holder started. Returns what may be left, if anything.
    fn end_attempt_of(&self, holder: &SlotHolder) -> Result<Option<String>, Error> {
        let inherited = Lock::fcntl(&self.paths.record);
        let place = holder.elsewhere().map(|place| format!(" {place}")).unwrap_or_default();
        if let Some(leader) = holder.record.local_leader() {
            // Once its leader has gone, a group with this id might be a later one. Only a process
            // of the attempt has inherited the record, though.
            if leader.group_life() == Life::Alive || group::has_open(&leader, &self.paths.record) {
                let further = group::below(leader.pid());
                std::iter::once(&leader).chain(&further).for_each(group::end);
            }
        }
        // The holder may have been killed before it could record its command, and that command may
        // have made further groups, as `timeout` does.
        if let Some(session) = holder.record.local_session()
            && inherited.is_held()?
        {
            group::leaders_holding(&self.paths.record, session).iter().for_each(group::end);
        }
        // The first release recorded only the id, which proves nothing.
        let unproven =
            holder.record.group.filter(|id| holder.record.version == 0 && group::exists(*id));
        let mut survivor = (holder.local_group().or(unproven))
            .map(|id| format!("process group {id} may be its last attempt"));
        if survivor.is_none() {
            let is_free = Until::after(CLOSING)
                .retry(|| inherited.is_held().map(|held| (!held).then_some(())))?;
            if is_free.is_err() {
                survivor = Some(format!("a process of its last attempt still runs{place}"));
            }
        }
        let record = self.paths.record.display();
        Ok(survivor.map(|what| format!("{what}; end that, or if it is harmless remove {record}")))
    }
}
