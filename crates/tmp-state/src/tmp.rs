use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use state_file::{Env, Name, file_safe};

use crate::Error;
use crate::place::{Place, is_same_file};

/// How much of a project's path goes into a name, leaving room for the text around it.
const PROJECT_KEY_CHARS: usize = 120;

/// The shared directory, and what the placeholders in names stand for.
///
/// A name that starts with `/` or `./` is a path. Any other lies under the shared directory, and
/// may have several parts, none of them `..`. `{session}` and `{project}` in a name are replaced.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tmp {
    dir: PathBuf,
    session: Option<Name>,
    project: Option<String>,
    pub(crate) clock: fn() -> SystemTime,
}

impl Tmp {
    /// Keeps guards in `dir`.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), session: None, project: None, clock: SystemTime::now }
    }

    /// Keeps guards in `$SIDEWIRE_TMP`, else `/tmp`. Shell hooks ignore `TMPDIR`, so this does.
    pub fn from_env(env: &Env) -> Self {
        Self::at(env.path("SIDEWIRE_TMP").unwrap_or_else(|| "/tmp".into()))
    }

    /// Lets `{session}` stand for this id.
    pub fn with_session(mut self, session: Name) -> Self {
        self.session = Some(session);
        self
    }

    /// Lets `{project}` stand for this absolute path, with `_` for each `/`. Where that alone
    /// would not tell it from another path, a hash is added.
    pub fn with_project(mut self, root: &Path) -> Self {
        self.project = Some(project_key(root));
        self
    }

    /// Judges the age of files by this clock in place of the system's, which still stamps them.
    pub fn with_clock(mut self, clock: fn() -> SystemTime) -> Self {
        self.clock = clock;
        self
    }

    /// The shared directory.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Whether others could have planted something at `path`: it is directly in the shared
    /// directory, or in any that everyone may write to.
    pub fn is_exposed(&self, path: &Path) -> bool {
        let parent = path.parent().filter(|dir| !dir.as_os_str().is_empty());
        let Ok(parent) = parent.unwrap_or(Path::new(".")).metadata() else { return false };
        parent.mode() & 0o002 != 0
            || self.dir.metadata().is_ok_and(|dir| is_same_file(&dir, &parent))
    }

    pub(crate) fn place(&self, name: &str) -> Result<Place, Error> {
        let (base, parts) = self.split(name, str::to_owned)?;
        Ok(Place::new(base, &parts, self.clock))
    }

    /// Splits a name into a directory that is taken on trust, and the parts below it that are not.
    /// What a placeholder stands for goes through `quote`.
    pub(crate) fn split(
        &self,
        name: &str,
        quote: fn(&str) -> String,
    ) -> Result<(PathBuf, Vec<Name>), Error> {
        let is_path = name.starts_with('/') || name.starts_with("./");
        let trimmed = name.trim_end_matches('/');
        let (base, below) = match trimmed.rfind('/').filter(|_| is_path) {
            Some(slash) => {
                let (base, last) = trimmed.split_at(slash + 1);
                (self.expand(base, str::to_owned)?.into(), last)
            }
            None => (self.dir.clone(), trimmed),
        };
        let below = self.expand(below, quote)?;
        Ok((base, below.split('/').map(Name::parse).collect::<Result<_, _>>()?))
    }

    fn expand(&self, name: &str, quote: fn(&str) -> String) -> Result<String, Error> {
        let session = self.session.as_ref().map(Name::as_str);
        let placeholders = [
            ("{project}", self.project.as_deref(), "there is no project for {project}"),
            ("{session}", session, "there is no session id for {session}"),
        ];
        let mut expanded = name.to_owned();
        for (placeholder, value, why) in placeholders {
            if name.contains(placeholder) {
                let value = value.ok_or_else(|| Error::name(name, why))?;
                expanded = expanded.replace(placeholder, &quote(value));
            }
        }
        Ok(expanded)
    }
}

fn project_key(root: &Path) -> String {
    let text = root.to_string_lossy();
    let safe = file_safe(&text);
    if safe.len() <= PROJECT_KEY_CHARS && safe.replace('_', "/") == text {
        return safe;
    }
    // FNV-1a. The standard library's hasher may change between releases, and names must not.
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    let hash = root.as_os_str().as_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step);
    format!("{}-{hash:016x}", &safe[safe.len().saturating_sub(PROJECT_KEY_CHARS)..])
}
