//! Where the repository's parts are, and the questions about its history.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use repo_context::Git;
use sha2::{Digest, Sha256};
use state_file::{Env, Writer};

use crate::Error;
use crate::error::again_if_killed;
use crate::listing::{Change, Diff, path_of};

pub(crate) const TRAILER: &str = "Sidewire-Job: ";

/// Our records describe git's files, and need be no more durable than those.
pub(crate) const WRITER: Writer = Writer::unsynced().private().create_parents(0o700);

/// The format of our records.
pub(crate) const VERSION: u32 = 1;

/// The variables that tell git where the user's settings are.
const SETTINGS_VARIABLES: [&str; 4] =
    ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM"];

/// The user's repository, as it is seen from the directory of the run. All paths are real ones.
#[derive(Clone, Debug)]
pub(crate) struct Repository {
    /// The top of the checkout that the run was started in.
    pub(crate) top: PathBuf,
    /// The directory of the run, from `top`.
    pub(crate) subfolder: PathBuf,
    /// That checkout's own git directory.
    pub(crate) git_dir: PathBuf,
    /// The git directory that all worktrees share.
    pub(crate) common_dir: PathBuf,
    /// Our records.
    pub(crate) state_dir: PathBuf,
    pub(crate) env: Env,
}

impl Repository {
    pub(crate) fn find(env: &Env, dir: &Path, state_dir: &Path) -> Result<Self, Error> {
        let ask = |question: &str| {
            let answer = again_if_killed(|| Ok(git(env, dir, "rev-parse").arg(question).run()?))?;
            let path = dir.join(path_of(answer.strip_suffix(b"\n").unwrap_or(&answer)));
            path.canonicalize().map_err(Error::io("find", &path))
        };
        let top = ask("--show-toplevel")?;
        let real_dir = dir.canonicalize().map_err(Error::io("find", dir))?;
        Ok(Self {
            subfolder: real_dir.strip_prefix(&top).unwrap_or(Path::new("")).to_owned(),
            top,
            git_dir: ask("--git-dir")?,
            common_dir: ask("--git-common-dir")?,
            state_dir: state_dir.join("landing"),
            env: env.clone(),
        })
    }

    pub(crate) fn git(&self, subcommand: &'static str) -> Git {
        self.git_in(&self.top, subcommand)
    }

    pub(crate) fn git_in(&self, dir: &Path, subcommand: &'static str) -> Git {
        git(&self.env, dir, subcommand)
    }

    /// The commit that `name` stands for, if any.
    pub(crate) fn commit_of(&self, name: &str) -> Result<Option<String>, Error> {
        let args = ["--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")];
        again_if_killed(|| Ok(self.git("rev-parse").args(args).text_if_found()?))
    }

    /// Whether `commit` is `descendant`, or one of its ancestors.
    pub(crate) fn is_in(&self, commit: &str, descendant: &str) -> Result<bool, Error> {
        let git = || self.git("merge-base").args(["--is-ancestor", commit, descendant]);
        Ok(commit == descendant || again_if_killed(|| Ok(git().text_if_found()?))?.is_some())
    }

    pub(crate) fn changes(&self, from: &str, to: &str) -> Result<Vec<Change>, Error> {
        Ok(again_if_killed(|| Diff::of(self.git("diff-tree"), &[from, to]))?.changes)
    }

    /// A file of a commit, as a checkout would write it.
    pub(crate) fn contents(&self, commit: &str, path: &Path) -> Result<Vec<u8>, Error> {
        let mut name = OsString::from(format!("{commit}:"));
        name.push(path);
        Ok(self.git("cat-file").arg("--filters").arg(name).run()?)
    }

    /// The commits that `git log` selects by `revisions`, each with the job that its trailer names.
    pub(crate) fn jobs_in(&self, revisions: &[&str]) -> Result<Vec<(String, String)>, Error> {
        let options = ["-z", "--format=%H%n%B", "--no-show-signature", "-F", "--grep", TRAILER];
        let git = || self.git("log").args(options).args(revisions).arg("--");
        let log = again_if_killed(|| Ok(git().text()?))?;
        let mut jobs = Vec::new();
        for (commit, message) in log.split('\0').filter_map(|entry| entry.split_once('\n')) {
            // A commit that the user made by squashing ours has several.
            let body = message.lines().skip(1);
            let named = body.filter_map(|line| line.trim().strip_prefix(TRAILER));
            jobs.extend(named.map(|job| (commit.to_owned(), job.to_owned())));
        }
        Ok(jobs)
    }
}

fn git(env: &Env, dir: &Path, subcommand: &'static str) -> Git {
    let mut git = Git::new(dir, subcommand);
    for name in SETTINGS_VARIABLES {
        if let Some(value) = env.path(name) {
            git = git.env(name, value);
        }
    }
    git
}

/// Removes a file, a link or a whole directory, if it is there.
pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    let removed = match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(cause) => Err(cause),
    };
    match removed {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        removed => removed.map_err(Error::io("remove", path)),
    }
}

/// A file name and a part of a reference's name that stands for `name`, whatever that holds.
pub(crate) fn key_of(name: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
    let readable: String = name.chars().take(60).map(plain).collect();
    let hash: String = Sha256::digest(name)[..6].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{readable}-{hash}")
}
