use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use state_file::{Env, Reader, Writer, probe};

use crate::checkout::{Checkout, join, real_path};
use crate::state_dir::{STATE_DIR, StateDir};
use crate::{FileError, Obstacle};

/// Its presence tells a project that was set up from one in which a store only made the folder.
const SETTINGS_FILE: &str = "project.json";
const SETTINGS_VERSION: u32 = 1;

/// A project, as it is seen from one working directory.
///
/// In git, it is all the worktrees of the nearest repository; a submodule is a project of its own.
/// Outside git it is the nearest directory that holds `.sidewire/`, else the working directory.
/// The home counts as such only if it was set up.
/// `$SIDEWIRE_PROJECT` names it outright.
#[derive(Clone, Debug)]
pub struct Repo {
    working_dir: PathBuf,
    root: PathBuf,
    /// The worktree that holds the working directory, else that of a project named outright.
    checkout: Option<Checkout>,
    is_named_outright: bool,
    pub(crate) state: StateDir,
}

#[derive(Default, Serialize, Deserialize)]
struct Settings {
    team: Option<String>,
}

impl Repo {
    /// The project of `working_dir`, which should be absolute. As in git, symbolic links on the way
    /// are resolved first. Writes nothing.
    ///
    /// # Errors
    ///
    /// If an [outage](FileError::is_outage) hides what may be the top of the project, or
    /// `$SIDEWIRE_PROJECT` is not there.
    pub fn find(env: &Env, working_dir: impl Into<PathBuf>) -> Result<Self, FileError> {
        let working_dir = real_path(&working_dir.into());
        let enclosing_checkout =
            working_dir.ancestors().find_map(|dir| Checkout::at(dir).transpose());
        let enclosing_checkout = enclosing_checkout.transpose()?;

        let named = env.path("SIDEWIRE_PROJECT").map(|named| join(&working_dir, &named));
        let (root, project_checkout) = match &named {
            Some(named) => {
                let failed = |cause| FileError::io("use $SIDEWIRE_PROJECT,", named, cause);
                let named = named.canonicalize().map_err(failed)?;
                let checkout = Checkout::at(&named)?.or_else(|| Checkout::bare(&named));
                (checkout.as_ref().map_or(named, |it| it.root.clone()), checkout)
            }
            None => {
                let bare = || working_dir.ancestors().find_map(Checkout::bare);
                match enclosing_checkout.clone().or_else(bare) {
                    Some(checkout) => (checkout.root.clone(), Some(checkout)),
                    None => (root_outside_git(env, &working_dir)?, None),
                }
            }
        };
        let state = match &project_checkout {
            Some(checkout) => StateDir::in_git(checkout)?,
            None => StateDir::outside_git(&root),
        };
        let checkout = enclosing_checkout.or(project_checkout);
        Ok(Self { working_dir, root, checkout, is_named_outright: named.is_some(), state })
    }

    /// The directory that it was found from.
    pub fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    /// The main worktree, or the git directory of a bare repository. It is the same from every
    /// worktree, so it identifies the project.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The main worktree, or `None` if the repository is bare. It differs from the root only in one
    /// made with `--separate-git-dir`, where git's files do not lead back to it.
    pub fn main_worktree(&self) -> Option<&Path> {
        match &self.checkout {
            Some(checkout) if checkout.is_separate_from_git_dir() => Some(&checkout.top),
            Some(checkout) if checkout.common_dir == self.root => None,
            _ => Some(&self.root),
        }
    }

    /// The top level of the worktree that we are in. Outside git it is the [root](Self::root).
    pub fn worktree(&self) -> &Path {
        self.git_top().unwrap_or(&self.root)
    }

    /// The top level of the worktree that we are in, or `None` outside git.
    pub fn git_top(&self) -> Option<&Path> {
        Some(&self.checkout.as_ref()?.top)
    }

    /// The git directory that all worktrees share, which has `config` and `hooks`.
    pub fn common_git_dir(&self) -> Option<&Path> {
        Some(&self.checkout.as_ref()?.common_dir)
    }

    /// The git directory that this linked worktree names, if that has moved or is not mounted here.
    /// The project's state is then out of reach.
    pub fn missing_git_dir(&self) -> Option<&Path> {
        self.common_git_dir().filter(|dir| !self.is_named_outright && !dir.exists())
    }

    /// The root's name, without the `.git` of a bare repository. Two projects may share it.
    pub fn name(&self) -> String {
        let is_bare = self.common_git_dir() == Some(&self.root);
        let mut names = self.root.iter().rev().map(|name| name.to_string_lossy());
        match names.next() {
            Some(name) if is_bare && name == ".bare" => names.next().unwrap_or(name).into_owned(),
            Some(name) if is_bare => name.trim_end_matches(".git").to_owned(),
            name => name.unwrap_or_default().into_owned(),
        }
    }

    /// The branch of the worktree that we are in, or the start of its commit if it has none.
    pub fn branch(&self) -> Option<String> {
        self.checkout.as_ref()?.branch()
    }

    /// The root, and then every linked worktree that still exists.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let ours = self.checkout.iter().filter(|checkout| checkout.root == self.root);
        [self.root.clone()].into_iter().chain(ours.flat_map(Checkout::linked)).collect()
    }

    /// The nearest directory, at or above the working directory, that holds one of `markers`.
    ///
    /// In git the search ends at the top of this worktree, or of the main one if this is inside it.
    /// Outside git it ends at the root of a project that [was set up](Self::is_initialized).
    ///
    /// # Errors
    ///
    /// On an outage, which may hide a marker.
    pub fn nearest(&self, markers: &[&str]) -> Result<Option<&Path>, FileError> {
        self.nearest_where(|dir| {
            for &marker in markers {
                let is_there = match marker {
                    ".git" => self.git_top() == Some(dir),
                    _ => exists(&dir.join(marker))?,
                };
                if is_there {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    pub(crate) fn nearest_where(
        &self,
        is_wanted: impl Fn(&Path) -> Result<bool, FileError>,
    ) -> Result<Option<&Path>, FileError> {
        let ceiling = match &self.checkout {
            Some(checkout) if checkout.top.starts_with(&checkout.root) => &checkout.root,
            Some(checkout) => &checkout.top,
            None if exists(&self.settings_file())? => &self.root,
            None => Path::new(""),
        };
        for dir in self.working_dir.ancestors().take_while(|dir| dir.starts_with(ceiling)) {
            if is_wanted(dir)? {
                return Ok(Some(dir));
            }
        }
        Ok(None)
    }

    /// The directory that should hold `store`, a relative path such as `.clavain`, for a
    /// store that other tools share. `own` is the directory that those tools would choose.
    ///
    /// The first of these applies:
    ///
    /// 1. a project that is named outright has it in its root;
    /// 2. if `own` already holds the store, it stays there;
    /// 3. a project that was set up has it in its root;
    /// 4. a linked worktree uses the main one's: in the folder that corresponds to `own` if the
    ///    store is there, else in the root;
    /// 5. it is in `own`.
    ///
    /// # Errors
    ///
    /// On an outage, which may hide a store.
    pub fn store_base(&self, store: &str, own: &Path) -> Result<PathBuf, FileError> {
        self.base_where(own, |dir| exists(&dir.join(store)))
    }

    pub(crate) fn base_where(
        &self,
        own: &Path,
        holds_store: impl Fn(&Path) -> Result<bool, FileError>,
    ) -> Result<PathBuf, FileError> {
        if self.is_named_outright || own == self.root {
            return Ok(self.root.clone());
        }
        if holds_store(own)? {
            return Ok(own.to_owned());
        }
        if exists(&self.settings_file())? {
            return Ok(self.root.clone());
        }
        if self.worktree() == self.root {
            return Ok(own.to_owned());
        }
        Ok(match own.strip_prefix(self.worktree()) {
            Ok(folder) if folder != "" && holds_store(&self.root.join(folder))? => {
                self.root.join(folder)
            }
            _ => self.root.clone(),
        })
    }

    /// The folder of all our state, which may not exist yet: `sidewire` in the common git directory,
    /// or outside git `.sidewire` in the root.
    ///
    /// The first call moves a `.sidewire` that lies in a repository into the git directory. While
    /// there is an [obstacle](Self::state_obstacle) to that, it is used where it is.
    pub fn state_dir(&self) -> PathBuf {
        self.state.path().to_owned()
    }

    /// Makes that folder, private and hidden from git, and returns it.
    ///
    /// # Errors
    ///
    /// If it cannot be created, as when the project has gone.
    pub fn create_state_dir(&self) -> Result<PathBuf, FileError> {
        self.state.create()?;
        Ok(self.state_dir())
    }

    /// Why `.sidewire` is still in the worktree, if it is.
    pub fn state_obstacle(&self) -> Option<&Obstacle> {
        self.state.obstacle()
    }

    /// Fails in a worktree that has lost its repository, where the state would seem to be empty.
    pub fn require_state(&self) -> Result<(), FileError> {
        self.state.require_reachable()
    }

    /// Has git ignore `path`, a file of ours that another tool looks for in the worktree. Outside
    /// git it does nothing.
    pub fn hide_from_git(&self, path: &Path) -> Result<(), FileError> {
        self.checkout.as_ref().map_or(Ok(()), |checkout| checkout.exclude(path))
    }

    /// Whether the project was set up, so that every store has one place for all its worktrees.
    pub fn is_initialized(&self) -> bool {
        self.settings_file().exists()
    }

    /// Sets the project up, with `team` as its team. `None` keeps the one that it has.
    pub fn initialize(&self, team: Option<&str>) -> Result<(), FileError> {
        self.create_state_dir()?;
        let mut settings: Settings = self.settings()?;
        settings.team = team.map(str::to_owned).or(settings.team);
        let writer = Writer::synced().private();
        writer.replace_versioned(&self.settings_file(), SETTINGS_VERSION, &settings)
    }

    /// The team that was chosen when the project was set up.
    ///
    /// # Errors
    ///
    /// If the settings are there and cannot be read.
    pub fn team(&self) -> Result<Option<String>, FileError> {
        Ok(self.settings()?.team)
    }

    fn settings(&self) -> Result<Settings, FileError> {
        let stored = Reader::record().versioned(&self.settings_file(), SETTINGS_VERSION)?;
        Ok(stored.unwrap_or_default())
    }

    fn settings_file(&self) -> PathBuf {
        self.state_dir().join(SETTINGS_FILE)
    }
}

pub(crate) fn exists(path: &Path) -> Result<bool, FileError> {
    Ok(probe(path)?.is_some())
}

/// The nearest directory that holds `.sidewire/`, else the working directory.
fn root_outside_git(env: &Env, working_dir: &Path) -> Result<PathBuf, FileError> {
    let home = env.path("HOME").map(|home| real_path(&home));
    for dir in working_dir.ancestors() {
        let state_dir = dir.join(STATE_DIR);
        // One command run in the home must not make one project of all that is below it.
        let is_root = if Some(dir) == home.as_deref() {
            exists(&state_dir.join(SETTINGS_FILE))?
        } else {
            probe(&state_dir)?.is_some_and(|found| found.is_dir())
        };
        if is_root {
            return Ok(dir.to_owned());
        }
    }
    Ok(working_dir.to_owned())
}
