use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use liveness::{Life, Process};
use locks::{Guard, Lock};
use serde::Serialize;
use state_file::{Reader, Writer};
use until::Until;

use crate::record::{Record, SlotPaths};
use crate::{Concern, Error, SlotHolder, group};

/// How often to look whether a daemon has ended.
const LOOK_EVERY: Duration = Duration::from_millis(200);

/// How long a retry waits for a daemon of the attempt before it, such as git's `gc`.
const DAEMON_PATIENCE: Duration = Duration::from_secs(3);

/// A [`Slot`](crate::Slot) that is ours. Dropping this without a [`release`](Self::release)
/// abandons the slot, as a kill would.
#[derive(Debug)]
pub struct Hold {
    slot: SlotPaths,
    record: Record,
    /// The length of the record on disk.
    written: usize,
    predecessor: Option<SlotHolder>,
    /// The leaders of the groups that still had members when their commands ended.
    leftovers: Vec<Process>,
    /// Whether a command has run since leftovers were last ended.
    may_have_leftovers: bool,
    is_cancelled: bool,
    is_on_shared_mount: bool,
    /// The lock on the record, which commands inherit. It is dropped before the slot's own.
    record_file: Guard,
    _lock: Guard,
}

impl Hold {
    pub(crate) fn begin(
        slot: SlotPaths,
        lock: Guard,
        predecessor: Option<SlotHolder>,
    ) -> Result<Self, Error> {
        let record_file = Lock::fcntl(&slot.record).acquire(&Until::after(Duration::ZERO))?;
        let mut record = Record::of_this_process();
        if let Some(predecessor) = &predecessor {
            record.note = predecessor.record.note.clone();
        }
        let mut hold = Self {
            is_on_shared_mount: locks::is_remote(&slot.record),
            slot,
            record,
            written: 0,
            predecessor,
            leftovers: Vec::new(),
            may_have_leftovers: false,
            is_cancelled: false,
            record_file,
            _lock: lock,
        };
        hold.write_record()?;
        Ok(hold)
    }

    /// The holder before us, if it abandoned the slot.
    pub fn predecessor(&self) -> Option<&SlotHolder> {
        self.predecessor.as_ref()
    }

    /// As [`SlotHolder::token`].
    pub fn token(&self) -> &str {
        &self.record.token
    }

    /// Leaves a small value for others to read as [`SlotHolder::note`], even after we were killed.
    /// Until this is called, the predecessor's note stands.
    ///
    /// # Errors
    ///
    /// If the record cannot be written.
    pub fn set_note(&mut self, note: &impl Serialize) -> Result<(), Error> {
        self.record.note = serde_json::to_value(note).unwrap_or_default();
        self.write_record()
    }

    /// Tells others why the job is not moving, or with `None` that it is again.
    ///
    /// # Errors
    ///
    /// If the record cannot be written.
    pub fn set_concern(&mut self, concern: Option<Concern>) -> Result<(), Error> {
        if self.record.concern == concern {
            return Ok(());
        }
        self.record.concern = concern;
        self.write_record()
    }

    /// A descriptor that each command of the job must inherit. It shows others that something of
    /// the job still runs, even after we were killed.
    ///
    /// # Errors
    ///
    /// If no more files can be opened.
    pub fn descriptor_to_inherit(&self) -> Result<OwnedFd, Error> {
        let copy = self.record_file.file().as_fd().try_clone_to_owned();
        Ok(copy.map_err(|cause| state_file::Error::io("use", &self.slot.record, cause))?)
    }

    /// Records that a command has started, as the leader of the process group `id`.
    ///
    /// # Errors
    ///
    /// If the record cannot be written.
    pub fn command_started(&mut self, id: u32) -> Result<(), Error> {
        self.may_have_leftovers = true;
        self.record.group = Some(id);
        self.record.leader = Process::find(id);
        self.write_record()
    }

    /// Call this just before the command is stopped, while all that it started is still below it.
    pub fn command_stopping(&mut self) {
        self.leftovers.extend(self.record.group.into_iter().flat_map(group::below));
    }

    /// Call this when the command has ended, so that what is left of its group can be ended.
    pub fn command_ended(&mut self) {
        if self.record.group.is_some_and(group::exists) {
            self.leftovers.extend(self.record.local_leader());
        }
    }

    /// Whether the slot is on a file system that may take it away from a host that is cut off.
    pub fn is_on_shared_mount(&self) -> bool {
        self.is_on_shared_mount
    }

    /// Ends whatever the commands so far have left in the background. Call this after an attempt
    /// that did not succeed, so that it cannot disturb the next one.
    ///
    /// On Linux that includes further groups that they made, as `timeout` does, though not a
    /// [daemon](Self::wait_for_leftover_daemon). Finding those takes a look at every process.
    pub fn end_leftovers(&mut self) {
        for leader in self.leftovers.drain(..) {
            group::end(&leader);
        }
        if std::mem::take(&mut self.may_have_leftovers) {
            group::heirs_of(&self.slot.record).iter().for_each(group::end);
        }
    }

    /// As [`end_leftovers`](Self::end_leftovers), but they have until then to end by themselves. A
    /// daemon is waited for too, and is not ended. Returns whether one is left.
    #[must_use]
    pub fn end_leftovers_after(&mut self, until: &Until) -> bool {
        let is_alive = |leader: &Process| leader.group_life() != Life::Dead;
        while self.leftovers.iter().any(is_alive) || group::any_other_holds(&self.slot.record) {
            if until.sleep(LOOK_EVERY / 4).is_err() {
                self.end_leftovers();
                return group::any_other_holds(&self.slot.record);
            }
        }
        self.leftovers.clear();
        self.may_have_leftovers = false;
        false
    }

    /// The id of a process group that a command so far has left behind outside our login session,
    /// unless that ends within a few seconds. Call this before a retry, which it might disturb. It
    /// is not ended, because like a tmux server it may serve others by now.
    pub fn wait_for_leftover_daemon(&self, until: &Until) -> Option<u32> {
        let find = || group::daemon_holding(&self.slot.record);
        let until = until.at_most(DAEMON_PATIENCE);
        let mut daemon = find();
        while daemon.is_some() && until.sleep(LOOK_EVERY).is_ok() {
            daemon = find();
        }
        daemon.filter(|_| !until.is_cancelled())
    }

    /// Whether someone has [asked](crate::Slot::request_cancel) us to stop, or the slot is lost.
    pub fn should_stop(&mut self) -> bool {
        let request = Reader::up_to(64).text(&self.slot.cancel).unwrap_or_default();
        self.is_cancelled |= request.is_some_and(|token| token == self.record.token);
        self.is_cancelled || matches!(self.confirm(), Err(Error::Lost(_)))
    }

    /// Whether [`should_stop`](Self::should_stop) has seen a request to cancel this very job.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled
    }

    /// Checks that the slot is still ours. Call this just before storing an attempt's result.
    ///
    /// A shared file system drops the locks of a host that it has not heard from. Another host may
    /// then have taken the slot, and its result is the one that counts.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`] if it is not, and [`Error::File`] if that cannot be told.
    pub fn confirm(&self) -> Result<(), Error> {
        match SlotHolder::read(&self.slot.record)? {
            Some(holder) if holder.record.token == self.record.token => Ok(()),
            _ => Err(Error::Lost(self.slot.record.clone())),
        }
    }

    /// Replaces or creates `path`, which is on the slot's file system, unless the slot was lost.
    ///
    /// Unlike a [`confirm`](Self::confirm) and then a write, this leaves no gap. The bytes are put
    /// in a temporary file first, and whoever takes the slot from us removes that file. So if this
    /// host stalls just after it has confirmed the slot, its rename fails when it comes back.
    ///
    /// # Errors
    ///
    /// As [`confirm`](Self::confirm), or if the file cannot be written.
    pub fn commit(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let staged = self.slot.staged(self.token());
        let commit = || {
            std::fs::write(&staged, bytes).map_err(|e| state_file::Error::io("write", path, e))?;
            self.confirm()?;
            let is_moved = Writer::unsynced().rename(&staged, path)?;
            if is_moved { Ok(()) } else { Err(Error::Lost(self.slot.record.clone())) }
        };
        commit().inspect_err(|_| drop(Writer::unsynced().remove(&staged)))
    }

    /// Frees the slot, and removes its files.
    ///
    /// # Errors
    ///
    /// As [`confirm`](Self::confirm), or if the files cannot be removed.
    pub fn release(self) -> Result<(), Error> {
        self.confirm()?;
        for file in [&self.slot.cancel, &self.slot.record, &self.slot.lock] {
            Writer::unsynced().remove(file)?;
        }
        Ok(())
    }

    /// Writes in place, because the lock is on this very file. It is one small write, padded to
    /// cover the last one, so a kill leaves the old record or the new.
    fn write_record(&mut self) -> Result<(), Error> {
        let json = serde_json::to_string(&self.record).unwrap_or_default();
        let padding = " ".repeat(self.written.saturating_sub(json.len() + 1));
        let line = [&json, &padding, "\n"].concat();
        self.written = line.len();
        let written = self.record_file.file().write_all_at(line.as_bytes(), 0);
        Ok(written.map_err(|cause| state_file::Error::io("write", &self.slot.record, cause))?)
    }
}
