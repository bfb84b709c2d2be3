use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

use liveness::Process;
use locks::{Guard, Lock};
use rustix::process::Signal;
use serde::Serialize;
use state_file::{Reader, Writer};
use until::{Cancel, Stopped, Until};

use crate::record::Record;
use crate::watchdog::{self, Watchdog};
use crate::{Attempt, Error, Holder, Outcome, Slot, group};

/// How often a pause looks for a request to cancel.
const LOOK_EVERY: Duration = Duration::from_millis(200);

/// How long a retry waits for a daemon of the attempt before it, such as git's `gc`.
const DAEMON_PATIENCE: Duration = Duration::from_secs(3);

/// A [`Slot`] that is ours. Dropping this without a [`release`](Self::release) abandons the slot,
/// as a kill would.
#[derive(Debug)]
pub struct Hold {
    slot: Slot,
    record: Record,
    /// The length of the record on disk.
    written: usize,
    predecessor: Option<Holder>,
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
        slot: Slot,
        lock: Guard,
        predecessor: Option<Holder>,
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
    pub fn predecessor(&self) -> Option<&Holder> {
        self.predecessor.as_ref()
    }

    /// As [`Holder::token`].
    pub fn token(&self) -> &str {
        &self.record.token
    }

    /// Leaves a small value for others to read as [`Holder::note`], even after we were killed.
    /// Until this is called, the predecessor's note stands.
    ///
    /// # Errors
    ///
    /// If the record cannot be written.
    pub fn set_note(&mut self, note: &impl Serialize) -> Result<(), Error> {
        self.record.note = serde_json::to_value(note).unwrap_or_default();
        self.write_record()
    }

    /// Runs one command in a process group of its own, and waits for its end. If it does not
    /// succeed, its [leftovers](Self::end_leftovers) are ended.
    ///
    /// It is stopped, and ends as [`Cancelled`](crate::Ending::Cancelled), if `cancel` is
    /// cancelled, if someone [asks](Slot::request_cancel) for that, or if the slot is lost.
    ///
    /// # Errors
    ///
    /// [`Error::Run`] if it cannot be started, and [`Error::File`] if its stdout cannot be stored.
    pub fn run(&mut self, attempt: Attempt<'_>, cancel: &Cancel) -> Result<Outcome, Error> {
        let Attempt { run, recorder } = attempt;
        let inherited = self.record_file.as_fd().try_clone_to_owned();
        let inherited =
            inherited.map_err(|e| state_file::Error::io("use", &self.slot.record, e))?;
        let running = run.cancel_on(cancel).inherit(inherited.as_fd()).start()?;

        self.may_have_leftovers = true;
        let id = running.id();
        let start = || Watchdog::start(watchdog::STEP, move || group::signal(id, Signal::KILL));
        let watchdog = self.is_on_shared_mount.then(start).flatten();
        self.record.group = Some(id);
        self.record.leader = Process::find(id);
        self.write_record()?;
        let should_stop = || {
            watchdog.iter().for_each(Watchdog::reassure);
            self.should_stop()
        };
        let mut further_groups = Vec::new();
        let mut outcome =
            recorder.follow(running, should_stop, || further_groups.extend(group::below(id)));
        self.leftovers.extend(further_groups);
        if let (true, Ok(outcome)) = (watchdog.is_some_and(Watchdog::dismiss), &mut outcome) {
            outcome.stderr_tail = "the shared file system stopped answering".to_owned();
        }

        if group::exists(id) {
            self.leftovers.extend(self.record.local_leader());
        }
        if !outcome.as_ref().is_ok_and(Outcome::is_success) {
            self.end_leftovers();
        }
        outcome
    }

    /// Ends whatever the commands so far have left in the background. Call this when an attempt
    /// exited 0 and is rejected all the same, so that it cannot disturb the next one.
    ///
    /// On Linux that includes further groups that they made, as `timeout` does, though not a
    /// [daemon](Self::daemon). Finding those takes a look at every process.
    pub fn end_leftovers(&mut self) {
        for leader in self.leftovers.drain(..) {
            group::end(&leader);
        }
        if std::mem::take(&mut self.may_have_leftovers) {
            group::heirs_of(&self.slot.record).iter().for_each(group::end);
        }
    }

    /// The id of a process group that a command so far has left behind outside our login session,
    /// unless that ends within a few seconds. Call this before a retry, which it might disturb. It
    /// is not ended, because like a tmux server it may serve others by now.
    pub fn daemon(&self, cancel: &Cancel) -> Option<u32> {
        let find = || group::daemon_holding(&self.slot.record);
        let until = Until::after(DAEMON_PATIENCE).or_cancelled(cancel);
        let mut daemon = find();
        while daemon.is_some() && until.sleep(LOOK_EVERY).is_ok() {
            daemon = find();
        }
        daemon.filter(|_| !cancel.is_cancelled())
    }

    /// Sleeps between two attempts.
    ///
    /// # Errors
    ///
    /// [`Stopped::Cancelled`] for the reasons for which a [`run`](Self::run) is stopped.
    pub fn pause(&mut self, duration: Duration, cancel: &Cancel) -> Result<(), Stopped> {
        let (started, until) = (Instant::now(), Until::forever().or_cancelled(cancel));
        loop {
            until.check()?;
            if self.should_stop() {
                return Err(Stopped::Cancelled);
            }
            match duration.saturating_sub(started.elapsed()) {
                Duration::ZERO => return Ok(()),
                left => until.sleep(left.min(LOOK_EVERY))?,
            }
        }
    }

    /// Whether a run or a pause has seen a [request](Slot::request_cancel) to cancel this job.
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
        match Holder::read(&self.slot.record)? {
            Some(holder) if holder.record.token == self.record.token => Ok(()),
            _ => Err(Error::Lost(self.slot.record.clone())),
        }
    }

    /// Replaces or creates `path`, which is on the slot's file system, unless the slot was lost.
    ///
    /// Unlike a [`confirm`](Self::confirm) and then a write, this leaves no gap. The bytes are put
    /// in a temporary file before the check, and whoever takes the slot from us removes that file.
    /// So if this host stalls just after the check, its rename fails when it comes back.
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

    fn should_stop(&mut self) -> bool {
        let request = Reader::up_to(64).text(&self.slot.cancel).unwrap_or_default();
        self.is_cancelled |= request.is_some_and(|token| token == self.record.token);
        self.is_cancelled || matches!(self.confirm(), Err(Error::Lost(_)))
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
