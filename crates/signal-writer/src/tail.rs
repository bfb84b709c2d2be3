use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::SystemTime;

use signal_schema::Signal;
use state_file::{Lines, Reader};

use crate::log::{MAX_LINE_BYTES, signal_on};
use crate::{Error, Project};

/// Reads the signals of all of a project's agents, each once, across rotations.
#[derive(Debug)]
pub struct Tail {
    project: Project,
    /// Each agent's files, oldest first. Holding them open keeps the end of a rotated one in reach.
    open: BTreeMap<String, Vec<OpenLog>>,
    /// The last error of each agent's log, so that it is given once.
    errors: BTreeMap<String, String>,
    #[cfg(feature = "watch")]
    watcher: dir_watch::Watcher,
}

/// A signal, and who sent it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentSignal {
    /// The sender.
    pub agent: String,
    /// What it sent.
    pub signal: Signal,
}

#[derive(Debug)]
struct OpenLog {
    path: PathBuf,
    inode: u64,
    size: u64,
    lines: Lines<BufReader<File>>,
    /// The offset of a line that was given before its newline came.
    given_early: Option<u64>,
}

impl Tail {
    pub(crate) fn new(project: Project) -> Self {
        Self {
            project,
            open: BTreeMap::new(),
            errors: BTreeMap::new(),
            #[cfg(feature = "watch")]
            watcher: dir_watch::Watcher::new(),
        }
    }

    /// The signals since the last call, oldest first, without waiting. A log that cannot be read
    /// is one error at the start of the list.
    pub fn read(&mut self) -> Result<Vec<Result<AgentSignal, Error>>, Error> {
        let mut timed = Vec::new();
        for agent in self.project.agents()? {
            match self.read_agent(&agent) {
                Ok(signals) => {
                    self.errors.remove(&agent);
                    // A clock may step back, but an agent's own signals stay in their order.
                    let mut time = Some(SystemTime::UNIX_EPOCH);
                    timed.extend(signals.into_iter().map(|signal| {
                        time = time.max(signal.time());
                        (time, Ok(AgentSignal { agent: agent.clone(), signal }))
                    }));
                }
                Err(error) => {
                    if self.errors.insert(agent, error.to_string()) != Some(error.to_string()) {
                        timed.push((None, Err(error)));
                    }
                }
            }
        }
        timed.sort_by_key(|(time, _)| *time);
        Ok(timed.into_iter().map(|(_, signal)| signal).collect())
    }

    /// Blocks until there is something to [`read`](Self::read), or returns nothing at `deadline`.
    #[cfg(feature = "watch")]
    pub fn wait(
        &mut self,
        deadline: Option<std::time::Instant>,
    ) -> Result<Vec<Result<AgentSignal, Error>>, Error> {
        self.watcher.add(self.project.dir());
        while self.watcher.wait(deadline) != dir_watch::Wake::Deadline {
            let signals = self.read()?;
            if !signals.is_empty() {
                return Ok(signals);
            }
        }
        Ok(Vec::new())
    }

    fn read_agent(&mut self, agent: &str) -> Result<Vec<Signal>, Error> {
        let log = self.project.log(agent)?;
        // The current file first: a rotation in between then shows one file twice, and hides none.
        let current = OpenLog::open(log.path().to_owned())?;
        let present = [OpenLog::open(log.rotated())?, current];
        let inodes = present.each_ref().map(|file| file.as_ref().map(|file| file.inode));

        let open = self.open.entry(agent.to_owned()).or_default();
        for file in present.into_iter().flatten() {
            match open.iter_mut().find(|known| known.inode == file.inode) {
                Some(truncated) if file.size < truncated.lines.offset() => *truncated = file,
                Some(_) => {}
                None => open.push(file),
            }
        }
        let mut signals = Vec::new();
        open.iter_mut().try_for_each(|file| file.read_into(&mut signals))?;
        open.retain(|file| inodes.contains(&Some(file.inode)));
        Ok(signals)
    }
}

impl OpenLog {
    fn open(path: PathBuf) -> Result<Option<Self>, Error> {
        Ok(Reader::bulk().open(&path)?.map(|(file, metadata)| Self {
            path,
            inode: metadata.ino(),
            size: metadata.len(),
            lines: Lines::new(BufReader::new(file), MAX_LINE_BYTES),
            given_early: None,
        }))
    }

    fn read_into(&mut self, signals: &mut Vec<Signal>) -> Result<(), Error> {
        let failed = |cause| state_file::Error::io("read", &self.path, cause);
        while let Some(line) = self.lines.next_line().map_err(failed)? {
            signals.extend(signal_on(line).filter(|_| self.given_early != Some(line.offset)));
        }
        if let Some(line) = self.lines.unfinished()
            && let Some(signal) = signal_on(line)
            && self.given_early.replace(line.offset) != Some(line.offset)
        {
            signals.push(signal);
        }
        Ok(())
    }
}
