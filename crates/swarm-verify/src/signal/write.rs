use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use locks::{Lock, Until};
use state_file::{MAX_RECORD_BYTES, Name, Reader, probe};

use super::{Fields, Outcome, Signal};
use crate::file_names::{signal_files, worker_of};
use crate::outputs::Outputs;
use crate::session::{SIGNALS_DIR, WRITER};
use crate::{Error, Session, Warning};

const LOCK_WAIT: Duration = Duration::from_secs(10);

/// A signal that is in place.
#[derive(Debug)]
pub struct Written {
    /// Its file.
    pub path: PathBuf,
    /// What the worker can still put right.
    pub warnings: Vec<Warning>,
}

/// The id of the run that a swarm is now used for, from its `.trace` file.
#[derive(Debug)]
pub(crate) struct Trace {
    pub(crate) id: String,
    pub(crate) since: SystemTime,
}

impl Signal {
    /// Writes it to a path such as `SESSION/.signals/NAME.done`. The ending follows the outcome,
    /// and a missing `.signals` is inserted.
    ///
    /// # Errors
    ///
    /// As [`Session::signal`].
    pub fn write(&self, path: &Path, now: SystemTime) -> Result<Written, Error> {
        let file = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
        let stem = [".done", ".fail", ".signal"].iter().find_map(|end| file.strip_suffix(end));
        let dir = path.parent().unwrap_or(path);
        let name = Name::parse(stem.unwrap_or(&file))?;
        let is_here = || std::env::current_dir().is_ok_and(|here| here.ends_with(SIGNALS_DIR));
        let session = match dir.to_str() {
            Some("" | ".") if is_here() => Session::new("..").only_in("."),
            _ => Session::new(dir),
        };
        let mut written = session.signal(&name, self, now)?;
        if session.is_searched && !dir.ends_with(SIGNALS_DIR) {
            let moved = format!("not in a {SIGNALS_DIR} directory, so it was put in one");
            written.warnings.insert(0, Warning::about(path, moved));
        }
        Ok(written)
    }
}

impl Trace {
    pub(crate) fn of(session: &Session) -> Result<Option<Self>, state_file::Error> {
        let Some(file) = Reader::up_to(4096).read(&session.dir().join(".trace"))? else {
            return Ok(None);
        };
        let since = file.metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Ok(Some(Self { id: file.text().trim().to_owned(), since }).filter(|it| !it.id.is_empty()))
    }
}

impl Session {
    /// Writes a worker's signal, in place of any that it had. The size and the trace are filled in
    /// if the worker left them out.
    ///
    /// # Errors
    ///
    /// If the name starts with a dot, or the signal is too large or cannot be written.
    pub fn signal(&self, name: &Name, signal: &Signal, now: SystemTime) -> Result<Written, Error> {
        let mut signal = signal.clone();
        let mut warnings = Vec::new();
        let output = signal.output.as_deref().and_then(|output| Outputs::of(self).stat_own(output));
        signal.size = signal.size.or(output.as_ref().map(|found| found.len()));
        if let (false, Some(claimed)) = (signal.failed, &signal.output) {
            let fault = match output {
                None => Some("does not exist"),
                Some(found) => (found.len() == 0 && !found.is_dir()).then_some("is empty"),
            };
            let advise = |fault| format!("the output {fault}; write it, then signal again");
            warnings.extend(fault.map(|fault| Warning::about(claimed.as_ref(), advise(fault))));
        }
        if let Outcome::Unclear(why) = Outcome::of(&Fields::parse(&signal.text(now))?) {
            warnings.push(Warning(format!("worker {name} will be invalid, as {why}")));
        }
        if signal.trace_id.is_none() {
            match Trace::of(self) {
                Ok(trace) => signal.trace_id = trace.map(|trace| trace.id),
                Err(cause) => warnings.push(Warning(cause.to_string())),
            }
        }
        let replace = |path: &Path, text: &[u8]| {
            self.create()?;
            Ok(WRITER.replace(path, text)?)
        };
        Ok(Written { path: write_with(self, name, &signal, now, replace)?, warnings })
    }
}

/// Has `put` write the signal as it is, and then removes the opposite one. Returns its path.
pub(crate) fn write_with(
    session: &Session,
    name: &Name,
    signal: &Signal,
    now: SystemTime,
    put: impl FnOnce(&Path, &[u8]) -> Result<(), Error>,
) -> Result<PathBuf, Error> {
    let name = Name::parse_visible(name.as_str())?;
    let [done, fail] = signal_files(&name).map(|file| session.signals_dir().join(file));
    let (path, opposite) = if signal.failed { (fail, done) } else { (done, fail) };
    let text = signal.text(now);
    if text.len() > MAX_RECORD_BYTES {
        return Err(Error::TooLarge(path));
    }
    refuse_other_spelling(session, &name, [&path, &opposite])?;
    put(&path, text.as_bytes())?;
    if probe(&opposite)?.is_some_and(|found| found.is_file()) {
        // Two writers that each removed the other's signal would leave none.
        let _turn = removal_lock(session.signals_dir()).acquire(&Until::after(LOCK_WAIT))?;
        if probe(&path)?.is_some() {
            WRITER.remove(&opposite)?;
        }
    }
    Ok(path)
}

/// What a writer holds while it removes a signal from `dir`. A lock on the directory leaves no
/// file behind, but on a shared mount it would exclude only this host.
pub(crate) fn removal_lock(dir: &Path) -> Lock {
    if locks::is_remote(dir) {
        Lock::flock(dir.join(".removal-lock"))
    } else {
        Lock::directory(dir)
    }
}

/// Where the file system ignores case, the signal of `API` would replace that of `api`.
fn refuse_other_spelling(session: &Session, name: &Name, files: [&Path; 2]) -> Result<(), Error> {
    if !files.iter().any(|file| file.exists()) {
        return Ok(());
    }
    // Listing the directory is slow, so it is first asked whether any spelling could clash here.
    let spellings = [name.as_str().to_uppercase(), name.as_str().to_lowercase()].map(Name::parse);
    if !spellings.iter().flatten().any(|other| name.clashes_with(other, session.signals_dir())) {
        return Ok(());
    }
    let entries = state_file::list_dir(session.signals_dir())?.into_iter();
    let mut workers = entries.filter_map(|entry| Some(worker_of(&entry.file_name())?.ok()?.0));
    match workers.find(|other| name.clashes_with(other, session.signals_dir())) {
        Some(other) => Err(Error::NameClash { name: name.clone(), other }),
        None => Ok(()),
    }
}
