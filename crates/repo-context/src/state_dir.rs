//! The one folder that holds a project's state.

use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use state_file::{Writer, create_private_dir, make_private, probe};

use crate::checkout::Checkout;
use crate::moving::{Places, is_real_dir};
use crate::{FileError, Obstacle};

/// Its name outside git. Earlier releases used that in git too.
pub(crate) const STATE_DIR: &str = ".sidewire";

#[derive(Clone, Debug)]
pub(crate) struct StateDir {
    places: Places,
    /// Whether it was in the worktree when the project was found.
    needs_moving: bool,
    /// The move is tried once, when the folder is first asked for.
    moved: Arc<OnceLock<Result<(), Obstacle>>>,
}

impl StateDir {
    pub(crate) fn outside_git(root: &Path) -> Self {
        let dir = root.join(STATE_DIR);
        let places = Places { known: dir.clone(), home: dir, checkout: None };
        Self { places, needs_moving: false, moved: Arc::default() }
    }

    pub(crate) fn in_git(checkout: &Checkout) -> Result<Self, FileError> {
        let known = checkout.root.join(STATE_DIR);
        let home = checkout.common_dir.join("sidewire");
        let needs_moving = is_real_dir(&known)? && !is_real_dir(&home)?;
        let places = Places { known, home, checkout: Some(checkout.clone()) };
        Ok(Self { places, needs_moving, moved: Arc::default() })
    }

    pub(crate) fn path(&self) -> &Path {
        if self.obstacle().is_some() { &self.places.known } else { &self.places.home }
    }

    pub(crate) fn obstacle(&self) -> Option<&Obstacle> {
        if !self.needs_moving {
            return None;
        }
        let move_home = || self.places.protect_in_place().and_then(|()| self.places.move_home());
        self.moved.get_or_init(move_home).as_ref().err()
    }

    /// The repository that it is in, or belongs in.
    pub(crate) fn checkout(&self) -> Option<&Checkout> {
        self.places.checkout.as_ref()
    }

    pub(crate) fn create(&self) -> Result<(), FileError> {
        self.require_reachable()?;
        let dir = self.path();
        let is_new = probe(dir)?.is_none();
        create_private_dir(dir)?;
        if is_new {
            Writer::synced().sync(dir)?;
        }
        // The project may have been opened to a group since, or closed.
        make_private(dir)
    }

    pub(crate) fn require_reachable(&self) -> Result<(), FileError> {
        let Some(Checkout { common_dir, .. }) = self.checkout() else { return Ok(()) };
        if self.needs_moving || probe(&common_dir.join("HEAD"))?.is_some() {
            return Ok(());
        }
        let cause = "it is not there. If it has moved, run `git worktree repair` in it; \
                     in a container, mount it or set $SIDEWIRE_PROJECT";
        Err(FileError::io("use the git directory", common_dir, io::Error::other(cause)))
    }
}
