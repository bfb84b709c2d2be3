use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{BufReader, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use signal_schema::Signal;
use state_file::{Lines, Reader};

use crate::log::{MAX_LINE_BYTES, signal_on};
use crate::{Error, Project};

/// How many files stay open between reads. The end of an open log can still be read after two
/// rotations have removed it, and that of any other after one. But a project may have more agents
/// than a process may have open files.
const MAX_OPEN_FILES: usize = 32;

/// Reads the signals of all of a project's agents, each once, across rotations.
#[derive(Debug)]
pub struct Tail {
    logs: Logs,
    #[cfg(feature = "watch")]
    watcher: dir_watch::Watcher,
}

/// A signal, and who sent it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentSignal {
    /// The sender.
    pub agent: String,
    /// What it sent.
    pub signal: Signal,
}

/// How far each of a project's logs has been read.
#[derive(Debug)]
struct Logs {
    project: Project,
    /// For each agent, its files, oldest first.
    positions: BTreeMap<String, Vec<Position>>,
    open_files: usize,
    /// The last error of each agent's log, so that it is given once.
    errors: BTreeMap<String, String>,
}

/// How far one file has been read.
#[derive(Debug)]
struct Position {
    id: FileId,
    offset: u64,
    /// Whether the line at `offset` was given before its newline came.
    is_line_given: bool,
    file: Option<File>,
}

/// The inode number, and the time of creation, since a new file often gets a removed one's number.
type FileId = (u64, Option<SystemTime>);

impl Project {
    /// A reader of all agents' signals, from the oldest that is kept.
    pub fn tail(&self) -> Tail {
        Tail {
            logs: Logs {
                project: self.clone(),
                positions: BTreeMap::new(),
                open_files: 0,
                errors: BTreeMap::new(),
            },
            #[cfg(feature = "watch")]
            watcher: dir_watch::Watcher::new(),
        }
    }
}

impl Tail {
    /// The signals since the last call, oldest first, without waiting. A log that cannot be read
    /// is one error at the start of the list.
    pub fn read(&mut self) -> Result<Vec<Result<AgentSignal, Error>>, Error> {
        self.logs.read()
    }

    /// Blocks until there is something to [`read`](Self::read), or returns nothing once `until` has ended.
    #[cfg(feature = "watch")]
    pub fn wait(&mut self, until: &until::Until) -> Result<Vec<Result<AgentSignal, Error>>, Error> {
        self.watcher.add(self.logs.project.dir());
        let found = self.watcher.look_until(until, |_| {
            self.logs.read().map(|signals| Some(signals).filter(|signals| !signals.is_empty()))
        });
        Ok(found?.unwrap_or_default())
    }
}

impl Logs {
    fn read(&mut self) -> Result<Vec<Result<AgentSignal, Error>>, Error> {
        let mut timed = Vec::new();
        for agent in self.project.agents()? {
            match self.read_agent(&agent) {
                Ok(signals) => {
                    self.errors.remove(&agent);
                    // A clock may step back, but an agent's own signals stay in their order.
                    let mut time = Some(SystemTime::UNIX_EPOCH);
                    for signal in signals {
                        time = time.max(signal.time());
                        timed.push((time, Ok(AgentSignal { agent: agent.clone(), signal })));
                    }
                }
                Err(error) => {
                    let last_error = self.errors.insert(agent, error.to_string());
                    if last_error != Some(error.to_string()) {
                        timed.push((None, Err(error)));
                    }
                }
            }
        }
        timed.sort_by_key(|(time, _)| *time);
        Ok(timed.into_iter().map(|(_, signal)| signal).collect())
    }

    fn read_agent(&mut self, agent: &str) -> Result<Vec<Signal>, Error> {
        let log = self.project.log(agent)?;
        // The current file is opened first. If a rotation comes between the two, one file is then
        // opened twice, where the other order would miss one.
        let current = Reader::bulk().open(log.path())?;
        let rotated = Reader::bulk().open(&log.rotated())?;

        let positions = self.positions.entry(agent.to_owned()).or_default();
        self.open_files -= positions.iter().filter(|known| known.file.is_some()).count();
        let mut present = Vec::new();
        for (file, metadata) in [rotated, current].into_iter().flatten() {
            present.push(file_id(&metadata));
            reopen(positions, file, &metadata);
        }
        let mut signals = Vec::new();
        let read = positions.iter_mut().try_for_each(|it| it.read_into(&mut signals, log.path()));

        positions.retain(|known| present.contains(&known.id));
        for position in positions {
            if self.open_files < MAX_OPEN_FILES {
                self.open_files += 1;
            } else {
                position.file = None;
            }
        }
        read.map(|()| signals)
    }
}

impl Position {
    /// An error names `log`.
    fn read_into(&mut self, signals: &mut Vec<Signal>, log: &Path) -> Result<(), Error> {
        let Some(mut file) = self.file.as_ref() else { return Ok(()) };
        let failed = |cause| state_file::Error::io("read", log, cause);
        file.seek(SeekFrom::Start(self.offset)).map_err(failed)?;
        let mut lines = Lines::new(BufReader::new(file), MAX_LINE_BYTES).starting_at(self.offset);
        while let Some(line) = lines.next_line().map_err(failed)? {
            if !self.is_line_given {
                signals.extend(signal_on(line));
            }
            self.is_line_given = false;
        }
        self.offset = lines.offset();
        if !self.is_line_given
            && let Some(signal) = lines.unfinished().and_then(signal_on)
        {
            self.is_line_given = true;
            signals.push(signal);
        }
        Ok(())
    }
}

/// Gives `file` to the position in it, which is its start if it is new or has been truncated.
fn reopen(positions: &mut Vec<Position>, file: File, metadata: &Metadata) {
    let id = file_id(metadata);
    let start = Position { id, offset: 0, is_line_given: false, file: Some(file) };
    match positions.iter_mut().find(|known| known.id == id) {
        Some(known) if metadata.len() < known.offset => *known = start,
        Some(known) => known.file = start.file,
        None => positions.push(start),
    }
}

fn file_id(metadata: &Metadata) -> FileId {
    (metadata.ino(), metadata.created().ok())
}
