use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use state_file::Writer;

use crate::Claim;

pub(crate) const SIGNALS_DIR: &str = ".signals";
/// The extra field in which `run` says where it ran, if the output could not be found otherwise.
pub(crate) const WORKDIR_KEY: &str = "workdir";
pub(crate) const WRITER: Writer = Writer::unsynced().create_parents(0o777);

/// The directory of one fan-out. Its signals are in `.signals`, and it need not exist yet.
#[derive(Clone, Debug)]
pub struct Session {
    dir: PathBuf,
    signals_dir: PathBuf,
    /// Whether signals elsewhere in the session count too.
    pub(crate) is_searched: bool,
}

impl Session {
    /// The session in `dir`, which may also be given as `dir/.signals`.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        let mut dir = dir.into();
        if dir.ends_with(SIGNALS_DIR) {
            dir.pop();
        }
        let signals_dir = dir.join(SIGNALS_DIR);
        if dir.as_os_str().is_empty() {
            dir.push(".");
        }
        Self { dir, signals_dir, is_searched: true }
    }

    /// Keeps the signals in `dir`, and looks nowhere else.
    #[must_use]
    pub fn only_in(self, dir: impl Into<PathBuf>) -> Self {
        Self { signals_dir: dir.into(), is_searched: false, ..self }
    }

    /// Its directory.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The directory that its signals belong in.
    pub fn signals_dir(&self) -> &Path {
        &self.signals_dir
    }

    pub(crate) fn stat_claimed(&self, claim: &Claim) -> Option<Metadata> {
        let output = claim.output()?;
        let at_work = |dir: &str| fs::metadata(Path::new(dir).join(output)).ok();
        claim.workdir.as_deref().and_then(at_work).or_else(|| self.stat_output(output))
    }

    /// The working directory, if it is not the session or one of its ancestors.
    pub(crate) fn foreign_workdir(&self) -> Option<String> {
        let (here, session) = (std::env::current_dir().ok()?, self.dir.canonicalize().ok()?);
        here.to_str().filter(|_| !session.starts_with(&here)).map(str::to_owned)
    }

    /// Finds an output. A relative one is tried from the working directory, then from the session
    /// and its ancestors, as the worker may have run anywhere.
    pub(crate) fn stat_output(&self, output: &str) -> Option<Metadata> {
        fs::metadata(output).ok().or_else(|| {
            let real = self.dir.canonicalize().or_else(|_| std::path::absolute(&self.dir)).ok()?;
            real.ancestors().find_map(|base| fs::metadata(base.join(output)).ok())
        })
    }
}
