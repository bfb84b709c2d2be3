//! Where a project's teams are.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use repo_context::{Obstacle, Repo, StoreDir, StoreNames};
use state_file::{Env, Error, Reader, Writer, create_private_dir, list_dir, probe};

use crate::locking::LOCK_FILE;

/// Names the store outright.
pub const STORE_VARIABLE: &str = "OPENCODE_TEAMS_DIR";

const NAMES: StoreNames =
    StoreNames { known: ".opencode/opencode-teams", in_state_dir: "opencode-teams" };

/// opencode-teams keeps its store beside the nearest of these.
const PROJECT_MARKERS: &[&str] = &[".git", "package.json", "opencode.json", ".opencode"];

/// The `.gitignore` of a store that stays in the worktree. It leaves the teams and the tasks to the
/// user, and hides the mail and the files that only we keep, all of which start with a dot.
const IGNORED: &str = ".*\ninboxes/\n";

/// This line in it lasts, where our writes wipe out the other signs of who made the store.
const MADE_ELSEWHERE: &str = "# opencode-teams made this store. `sidewire init` moves it.\n";

#[derive(Clone, Debug)]
pub(crate) enum Place {
    /// The caller named the folder, so it stays there.
    Named(PathBuf),
    /// The project's own, and why it is still in the worktree if it is.
    InProject(Box<StoreDir>, Option<Obstacle>),
}

impl Place {
    /// Finds the store, and moves one that an earlier release made in the worktree.
    pub(crate) fn find(env: &Env, repo: &Repo) -> Result<Self, Error> {
        if let Some(root) = env.path(STORE_VARIABLE) {
            return Ok(Self::Named(repo.working_dir().join(root)));
        }
        let dir = match env.path("OPENCODE_PROJECT_ROOT") {
            Some(project) => {
                let project = Repo::find(&Env::empty(), repo.working_dir().join(project))?;
                project.store_dir_at(NAMES, project.working_dir())?
            }
            None => {
                // After `git clean -x`, the store itself may be all that marks its directory.
                let found = [repo.nearest(PROJECT_MARKERS)?, repo.nearest_store(NAMES)?];
                let nearest = found.into_iter().flatten().max();
                repo.store_dir(NAMES, nearest.unwrap_or(repo.working_dir()))?
            }
        };
        if dir.left_in_worktree().is_some_and(|left| left == dir.path() && is_made_elsewhere(left))
        {
            return Ok(Self::InProject(dir.into(), Some(Obstacle::MadeElsewhere)));
        }
        Ok(Self::moved(dir))
    }

    pub(crate) fn moved(mut dir: StoreDir) -> Self {
        let obstacle = dir.move_to_state_dir().err();
        // Only other programs need the link, so a caller that may not write does without it.
        let _ = dir.link();
        Self::InProject(dir.into(), obstacle)
    }

    pub(crate) fn root(&self) -> &Path {
        match self {
            Self::Named(root) => root,
            Self::InProject(dir, _) => dir.path(),
        }
    }

    pub(crate) fn create(&self) -> Result<(), Error> {
        match self {
            Self::InProject(dir, _) => dir.create().and_then(|()| dir.link())?,
            // One that holds other things may be the user's own, and is not ours to hide.
            Self::Named(root) if list_dir(root)?.is_empty() => {
                Writer::synced().create_dir(root)?;
                create_private_dir(root)?;
            }
            Self::Named(_) => {}
        }
        self.before_writing()
    }

    /// Keeps what we are about to write out of git, if the store has to stay in the worktree.
    pub(crate) fn before_writing(&self) -> Result<(), Error> {
        let heading = match self {
            Self::InProject(_, Some(Obstacle::MadeElsewhere)) => MADE_ELSEWHERE,
            Self::InProject(_, Some(Obstacle::Tracked)) => "",
            _ => return Ok(()),
        };
        let ignore = self.root().join(".gitignore");
        if probe(&ignore)?.is_none() {
            let _ =
                Writer::synced().create_once(&ignore, [heading, IGNORED].concat().as_bytes())?;
        }
        Ok(())
    }
}

/// No file says which program made a store. But sidewire keeps nothing in it beside `teams` and
/// `tasks`, gives each team both its lock files at once, and ends no config with a newline.
fn is_made_elsewhere(root: &Path) -> bool {
    let is_ours = |entry: &DirEntry| {
        ["teams", "tasks", ".gitignore"].iter().any(|name| entry.file_name() == *name)
    };
    let is_their_team = |team: &DirEntry| {
        let Ok(Some(config)) = Reader::record().read(&team.path().join("config.json")) else {
            return false;
        };
        let dirs = [team.path(), root.join("tasks").join(team.file_name())];
        config.bytes.ends_with(b"\n")
            || dirs.iter().any(|dir| matches!(probe(&dir.join(LOCK_FILE)), Ok(None)))
    };
    let ignore = Reader::record().text(&root.join(".gitignore")).unwrap_or_default();
    ignore.is_some_and(|text| text.starts_with(MADE_ELSEWHERE))
        || !list_dir(root).unwrap_or_default().iter().all(is_ours)
        || list_dir(&root.join("teams")).unwrap_or_default().iter().any(is_their_team)
}
