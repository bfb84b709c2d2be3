//! The progress of dispatched agents, kept in two files for each.

mod progress;
mod tracker;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use interband::{Channel, Key, Payload};
use serde::Serialize;
use state_file::parse_json;
use tmp_state::is_running;

pub use self::progress::{Progress, Summary};
pub use self::tracker::Tracker;
use crate::workflow::{TMP_READER, TMP_WRITER};
use crate::{Error, Workflow};

const TMP_PREFIX: &str = "clavain-dispatch-";

/// A dispatch that has a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Dispatch {
    /// The process that tracks it.
    pub pid: u32,
    /// Whether that process is running. If not, it was killed and the progress is its last.
    pub alive: bool,
    /// How far it has come.
    #[serde(flatten)]
    pub progress: Progress,
}

/// The two files of one dispatch.
#[derive(Debug)]
struct Files<'a> {
    workflow: &'a Workflow,
    pid: u32,
}

impl Workflow {
    /// Every dispatch that has a file, by pid, with an error for each damaged one. Changes nothing.
    pub fn dispatches(&self) -> Vec<Result<Dispatch, Error>> {
        let read = |files: Files<'_>| files.read(is_running(files.pid)).transpose();
        self.dispatch_files().filter_map(read).collect()
    }

    /// Of the dispatches whose process is running, the one that started last. Changes nothing.
    pub fn running_dispatch(&self) -> Option<Dispatch> {
        let running = self.dispatch_files().filter(|files| is_running(files.pid));
        let readable = running.filter_map(|files| files.read(true).ok()?);
        readable.max_by_key(|dispatch| dispatch.progress.started)
    }

    /// Removes the caller's files of dispatches whose process has gone. Gives each path, or why it
    /// is still there.
    pub fn remove_dead_dispatches(&self) -> Vec<Result<PathBuf, Error>> {
        let dead = self.dispatch_files().filter(|files| !is_running(files.pid));
        dead.flat_map(|files| files.remove()).collect()
    }

    fn dispatch_files(&self) -> impl Iterator<Item = Files<'_>> {
        let keys = self.dispatch_channel().ok().and_then(|channel| channel.keys().ok());
        let mut names = self.keys_in_tmp(TMP_PREFIX);
        names.extend(keys.iter().flatten().map(Key::to_string));
        let pids: BTreeSet<u32> = names.iter().filter_map(|name| name.parse().ok()).collect();
        pids.into_iter().map(|pid| Files { workflow: self, pid })
    }

    fn dispatch_channel(&self) -> Result<Channel, Error> {
        self.channel("clavain", "dispatch")
    }
}

impl Files<'_> {
    /// The shell keeps only the file in `/tmp` current, so that one comes first.
    fn read(&self, alive: bool) -> Result<Option<Dispatch>, Error> {
        let progress = match TMP_READER.json(&self.in_tmp()) {
            Ok(Some(progress)) => Some(progress),
            // Other users' dispatches are no business of ours.
            Ok(None) | Err(state_file::Error::Foreign { .. }) => self.read_interband()?,
            Err(damage) => Some(self.read_interband().ok().flatten().ok_or(damage)?),
        };
        Ok(progress.map(|progress| Dispatch { pid: self.pid, alive, progress }))
    }

    fn read_interband(&self) -> Result<Option<Progress>, Error> {
        let (channel, key) = self.in_interband()?;
        let Some(message) = channel.read(&key)? else { return Ok(None) };
        let progress = parse_json(&message.envelope.payload().to_string());
        Ok(progress.map_err(|cause| state_file::Error::Json { path: channel.path(&key), cause })?)
    }

    /// Tries both files, whatever becomes of the first.
    fn write(&self, progress: &Progress, now: SystemTime) -> Result<(), Error> {
        let line = serde_json::to_string(progress).unwrap_or_default() + "\n";
        let in_tmp = TMP_WRITER.replace(&self.in_tmp(), line.as_bytes());

        let (channel, key) = self.in_interband()?;
        let session = self.workflow.session_id().unwrap_or_default();
        channel.write(&key, &channel.envelope(session, Payload::parse(&line)?, now)?)?;
        channel.prune_if_due(now)?;
        Ok(in_tmp?)
    }

    fn remove(&self) -> Vec<Result<PathBuf, Error>> {
        let own = Some(self.in_tmp()).filter(|path| TMP_READER.open(path).is_ok());
        let message = self.in_interband().ok().map(|(channel, key)| channel.path(&key));
        let remove = |path: PathBuf| Ok(TMP_WRITER.remove(&path)?.then_some(path));
        own.into_iter().chain(message).map(remove).filter_map(Result::transpose).collect()
    }

    fn in_tmp(&self) -> PathBuf {
        self.workflow.tmp.dir().join(format!("{TMP_PREFIX}{}.json", self.pid))
    }

    fn in_interband(&self) -> Result<(Channel, Key), Error> {
        Ok((self.workflow.dispatch_channel()?, Key::parse(&self.pid.to_string())?))
    }
}
