//! What only git can answer.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Error;

/// The paths that a commit would add, change or delete, relative to the worktree. A rename is both
/// of its paths.
pub(crate) fn staged(working_dir: &Path) -> Result<Vec<String>, Error> {
    let differing_from = |commit: &[&str]| -> Result<Vec<String>, Error> {
        let options = ["--cached", "--name-only", "-z", "--no-renames", "--no-relative"];
        let names = run(working_dir, "diff", &[&options, commit, &["--"]].concat())?;
        let names = names.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| String::from_utf8_lossy(name).into_owned()).collect())
    };
    // Outside a repository `git diff` prints its whole usage, and this says what is wrong.
    let is_merging = path(working_dir, "MERGE_HEAD")?.exists();
    let mut paths = differing_from(&[])?;
    if is_merging {
        // What comes unchanged from the other side of a merge is not the committer's edit.
        let mut edited = differing_from(&["MERGE_HEAD"])?;
        edited.sort_unstable();
        paths.retain(|path| edited.binary_search(path).is_ok());
    }
    Ok(paths)
}

/// Where git looks for one of its own files, such as `hooks`.
pub(crate) fn path(working_dir: &Path, name: &str) -> Result<PathBuf, Error> {
    let line = run(working_dir, "rev-parse", &["--git-path", name])?;
    Ok(working_dir.join(OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(&line))))
}

/// The output of a git command that must succeed.
pub(crate) fn run(
    working_dir: &Path,
    command: &'static str,
    arguments: &[impl AsRef<OsStr>],
) -> Result<Vec<u8>, Error> {
    let mut git = Command::new("git");
    git.arg(command).args(arguments).current_dir(working_dir).stdin(Stdio::null());
    let output =
        git.output().map_err(|cause| Error::Git { command, message: cause.to_string() })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let message = stderr.lines().next().map_or_else(|| output.status.to_string(), str::to_owned);
    Err(Error::Git { command, message })
}
