//! The one place where sidewire starts git.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};
use std::thread;

use state_file::shorten;

/// The variables with which git tells a hook or an alias which repository and index to use.
/// They outrank the working directory.
const LOCATION_VARIABLES: [&str; 10] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const QUOTED_CHARS: usize = 600;

/// One call of git, on the repository that a directory is in.
///
/// ```
/// use repo_context::Git;
///
/// let dir = tempfile::tempdir()?;
/// Git::new(dir.path(), "init").run()?;
/// assert_eq!(Git::new(dir.path(), "rev-parse").arg("--git-dir").text()?, ".git");
///
/// let head = Git::new(dir.path(), "rev-parse").args(["--verify", "--quiet", "HEAD"]);
/// assert_eq!(head.text_if_found()?, None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "git has not run yet"]
pub struct Git {
    /// Has git's own options. Those of the subcommand are added last.
    command: Command,
    arguments: Vec<OsString>,
    subcommand: &'static str,
    dir: PathBuf,
    input: Option<Vec<u8>>,
}

/// Why a call of git gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GitError {
    /// git is not installed, or the directory is not there.
    #[error("cannot run git in {}: {cause}", dir.display())]
    Start {
        /// Where it was to run.
        dir: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// git failed, or was killed.
    #[error("`git {subcommand}` failed in {}: {}", dir.display(), quote(said, *status))]
    Failed {
        /// Such as `rev-parse`.
        subcommand: &'static str,
        /// Where it ran.
        dir: PathBuf,
        /// How it ended.
        status: ExitStatus,
        /// All that it, and its hooks, printed on stderr.
        said: String,
    },
}

impl Git {
    /// `git SUBCOMMAND` in `dir`, whatever an inherited `GIT_DIR` or `GIT_INDEX_FILE` says.
    pub fn new(dir: impl AsRef<Path>, subcommand: &'static str) -> Self {
        let mut git = Self::in_hook(dir, subcommand);
        Self::forget_location(&mut git.command);
        git
    }

    /// As [`new`](Self::new), but on the repository and the index that git named to the hook that
    /// we are. During `git commit -a`, only that index has what is being committed.
    pub fn in_hook(dir: impl AsRef<Path>, subcommand: &'static str) -> Self {
        let dir = dir.as_ref().to_owned();
        let mut command = Command::new("git");
        command.current_dir(&dir);
        Self { command, arguments: vec![subcommand.into()], subcommand, dir, input: None }
    }

    /// Makes any git that `command` starts find its repository from its working directory.
    pub fn forget_location(command: &mut Command) {
        for variable in LOCATION_VARIABLES {
            command.env_remove(variable);
        }
    }

    /// Adds an argument.
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|it| it.as_ref().to_owned()));
        self
    }

    /// Overrules one of the user's settings, for this call.
    pub fn config(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut setting = OsString::from(format!("{name}="));
        setting.push(value);
        self.command.arg("-c").arg(setting);
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Gives it these bytes on stdin, which is otherwise empty.
    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    /// Gives it this file as its stdin.
    pub fn stdin(mut self, file: File) -> Self {
        self.command.stdin(file);
        self
    }

    /// The bare command, for a caller that runs it with a time limit.
    pub fn into_command(mut self) -> Command {
        self.command.args(self.arguments);
        self.command
    }

    /// Runs it, and returns its stdout.
    ///
    /// # Errors
    ///
    /// Unless git exits with 0. The same goes for [`text`](Self::text) and [`paths`](Self::paths).
    pub fn run(self) -> Result<Vec<u8>, GitError> {
        Ok(self.output_if(&[0])?.stdout)
    }

    /// Runs it, and returns its stdout as text, without the last newline.
    pub fn text(self) -> Result<String, GitError> {
        Ok(text_of(&self.run()?))
    }

    /// As [`text`](Self::text), but `None` for exit status 1, which is git's "no" or "not found".
    pub fn text_if_found(self) -> Result<Option<String>, GitError> {
        let output = self.output_if(&[0, 1])?;
        Ok(output.status.success().then(|| text_of(&output.stdout)))
    }

    /// Runs a command that was given `-z`, and returns the paths that it lists.
    pub fn paths(self) -> Result<Vec<PathBuf>, GitError> {
        let listed = self.run()?;
        let names = listed.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
    }

    /// Runs it, and returns all that it printed.
    ///
    /// # Errors
    ///
    /// Unless git exits with one of the `expected` codes.
    pub fn output_if(mut self, expected: &[i32]) -> Result<Output, GitError> {
        let ran = self.output();
        let Self { subcommand, dir, .. } = self;
        match ran {
            Err(cause) => Err(GitError::Start { dir, cause }),
            Ok(output) if output.status.code().is_some_and(|code| expected.contains(&code)) => {
                Ok(output)
            }
            Ok(Output { status, stderr, .. }) => {
                Err(GitError::Failed { subcommand, dir, status, said: text_of(&stderr) })
            }
        }
    }

    fn output(&mut self) -> io::Result<Output> {
        self.command.args(&self.arguments);
        let Some(input) = self.input.take() else { return self.command.output() };
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn()?;
        let stdin = child.stdin.take();
        thread::scope(|scope| {
            // git may answer before it has read everything. If it stops reading, its status says why.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(&input)));
            child.wait_with_output()
        })
    }
}

fn text_of(printed: &[u8]) -> String {
    String::from_utf8_lossy(printed.strip_suffix(b"\n").unwrap_or(printed)).into_owned()
}

/// git's own words on one line, without its hints.
fn quote(said: &str, status: ExitStatus) -> String {
    let lines = said.lines().filter(|line| !line.starts_with("hint:"));
    let words: Vec<&str> = lines.flat_map(str::split_whitespace).collect();
    if words.is_empty() {
        return status.to_string();
    }
    shorten(&words.join(" "), QUOTED_CHARS).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_names_the_command_the_place_and_what_git_said() {
        let dir = tempfile::tempdir().unwrap();
        let git = Git::new(dir.path(), "hash-object").arg("absent").env("LC_ALL", "C");
        let message = git.run().unwrap_err().to_string();
        let start = format!("`git hash-object` failed in {}: fatal: ", dir.path().display());
        assert!(message.starts_with(&start) && message.contains("'absent'"), "{message}");
    }

    #[test]
    fn only_a_hook_keeps_the_index_that_it_inherits() {
        let drops_index =
            |git: Git| git.command.get_envs().any(|set| set == ("GIT_INDEX_FILE".as_ref(), None));
        assert!(drops_index(Git::new(".", "status")));
        assert!(!drops_index(Git::in_hook(".", "status")));
    }

    #[test]
    fn more_input_and_output_than_a_pipe_holds_does_not_block() {
        let lines = "a line\n".repeat(100_000);
        let printed = Git::new("/", "stripspace").input(lines.clone()).run().unwrap();
        assert_eq!(printed, lines.as_bytes());
    }
}
