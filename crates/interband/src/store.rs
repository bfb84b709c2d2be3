use std::path::{Path, PathBuf};
use std::time::SystemTime;

use state_file::{Env, Name, list_dir};

use crate::{Channel, Envelope, Error, Message, Payload};

/// A directory of channels, and the settings that apply to them.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    env: Env,
}

impl Store {
    /// The store under `root`, with the default protocol version and retention.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), env: Env::empty() }
    }

    /// The store at `$INTERBAND_ROOT`, else `~/.interband`, with the protocol version and the
    /// retention that the other `INTERBAND_*` variables set.
    ///
    /// # Errors
    ///
    /// [`Error::NoRoot`], if neither `INTERBAND_ROOT` nor `HOME` is set.
    pub fn from_env(env: &Env) -> Result<Self, Error> {
        let root =
            env.path("INTERBAND_ROOT").or_else(|| Some(env.path("HOME")?.join(".interband")));
        Ok(Self { root: root.ok_or(Error::NoRoot)?, env: env.clone() })
    }

    /// Its directory, which may not exist yet.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A channel, which need not exist.
    ///
    /// # Errors
    ///
    /// If a name would lead out of the store.
    pub fn channel(&self, namespace: &str, name: &str) -> Result<Channel, Error> {
        Ok(Channel::new(&self.root, &self.env, Name::parse(namespace)?, Name::parse(name)?))
    }

    /// The channels that exist, sorted by namespace and name.
    pub fn channels(&self) -> Result<Vec<Channel>, Error> {
        let mut channels = Vec::new();
        for namespace in subdirectories(&self.root)? {
            for name in subdirectories(&self.root.join(&namespace))? {
                channels.push(Channel::new(&self.root, &self.env, namespace.clone(), name));
            }
        }
        Ok(channels)
    }

    /// Checks that a message at `path` would replace nobody's work. A file in the store may be
    /// replaced even if it is damaged, but one elsewhere must be empty or a message.
    ///
    /// # Errors
    ///
    /// [`Error::NotMessage`].
    pub fn check_replaceable(&self, path: &Path) -> Result<(), Error> {
        let has_content = path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
        let real = path.canonicalize().ok();
        let root = self.root.canonicalize().ok();
        let is_in_store = real.zip(root).is_some_and(|(real, root)| real.starts_with(root));
        if has_content && !is_in_store && Message::load(path).is_err() {
            return Err(Error::NotMessage(path.to_owned()));
        }
        Ok(())
    }

    /// An envelope of any namespace and type, checked against that type's contract and the limits.
    /// [`Channel::envelope`] knows both for its channel.
    ///
    /// # Errors
    ///
    /// If the payload breaks the contract, or is too large.
    pub fn envelope(
        &self,
        namespace: &str,
        kind: &str,
        session_id: &str,
        payload: Payload,
        now: SystemTime,
    ) -> Result<Envelope, Error> {
        Envelope::new(&self.env, namespace, kind, session_id, payload, now)
    }
}

fn subdirectories(dir: &Path) -> Result<Vec<Name>, Error> {
    let dirs = list_dir(dir)?.into_iter().filter(|e| e.file_type().is_ok_and(|t| t.is_dir()));
    Ok(dirs.filter_map(|entry| Name::parse(entry.file_name().to_str()?).ok()).collect())
}
