//! What a job has changed, from git.

use std::io::Read;
use std::path::Path;
use std::process::Stdio;

use repo_context::Git;

use crate::Job;

/// A page shows no more of one diff than this.
const MAX_BYTES: usize = 200_000;

/// The diff of the job's commit, or of its work that has not landed. `None` if it has neither, or if
/// the repository at `dir` has it no longer.
pub(crate) fn of(job: &Job, dir: &Path) -> Option<String> {
    let commit = job.commit.as_ref().or(job.saved.as_ref())?;
    let base =
        job.records.iter().rfind(|it| job.commit.is_none() && it.saved.as_ref() == Some(commit));
    let base = base.and_then(|record| record.base.clone()).unwrap_or(format!("{commit}^"));
    // Unlike `git diff`, this runs no program that the repository's settings name.
    let git =
        Git::new(dir, "diff-tree").args(["-p", "-M", "--end-of-options", &base, commit, "--"]);
    let mut child = git.into_command().stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let mut bytes = Vec::new();
    let read = child.stdout.take().map(|out| out.take(MAX_BYTES as u64).read_to_end(&mut bytes));
    // With its stdout closed, git ends.
    child.wait().ok()?;
    let rest = if read?.ok()? == MAX_BYTES {
        format!("\n… the rest is in `git show {commit}`")
    } else {
        String::new()
    };
    (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned() + &rest)
}
