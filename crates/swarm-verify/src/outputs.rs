//! Finding the file that a worker names as its output.

use std::fs::{self, Metadata};
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use repo_context::Repo;
use state_file::Env;

use crate::Session;

/// Looks for the outputs of one swarm.
#[derive(Debug)]
pub(crate) struct Outputs {
    session: Session,
    bases: OnceLock<Bases>,
}

/// Where a relative output may be, if nobody recorded where its worker ran.
#[derive(Debug)]
struct Bases {
    /// The swarm, and its ancestors as far as the top of its project.
    ancestors: Vec<PathBuf>,
    /// Whether the caller is outside the git repository that the swarm is in.
    is_caller_outside: bool,
    /// The swarm's worktree, if the caller is in another.
    distant_worktree: Option<PathBuf>,
}

impl Outputs {
    pub(crate) fn of(session: &Session) -> Self {
        Self { session: session.clone(), bases: OnceLock::new() }
    }

    /// For the worker itself, whose own directory always counts.
    pub(crate) fn stat_own(&self, output: &str) -> Option<Metadata> {
        fs::metadata(self.session.working_dir.join(output)).ok().or_else(|| self.search(output))
    }

    /// Tries a relative output from the working directory, then from the swarm and its
    /// ancestors, as the worker may have run in any of them.
    pub(crate) fn search(&self, output: &str) -> Option<Metadata> {
        if output.starts_with('/') {
            return fs::metadata(output).ok();
        }
        let Bases { ancestors, is_caller_outside, .. } =
            self.bases.get_or_init(|| self.find_bases());
        let from_caller = self.session.working_dir.join(output);
        let is_in_project = || {
            let (real, top) = (from_caller.canonicalize().ok(), ancestors.last());
            real.zip(top).is_some_and(|(real, top)| real.starts_with(top))
        };
        let found =
            fs::metadata(&from_caller).ok().filter(|_| !is_caller_outside || is_in_project());
        found.or_else(|| ancestors.iter().find_map(|base| fs::metadata(base.join(output)).ok()))
    }

    /// Whether a [`search`](Self::search) finds `output` only because the caller is in another
    /// worktree than the swarm.
    pub(crate) fn is_in_other_worktree(&self, output: &str) -> bool {
        if output.starts_with('/') {
            return false;
        }
        let bases = self.bases.get_or_init(|| self.find_bases());
        let Some(worktree) = &bases.distant_worktree else { return false };
        let found = self.session.working_dir.join(output).canonicalize();
        found.is_ok_and(|found| repo_of(&found).is_some_and(|repo| repo.worktree() != worktree))
    }

    fn find_bases(&self) -> Bases {
        let dir = real_path(self.session.dir());
        let Some(repo) = repo_of(&dir) else {
            return Bases {
                ancestors: vec![dir],
                is_caller_outside: false,
                distant_worktree: None,
            };
        };
        let home = self.session.env.path("HOME").map(|home| real_path(&home));
        let is_git = repo.git_top().is_some();
        let has_top = is_git || repo.state_dir().is_dir();
        let is_within = |base: &&Path| {
            // Files in the home directory and above are nobody's output, even if that is in git.
            let is_too_high =
                base.parent().is_none() || home.iter().any(|home| home.starts_with(base));
            *base == dir || !is_too_high && (!has_top || base.starts_with(repo.worktree()))
        };
        let caller = is_git.then(|| repo_of(&real_path(&self.session.working_dir))).flatten();
        let is_distant = |it: &Repo| it.root() == repo.root() && it.worktree() != repo.worktree();
        Bases {
            ancestors: dir.ancestors().take_while(is_within).map(Path::to_owned).collect(),
            is_caller_outside: caller.as_ref().is_some_and(|caller| caller.root() != repo.root()),
            distant_worktree: caller.filter(is_distant).map(|_| repo.worktree().to_owned()),
        }
    }
}

/// `dir` as a path from the swarm, so that it stays right when the two are moved together.
pub(crate) fn relative_to_session(session: &Session, dir: &Path) -> PathBuf {
    let dir = real_path(dir);
    let Ok(base) = session.dir().canonicalize() else { return dir };
    let shared = base.components().zip(dir.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(dir.components().skip(shared)).collect();
    if path.as_os_str().is_empty() { ".".into() } else { path }
}

fn repo_of(dir: &Path) -> Option<Repo> {
    Repo::find(&Env::empty(), dir).ok()
}

fn real_path(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    path.canonicalize().or_else(|_| std::path::absolute(&path)).unwrap_or(path)
}
