use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use interband::{Channel, Store};
use serde::{Deserialize, Deserializer};
use state_file::{Env, MAX_NAME_BYTES, MAX_RECORD_BYTES, Name, Reader, Writer, git_root};
use tmp_state::{MutexGuard, Tmp, Wait};

use crate::Error;

/// For what people and later sessions rely on.
pub(crate) const DURABLE: Writer = Writer::synced().create_parents(0o777);

/// For the copies of interband messages that older status lines read from `/tmp`.
pub(crate) const TMP_WRITER: Writer =
    Writer::unsynced().in_shared_dir().mode(0o600).create_parents(0o777);
pub(crate) const TMP_READER: Reader = Reader::record().in_shared_dir();

const LOCK_WAIT: Wait = Wait::UpTo(Duration::from_secs(30));

/// Where workflow state is kept, as seen from one working directory.
#[derive(Clone, Debug)]
#[must_use]
pub struct Workflow {
    pub(crate) env: Env,
    pub(crate) working_dir: PathBuf,
    pub(crate) session: Option<Name>,
    pub(crate) tmp: Tmp,
}

impl Workflow {
    /// The state that the shell hooks would use in `working_dir`, an absolute path. Touches nothing.
    ///
    /// `env` gives `HOME`, `PATH`, `SIDEWIRE_TMP`, `CLAVAIN_CHECKPOINT_FILE` and interband's root.
    pub fn from_env(env: &Env, working_dir: impl Into<PathBuf>) -> Self {
        let tmp = Tmp::from_env(env);
        Self { env: env.clone(), working_dir: working_dir.into(), session: None, tmp }
    }

    /// Acts for this session of the agent.
    pub fn with_session(mut self, session: Name) -> Self {
        self.session = Some(session);
        self
    }

    /// The nearest `.clavain` up to the git top level, else the place for one at that top level.
    /// Outside git it is the working directory's: the `~/.clavain` above is no project's.
    pub fn dir(&self) -> PathBuf {
        let top = git_root(&self.working_dir).unwrap_or(&self.working_dir);
        let within = self.working_dir.ancestors().take_while(|dir| dir.starts_with(top));
        let nearest = within.map(|dir| dir.join(".clavain")).find(|dir| dir.is_dir());
        nearest.unwrap_or_else(|| top.join(".clavain"))
    }

    pub(crate) fn scratch_dir(&self) -> PathBuf {
        self.dir().join("scratch")
    }

    pub(crate) fn home(&self) -> Result<PathBuf, Error> {
        self.env.path("HOME").ok_or(Error::NoHome)
    }

    pub(crate) fn session_id(&self) -> Option<&str> {
        self.session.as_ref().map(Name::as_str)
    }

    pub(crate) fn channel(&self, namespace: &str, name: &str) -> Result<Channel, Error> {
        Ok(Store::from_env(&self.env)?.channel(namespace, name)?)
    }

    /// The `KEY` of each `PREFIXKEY.json` in the shared directory, which may be a large one.
    pub(crate) fn keys_in_tmp(&self, prefix: &str) -> Vec<String> {
        let key = |name: &OsStr| {
            Some(name.to_str()?.strip_prefix(prefix)?.strip_suffix(".json")?.to_owned())
        };
        let entries = fs::read_dir(self.tmp.dir()).into_iter().flatten().flatten();
        entries.filter_map(|entry| key(&entry.file_name())).collect()
    }

    /// Takes the mutex of this name. Names that are cut to the same text merely share one.
    pub(crate) fn lock(&self, name: &str) -> Result<MutexGuard, Error> {
        let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
        Ok(self.tmp.mutex(name)?.lock(LOCK_WAIT)?)
    }

    pub(crate) fn lock_scratch(&self) -> Result<MutexGuard, Error> {
        let tmp = self.tmp.clone().with_project(&self.dir());
        Ok(tmp.mutex("sidewire-lock-scratch-{project}")?.lock(LOCK_WAIT)?)
    }
}

/// Refuses to write a record that [`Reader::record`] would refuse to read.
pub(crate) fn check_size(path: &Path, record: &[u8]) -> Result<(), Error> {
    if record.len() > MAX_RECORD_BYTES { Err(Error::TooLarge(path.to_owned())) } else { Ok(()) }
}

/// Reads `null` as absent: it is what jq writes for a value that it lacks.
pub(crate) fn or_default<'de, D, T>(field: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(field).map(Option::unwrap_or_default)
}
