use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use state_file::{Env, Name, file_safe};

use crate::Error;
use crate::clock::Clock;
use crate::place::{Place, is_same_file};
use crate::placeholders::{Placeholders, path_key};

/// The shared directory, and what the placeholders in names stand for.
///
/// A name that starts with `/` or `./` is a path. Any other lies under the shared directory, and
/// may have several parts, none of them `..`. `{session}`, `{project}` and `{repo}` in a name are
/// replaced.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tmp {
    dir: PathBuf,
    placeholders: Placeholders,
    pub(crate) clock: Clock,
}

impl Tmp {
    /// Keeps guards in `dir`.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), placeholders: Placeholders::default(), clock: Clock::System }
    }

    /// Keeps guards in `$SIDEWIRE_TMP`, else `/tmp`. Shell hooks ignore `TMPDIR`, so this does too.
    pub fn from_env(env: &Env) -> Self {
        Self::at(env.path("SIDEWIRE_TMP").unwrap_or_else(|| "/tmp".into()))
    }

    /// Lets `{session}` stand for this id, with `_` for each character outside `A-Z a-z 0-9 . _ -`.
    pub fn with_session(mut self, session: Name) -> Self {
        self.placeholders.session = Some(file_safe(session.as_str()));
        self
    }

    /// Lets `{project}` stand for this absolute path, with `_` for each `/`. Where that alone
    /// would not tell it from another path, a hash is added.
    pub fn with_project(mut self, root: &Path) -> Self {
        self.placeholders.project = Some(path_key(root));
        self
    }

    /// Lets `{repo}` stand for this absolute path, in the same way. Give it the root that all the
    /// worktrees of a repository have in common.
    pub fn with_repo(mut self, root: &Path) -> Self {
        self.placeholders.repo = Some(path_key(root));
        self
    }

    /// Judges the age of files by this clock in place of the system's, which still stamps them.
    pub fn with_clock(mut self, clock: fn() -> SystemTime) -> Self {
        self.clock = Clock::Given(clock);
        self
    }

    /// The shared directory.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// `text` with its placeholders replaced, for a name that is not a guard's.
    ///
    /// # Errors
    ///
    /// If it has a placeholder that was given no value.
    pub fn fill(&self, text: &str) -> Result<String, Error> {
        self.placeholders.fill(text)
    }

    /// Whether others could have planted something at `path`: it is directly in the shared
    /// directory, or in any that everyone may write to.
    pub fn is_exposed(&self, path: &Path) -> bool {
        let parent = path.parent().filter(|dir| !dir.as_os_str().is_empty());
        let Ok(parent) = parent.unwrap_or(Path::new(".")).metadata() else {
            return false;
        };
        let is_open_to_all = parent.mode() & 0o002 != 0;
        is_open_to_all || self.dir.metadata().is_ok_and(|dir| is_same_file(&dir, &parent))
    }

    /// Splits a name into a directory that is taken on trust, and the parts below it that are not.
    pub(crate) fn split(&self, name: &str) -> Result<(PathBuf, Vec<Name>), Error> {
        let is_path = name.starts_with('/') || name.starts_with("./");
        let filled = self.fill(name)?;
        let trimmed = filled.trim_end_matches('/');
        let (base, below) = match trimmed.rfind('/') {
            Some(slash) if is_path => {
                let (base, last) = trimmed.split_at(slash + 1);
                (PathBuf::from(base), last)
            }
            _ => (self.dir.clone(), trimmed),
        };
        Ok((base, below.split('/').map(Name::parse).collect::<Result<_, _>>()?))
    }

    pub(crate) fn place(&self, name: &str) -> Result<Place, Error> {
        let (base, parts) = self.split(name)?;
        let is_outside = base != self.dir;
        let mut place = Place::new(base, &parts, self.clock);
        place.is_outside = is_outside;
        Ok(place)
    }
}
