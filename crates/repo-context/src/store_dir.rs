//! The folder of a store that belongs to one directory of the project, such as its teams.

use std::path::{Path, PathBuf};

use state_file::Writer;

use crate::moving::{Places, failed, is_real_dir};
use crate::repo::exists;
use crate::state_dir::StateDir;
use crate::{FileError, Obstacle, Repo};

/// What a kind of store is called, in its two places.
#[derive(Clone, Copy, Debug)]
pub struct StoreNames {
    /// Its path from the directory that it belongs to, where other programs or earlier releases
    /// look for it: `.opencode/opencode-teams`.
    pub known: &'static str,
    /// Its name in the [state folder](Repo::state_dir).
    pub in_state_dir: &'static str,
}

/// Where one store is. A new one is made in the state folder. One that is found at its known path
/// is used there, until it is [moved](Self::move_to_state_dir).
#[derive(Clone, Debug)]
pub struct StoreDir {
    base: PathBuf,
    places: Places,
    state: StateDir,
    is_home: bool,
}

impl Repo {
    /// The nearest directory, at or above the working directory, that has such a store. The search
    /// ends where that of [`nearest`](Self::nearest) does.
    ///
    /// # Errors
    ///
    /// On an outage, which may hide a store.
    pub fn nearest_store(&self, names: StoreNames) -> Result<Option<&Path>, FileError> {
        self.nearest_where(|dir| self.has_store(names, dir))
    }

    /// The store that a caller in `own` uses, by the rules of [`store_base`](Self::store_base).
    ///
    /// # Errors
    ///
    /// On an outage, and in a worktree that has lost its repository.
    pub fn store_dir(&self, names: StoreNames, own: &Path) -> Result<StoreDir, FileError> {
        self.store_dir_at(names, &self.base_where(own, |dir| self.has_store(names, dir))?)
    }

    /// The store that belongs to the directory `base` itself.
    ///
    /// # Errors
    ///
    /// Those of [`store_dir`](Self::store_dir).
    pub fn store_dir_at(&self, names: StoreNames, base: &Path) -> Result<StoreDir, FileError> {
        let (places, state) = self.places_of(names, base);
        // While the state folder is held up in the worktree, no other store goes into it.
        let is_home =
            is_real_dir(&places.home)? || !exists(&places.known)? && state.obstacle().is_none();
        if is_home {
            state.require_reachable()?;
        }
        Ok(StoreDir { base: base.to_owned(), places, state, is_home })
    }

    fn has_store(&self, names: StoreNames, base: &Path) -> Result<bool, FileError> {
        let (places, _) = self.places_of(names, base);
        Ok(exists(&places.known)? || is_real_dir(&places.home)?)
    }

    fn places_of(&self, names: StoreNames, base: &Path) -> (Places, StateDir) {
        let checkout = self.state.checkout();
        let in_linked_worktree = || {
            let checkout = checkout?;
            let folder = base.strip_prefix(&checkout.top).ok()?;
            Some(Path::new("worktrees").join(checkout.git_dir.file_name()?).join(folder))
        };
        let (state, folder) = match base.strip_prefix(self.root()) {
            Ok(folder) if folder == "" => (self.state.clone(), PathBuf::new()),
            Ok(folder) => (self.state.clone(), Path::new("folders").join(folder)),
            Err(_) => match in_linked_worktree() {
                Some(folder) => (self.state.clone(), folder),
                None => (StateDir::outside_git(base), PathBuf::new()),
            },
        };
        let home = state.path().join(folder).join(names.in_state_dir);
        (Places { known: base.join(names.known), home, checkout: checkout.cloned() }, state)
    }
}

impl StoreDir {
    /// The folder to use, which may not exist yet.
    pub fn path(&self) -> &Path {
        if self.is_home { &self.places.home } else { &self.places.known }
    }

    /// The directory of the project that the store belongs to.
    pub fn base(&self) -> &Path {
        &self.base
    }

    /// The folder at the known path, if there is a real one: a store that has not been moved, or a
    /// second one that another program has started there.
    pub fn left_in_worktree(&self) -> Option<&Path> {
        is_real_dir(&self.places.known).ok()?.then_some(&self.places.known)
    }

    /// Moves a store that is at its known path into the state folder, and leaves a link. A link that
    /// the user has made to some other place is left alone.
    ///
    /// # Errors
    ///
    /// Why it stays. It can still be used there.
    pub fn move_to_state_dir(&mut self) -> Result<(), Obstacle> {
        if self.is_home || self.left_in_worktree().is_none() {
            return Ok(());
        }
        self.places.protect_in_place()?;
        if let Some(obstacle) = self.state.obstacle() {
            return Err(obstacle.clone());
        }
        self.create_parent().map_err(failed)?;
        self.places.move_home()?;
        self.is_home = true;
        Ok(())
    }

    /// Makes the folder, private and hidden from git, unless it is there.
    pub fn create(&self) -> Result<(), FileError> {
        if exists(self.path())? {
            return Ok(());
        }
        if self.is_home {
            self.create_parent()?;
            return Writer::synced().private().create_dir(self.path());
        }
        Writer::synced().create_dir(self.path().parent().unwrap_or(&self.base))?;
        state_file::create_private_dir(self.path())
    }

    /// Makes the known path lead to the store, if that is in the state folder. `git clean -x`
    /// removes the link, so a store that other programs share calls this whenever it is opened.
    pub fn link(&self) -> Result<(), FileError> {
        if self.is_home && exists(self.path())? { self.places.link() } else { Ok(()) }
    }

    fn create_parent(&self) -> Result<(), FileError> {
        self.state.create()?;
        Writer::synced().private().create_dir(self.places.home.parent().unwrap_or(&self.base))
    }
}
