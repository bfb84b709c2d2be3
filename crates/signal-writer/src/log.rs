use std::path::{Path, PathBuf};
use std::time::Duration;

use locks::{Guard, Lock, Until};
use signal_schema::Signal;
use state_file::{Env, Line, LinesFromEnd, Name, Reader, Writer, decode};

use crate::Error;
#[cfg(feature = "mirror")]
use crate::mirror;
use crate::origin::{Origin, Owner, link_of};

const WRITER: Writer = Writer::unsynced().create_parents(0o700);
const LOCK_WAIT: Duration = Duration::from_secs(10);

/// Our lines are under 200 bytes. Other writers' may be longer, and are read up to this length.
pub(crate) const MAX_LINE_BYTES: usize = 64 << 10;

/// One agent's signals.
#[derive(Clone, Debug)]
pub struct Log {
    /// Says where the mirror is.
    #[cfg_attr(not(feature = "mirror"), expect(dead_code))]
    env: Env,
    origin: Option<Origin>,
    session_id: Option<String>,
    name: Name,
    pub(crate) owner: Owner,
    path: PathBuf,
    rotate_at: u64,
}

/// A signal that is in the log.
#[derive(Debug)]
pub struct Emitted {
    /// Why it is not in the mirror too, if it is not.
    pub mirror_error: Option<Error>,
}

impl Log {
    pub(crate) fn new(env: &Env, dir: &Path, origin: Option<Origin>, name: Name) -> Self {
        let path = dir.join(format!("{name}.jsonl"));
        let owner = origin.as_ref().map_or(Owner::Unknown, |origin| origin.owner_of(&path));
        Self { env: env.clone(), origin, session_id: None, name, owner, path, rotate_at: 1 << 20 }
    }

    /// The size at which the log becomes `NAME.jsonl.1`, replacing the last one. The default is
    /// 1 MiB.
    #[must_use]
    pub fn rotate_at(mut self, bytes: u64) -> Self {
        self.rotate_at = bytes.max(1);
        self
    }

    /// The session that the mirror names as the sender, in place of the one in the environment.
    #[must_use]
    pub fn with_session(mut self, id: &str) -> Self {
        self.session_id = Some(id.to_owned());
        self
    }

    /// `SLUG-AGENT`, which is also its key in the mirror.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// The file that signals are appended to.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Appends a signal, and mirrors it.
    ///
    /// # Errors
    ///
    /// If the log cannot be locked or written. A failed mirror is [`Emitted::mirror_error`].
    pub fn emit(&self, signal: &Signal) -> Result<Emitted, Error> {
        let _lock = self.lock_with_room()?;
        if let (Some(origin), Owner::Unknown) = (&self.origin, self.owner) {
            // Without its mark the log is merely seen by a repository of the same name too.
            let _ = origin.mark(&self.path);
        }
        WRITER.append_line(&self.path, &signal.to_string())?;
        #[cfg(feature = "mirror")]
        let mirror_error =
            mirror::write(&self.env, self.name(), self.session_id.as_deref(), signal)
                .err()
                .map(Error::Mirror);
        #[cfg(not(feature = "mirror"))]
        let mirror_error = None;
        Ok(Emitted { mirror_error })
    }

    /// The last valid signal. The log is read from its end, so its size does not matter.
    pub fn latest(&self) -> Result<Option<Signal>, Error> {
        Ok(self.recent(1)?.pop())
    }

    /// Up to `count` of the last valid signals, newest first.
    pub fn recent(&self, count: usize) -> Result<Vec<Signal>, Error> {
        let mut signals = last_signals(&self.path, count)?;
        if signals.len() < count {
            signals.extend(last_signals(&self.rotated(), count - signals.len())?);
        }
        Ok(signals)
    }

    /// Removes the log and its mirror, for an agent that has gone for good. A log that is not known
    /// to be this repository's stays.
    pub fn remove(&self) -> Result<(), Error> {
        if self.owner != Owner::Us {
            return Ok(());
        }
        #[cfg(feature = "mirror")]
        mirror::remove(&self.env, self.name()).map_err(Error::Mirror)?;
        for file in [self.rotated(), self.path.clone(), link_of(&self.path)] {
            WRITER.remove(&file)?;
        }
        Ok(())
    }

    pub(crate) fn rotated(&self) -> PathBuf {
        self.path.with_added_extension("1")
    }

    /// Locks the log itself, rotating it first if it is full. Without the lock, two writers that
    /// both found it full would rotate twice, and the second would replace the first's archive.
    fn lock_with_room(&self) -> Result<Guard, Error> {
        let lock = Lock::flock(&self.path);
        loop {
            let guard = match lock.acquire(&Until::after(LOCK_WAIT)) {
                Err(error) if error.is_not_found() => {
                    WRITER.create_dir(self.path.parent().unwrap_or(Path::new(".")))?;
                    lock.acquire(&Until::after(LOCK_WAIT))?
                }
                acquired => acquired?,
            };
            let found = guard.file().metadata();
            let size = found.map_err(|e| state_file::Error::io("read", &self.path, e))?.len();
            if size < self.rotate_at {
                return Ok(guard);
            }
            WRITER.rename(&self.path, &self.rotated())?;
        }
    }
}

/// The signal on a line, unless it is blank, torn or of another version.
pub(crate) fn signal_on(line: Line<'_>) -> Option<Signal> {
    decode(line.bytes?).parse().ok()
}

fn last_signals(path: &Path, count: usize) -> Result<Vec<Signal>, Error> {
    let mut signals = Vec::new();
    if let Some((file, metadata)) = Reader::bulk().open(path)? {
        let mut lines = LinesFromEnd::new(&file, 0..metadata.len(), MAX_LINE_BYTES);
        while signals.len() < count
            && let Some(line) =
                lines.next_line().map_err(|e| state_file::Error::io("read", path, e))?
        {
            signals.extend(signal_on(line));
        }
    }
    Ok(signals)
}
