use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use locks::{Lock, Wait};
use state_file::{MAX_RECORD_BYTES, Name, Reader};

use crate::claims::file_names;
use crate::session::{SIGNALS_DIR, WRITER};
use crate::{Error, Session, Signal, Warning};

const LOCK_WAIT: Wait = Wait::UpTo(Duration::from_secs(10));

/// A signal that is in place.
#[derive(Debug)]
#[non_exhaustive]
pub struct Written {
    /// Its file.
    pub path: PathBuf,
    /// What the worker can still put right.
    pub warnings: Vec<Warning>,
}

impl Signal {
    /// Writes it to a path such as `SESSION/.signals/NAME.done`. The ending follows the outcome,
    /// and a missing `.signals` is inserted.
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

impl Session {
    /// Writes a worker's signal, in place of any that it had.
    pub fn signal(&self, name: &Name, signal: &Signal, now: SystemTime) -> Result<Written, Error> {
        let name = Name::parse_visible(name.as_str())?;
        let [done, fail] = file_names(&name).map(|file| self.signals_dir().join(file));
        let (path, opposite) = if signal.failed { (fail, done) } else { (done, fail) };

        let (mut signal, mut warnings) = (signal.clone(), Vec::new());
        let output = signal.output.as_deref().and_then(|output| self.stat_output(output));
        signal.size = signal.size.or(output.as_ref().map(|found| found.len()));
        if let (false, Some(claimed)) = (signal.failed, &signal.output) {
            let fault = match output {
                None => Some("does not exist"),
                Some(found) => (found.len() == 0 && !found.is_dir()).then_some("is empty"),
            };
            let advise = |fault| format!("the output {fault}; write it, then signal again");
            warnings.extend(fault.map(|fault| Warning::about(claimed.as_ref(), advise(fault))));
        }
        if signal.trace_id.is_none() {
            let trace = Reader::up_to(4096).text(&self.dir().join(".trace"));
            let trace = trace.map_err(|cause| warnings.push(Warning(cause.to_string())));
            let trace = trace.unwrap_or_default().unwrap_or_default();
            signal.trace_id = Some(trace.trim().to_owned()).filter(|id| !id.is_empty());
        }

        let text = signal.text(now);
        if text.len() > MAX_RECORD_BYTES {
            return Err(Error::TooLarge(path));
        }
        WRITER.replace(&path, text.as_bytes())?;
        if opposite.is_file() {
            // Two writers that each removed the other's signal would leave none.
            let _turn = Lock::directory(self.signals_dir()).acquire(LOCK_WAIT)?;
            if path.exists() {
                WRITER.remove(&opposite)?;
            }
        }
        Ok(Written { path, warnings })
    }
}
