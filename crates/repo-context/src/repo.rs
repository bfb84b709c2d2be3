use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use state_file::{Env, probe};

use crate::Error;
use crate::git::{self, Checkout};
use crate::record::{self, WRITER};

const STATE_DIR: &str = ".sidewire";

/// Its presence tells a project that was set up from one in which a store only made the folder.
const SETTINGS_FILE: &str = "project.json";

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
}

#[derive(Default, Serialize, Deserialize)]
struct Settings {
    team: Option<String>,
}

impl Repo {
    /// As [`find`](Self::find), for callers that cannot fail yet.
    ///
    /// What an [outage](state_file::Error::is_outage) hides is taken to be absent. A caller that
    /// will write should use that.
    #[doc(hidden)]
    pub fn find_or_guess(env: &Env, working_dir: impl Into<PathBuf>) -> Self {
        Self::search(env, working_dir.into(), &mut None)
    }

    /// The project of `working_dir`, which should be absolute. Writes nothing.
    ///
    /// # Errors
    ///
    /// If an outage hides what may be the top of the project, or `$SIDEWIRE_PROJECT` is not there.
    pub fn find(env: &Env, working_dir: impl Into<PathBuf>) -> Result<Self, state_file::Error> {
        let mut outage = None;
        let repo = Self::search(env, working_dir.into(), &mut outage);
        if repo.is_named_outright {
            let failed = |cause| state_file::Error::io("use $SIDEWIRE_PROJECT,", &repo.root, cause);
            repo.root.metadata().map_err(failed)?;
        }
        outage.map_or(Ok(repo), Err)
    }

    fn search(env: &Env, working_dir: PathBuf, outage: &mut Option<state_file::Error>) -> Self {
        let mut checkout_at = |dir: &Path| or_absent(Checkout::at(dir), outage);
        let mut checkout = working_dir.ancestors().find_map(&mut checkout_at);

        if let Some(named) = env.path("SIDEWIRE_PROJECT") {
            let named = git::join(&working_dir, &named);
            let its_checkout = checkout_at(&named).or_else(|| Checkout::bare(&named));
            let root = its_checkout.as_ref().map_or(named, |its| its.root.clone());
            let checkout = checkout.or(its_checkout);
            return Self { working_dir, root, checkout, is_named_outright: true };
        }

        checkout = checkout.or_else(|| working_dir.ancestors().find_map(Checkout::bare));
        let root = match &checkout {
            Some(checkout) => checkout.root.clone(),
            None => {
                // One command run in the home must not make one project of all that is below it.
                let home = env.path("HOME");
                let is_root = |dir: &&Path| {
                    let state_dir = dir.join(STATE_DIR);
                    if Some(*dir) == home.as_deref() {
                        or_absent(probe(&state_dir.join(SETTINGS_FILE)), outage).is_some()
                    } else {
                        or_absent(probe(&state_dir), outage).is_some_and(|found| found.is_dir())
                    }
                };
                working_dir.ancestors().find(is_root).unwrap_or(&working_dir).to_owned()
            }
        };
        Self { working_dir, root, checkout, is_named_outright: false }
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
    /// The worktree then counts as a project of its own.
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
    pub fn nearest(&self, markers: &[&str]) -> Result<Option<&Path>, state_file::Error> {
        let ceiling = match &self.checkout {
            Some(checkout) if checkout.top.starts_with(&checkout.root) => &checkout.root,
            Some(checkout) => &checkout.top,
            None if exists(&self.settings_file())? => &self.root,
            None => Path::new(""),
        };
        for dir in self.working_dir.ancestors().take_while(|dir| dir.starts_with(ceiling)) {
            for marker in markers {
                if exists(&dir.join(marker))? {
                    return Ok(Some(dir));
                }
            }
        }
        Ok(None)
    }

    /// The directory that should hold `store`, a relative path such as `.booth/sidewire`, for a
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
    pub fn store_base(&self, store: &str, own: &Path) -> Result<PathBuf, state_file::Error> {
        if self.is_named_outright || own == self.root {
            return Ok(self.root.clone());
        }
        if exists(&own.join(store))? {
            return Ok(own.to_owned());
        }
        if exists(&self.settings_file())? {
            return Ok(self.root.clone());
        }
        if self.worktree() == self.root {
            return Ok(own.to_owned());
        }
        Ok(match own.strip_prefix(self.worktree()) {
            Ok(folder) if folder != "" && exists(&self.root.join(folder).join(store))? => {
                self.root.join(folder)
            }
            _ => self.root.clone(),
        })
    }

    /// The root's `.sidewire` folder, which may not exist yet.
    pub fn state_dir(&self) -> PathBuf {
        self.root.join(STATE_DIR)
    }

    /// Makes that folder, hidden from git, and returns it. This moves no other store.
    ///
    /// # Errors
    ///
    /// If it cannot be created.
    pub fn create_state_dir(&self) -> Result<PathBuf, state_file::Error> {
        let dir = self.state_dir();
        let ignore = dir.join(".gitignore");
        if !ignore.exists() {
            let _ = WRITER.create_once(&ignore, b"*\n")?;
        }
        Ok(dir)
    }

    /// Whether the project was set up, so that every store has one place for all its worktrees.
    pub fn is_initialized(&self) -> bool {
        self.settings_file().exists()
    }

    /// Sets the project up, with `team` as its team. `None` keeps the one that it has.
    ///
    /// # Errors
    ///
    /// If the settings cannot be read or written.
    pub fn initialize(&self, team: Option<&str>) -> Result<(), Error> {
        self.create_state_dir()?;
        let mut settings: Settings = record::read(&self.settings_file())?.unwrap_or_default();
        settings.team = team.map(str::to_owned).or(settings.team);
        record::write(&self.settings_file(), &settings)
    }

    /// The team that was chosen when the project was set up.
    ///
    /// # Errors
    ///
    /// If the settings are there and cannot be read.
    pub fn team(&self) -> Result<Option<String>, Error> {
        Ok(record::read::<Settings>(&self.settings_file())?.and_then(|settings| settings.team))
    }

    fn settings_file(&self) -> PathBuf {
        self.state_dir().join(SETTINGS_FILE)
    }
}

fn exists(path: &Path) -> Result<bool, state_file::Error> {
    Ok(probe(path)?.is_some())
}

/// Takes an outage for absence, and keeps the first one.
fn or_absent<T>(
    found: Result<Option<T>, state_file::Error>,
    outage: &mut Option<state_file::Error>,
) -> Option<T> {
    found.unwrap_or_else(|error| {
        outage.get_or_insert(error);
        None
    })
}
