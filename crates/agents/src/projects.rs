//! The projects in which this user's agents have worked, so that all agents can be listed.
//!
//! Each is a symbolic link in `sidewire/projects/` under `$XDG_STATE_HOME` or `~/.local/state`.

use std::path::{Path, PathBuf};

use repo_context::Repo;
use state_file::{Env, Writer, list_dir};

use crate::Error;

/// Adds a project to the list.
///
/// # Errors
///
/// If the list cannot be written.
pub fn remember(env: &Env, repo: &Repo) -> Result<(), Error> {
    let Some(dir) = dir(env) else { return Ok(()) };
    let link = dir.join(format!("{:016x}", hash(repo.root())));
    if link.read_link().is_ok_and(|target| target == repo.root()) {
        return Ok(());
    }
    // The list only grows here, so this is the time to drop the projects that have been deleted.
    for entry in list_dir(&dir)?.iter().filter(|entry| !entry.path().exists()) {
        Writer::unsynced().remove(&entry.path())?;
    }
    Ok(Writer::unsynced().create_parents(0o700).symlink(&link, repo.root())?)
}

/// The root of each project on the list.
///
/// # Errors
///
/// If the list cannot be read.
pub fn all(env: &Env) -> Result<Vec<PathBuf>, Error> {
    let entries = dir(env).map_or(Ok(Vec::new()), |dir| list_dir(&dir))?;
    Ok(entries.iter().filter_map(|entry| entry.path().read_link().ok()).collect())
}

fn dir(env: &Env) -> Option<PathBuf> {
    let in_home = || Some(env.path("HOME")?.join(".local/state"));
    Some(env.path("XDG_STATE_HOME").or_else(in_home)?.join("sidewire/projects"))
}

/// A later compiler may hash differently. That only gives a project a second link.
fn hash(root: &Path) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(root)
}
