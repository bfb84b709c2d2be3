//! The little that we know of git's own files. See gitrepository-layout(5).

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use state_file::{Error, Reader, Writer, list_dir, probe, probe_link};

const SHORT_HASH: usize = 7;

/// One worktree of a repository.
#[derive(Clone, Debug)]
pub(crate) struct Checkout {
    /// The directory that holds `.git`.
    pub(crate) top: PathBuf,
    /// Where this worktree's `HEAD` is.
    pub(crate) git_dir: PathBuf,
    /// The git directory that all the worktrees share.
    pub(crate) common_dir: PathBuf,
    /// The main worktree, or the common directory if git records none.
    pub(crate) root: PathBuf,
}

impl Checkout {
    /// The worktree whose top level is `dir`, if it is one.
    pub(crate) fn at(dir: &Path) -> Result<Option<Self>, Error> {
        let dot_git = dir.join(".git");
        let Some(found) = probe(&dot_git)? else { return Ok(None) };
        if found.is_dir() {
            // As git does, pass over one without a `HEAD`. Codex's sandbox leaves such folders.
            return Ok(probe_link(&dot_git.join("HEAD"))?.map(|_| Self::standalone(dir, dot_git)));
        }
        let Some(git_dir) = read_path(&dot_git, "gitdir:")? else {
            return Ok(Some(Self::standalone(dir, dot_git)));
        };
        Ok(Some(match read_path(&git_dir.join("commondir"), "")? {
            Some(common_dir) => {
                let root = main_worktree(&common_dir);
                Self { top: dir.to_owned(), git_dir, common_dir, root }
            }
            // A submodule, or a worktree whose repository is not mounted here.
            None if !git_dir.join("HEAD").exists() || configured_worktree(&git_dir).is_some() => {
                Self::standalone(dir, git_dir)
            }
            // The git directory does not say where this worktree is, so linked ones cannot find it.
            None => Self { root: main_worktree(&git_dir), ..Self::standalone(dir, git_dir) },
        }))
    }

    /// The bare repository that is `dir`, if it is one.
    pub(crate) fn bare(dir: &Path) -> Option<Self> {
        let is_git_dir = ["HEAD", "objects", "refs"].iter().all(|name| dir.join(name).exists());
        is_git_dir
            .then(|| Self { root: main_worktree(dir), ..Self::standalone(dir, dir.to_owned()) })
    }

    /// The branch that is checked out, or the start of the commit if `HEAD` is detached.
    pub(crate) fn branch(&self) -> Option<String> {
        let head = Reader::up_to(4096).text(&self.git_dir.join("HEAD")).ok()??;
        let Some(reference) = head.strip_prefix("ref:").map(str::trim) else {
            let commit = head.get(..SHORT_HASH)?;
            return commit.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| commit.to_owned());
        };
        let branch = reference.strip_prefix("refs/heads/").unwrap_or(reference);
        // A repository that keeps its references in a reftable has only a placeholder in `HEAD`.
        (!matches!(branch, "" | ".invalid")).then(|| branch.to_owned())
    }

    /// Whether this is the main worktree of a repository made with `--separate-git-dir`.
    pub(crate) fn is_separate_from_git_dir(&self) -> bool {
        self.git_dir == self.root && core_setting(&self.git_dir, "bare").as_deref() == Some("false")
    }

    /// The top levels of the linked worktrees that still exist.
    pub(crate) fn linked(&self) -> Vec<PathBuf> {
        let entries = list_dir(&self.common_dir.join("worktrees")).unwrap_or_default();
        let dot_gits =
            entries.iter().filter_map(|it| read_path(&it.path().join("gitdir"), "").ok()?);
        dot_gits.filter(|it| it.exists()).filter_map(|it| Some(it.parent()?.to_owned())).collect()
    }

    /// Adds `path` to the repository's own list of ignored files, unless it is there already or
    /// is in no worktree.
    pub(crate) fn exclude(&self, path: &Path) -> Result<(), Error> {
        let inside = path.strip_prefix(&self.top).or_else(|_| path.strip_prefix(&self.root));
        let Some(inside) = inside.ok().filter(|_| !path.starts_with(&self.common_dir)) else {
            return Ok(());
        };
        let mut pattern = String::from("/");
        for character in inside.to_string_lossy().chars() {
            match character {
                '\\' | '*' | '?' | '[' => pattern.extend(['\\', character]),
                '\n' | char::REPLACEMENT_CHARACTER => pattern.push('*'),
                _ => pattern.push(character),
            }
        }
        let list = self.common_dir.join("info/exclude");
        let listed = Reader::record().read(&list)?;
        if listed.is_some_and(|listed| listed.text().lines().any(|line| line == pattern)) {
            return Ok(());
        }
        // A repository that has gone must not be made anew.
        if probe(&self.common_dir.join("HEAD"))?.is_some() {
            Writer::unsynced().create_parents(0o777).append_line(&list, &pattern)?;
        }
        Ok(())
    }

    /// A worktree that is its own root, and shares its git directory with no other.
    fn standalone(dir: &Path, git_dir: PathBuf) -> Self {
        Self { top: dir.to_owned(), common_dir: git_dir.clone(), git_dir, root: dir.to_owned() }
    }
}

fn main_worktree(common_dir: &Path) -> PathBuf {
    match common_dir.parent() {
        Some(parent) if common_dir.ends_with(".git") => parent.to_owned(),
        _ => configured_worktree(common_dir).unwrap_or_else(|| common_dir.to_owned()),
    }
}

/// `core.worktree`, which git sets in the git directory of a submodule.
fn configured_worktree(git_dir: &Path) -> Option<PathBuf> {
    Some(join(git_dir, Path::new(&core_setting(git_dir, "worktree")?)))
}

/// `git sparse-checkout` moves these settings from `config` to `config.worktree`.
fn core_setting(git_dir: &Path, name: &str) -> Option<String> {
    ["config.worktree", "config"].into_iter().find_map(|file| {
        let config = Reader::record().read(&git_dir.join(file)).ok()??;
        let config = config.text();
        let lines = config.lines().map(str::trim).skip_while(|line| *line != "[core]").skip(1);
        let mut core = lines.take_while(|line| !line.starts_with('['));
        let value = core.find_map(|line| line.strip_prefix(name)?.trim().strip_prefix('='))?;
        Some(value.trim().trim_matches('"').to_owned())
    })
}

/// The path that `file` holds after `prefix`. A relative one starts at the file's directory.
fn read_path(file: &Path, prefix: &str) -> Result<Option<PathBuf>, Error> {
    let contents = match Reader::record().read(file) {
        Err(error) if error.is_outage() => return Err(error),
        read => read.unwrap_or(None),
    };
    let path = contents.as_ref().and_then(|it| it.bytes.strip_prefix(prefix.as_bytes()));
    let path = path.map(|path| Path::new(OsStr::from_bytes(path.trim_ascii())));
    Ok(file.parent().zip(path).map(|(dir, path)| join(dir, path)))
}

/// `path` with no symbolic link in the part of it that exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let resolve =
        |start: &Path| Some(join(&start.canonicalize().ok()?, path.strip_prefix(start).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}

/// Joins two paths and takes out each `..`, without asking the file system.
pub(crate) fn join(base: &Path, path: &Path) -> PathBuf {
    let mut joined = PathBuf::new();
    for component in base.join(path).components() {
        if component == Component::ParentDir && joined.file_name().is_some() {
            joined.pop();
        } else {
            joined.push(component);
        }
    }
    joined
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_damaged_dot_git_file_is_a_project_of_its_own(prefix in "(gitdir: no-such-)?", noise: Vec<u8>) {
            let dir = tempfile::tempdir().unwrap();
            std::fs::write(dir.path().join(".git"), [prefix.as_bytes(), &noise].concat()).unwrap();
            prop_assert_eq!(Checkout::at(dir.path()).unwrap().unwrap().root, dir.path());
        }
    }
}
