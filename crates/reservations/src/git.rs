//! What only git can answer.

use std::path::Path;

use repo_context::{Git, GitError};

/// The paths that a commit would add, change or delete, relative to the worktree. A rename is both
/// of its paths.
pub(crate) fn staged(working_dir: &Path) -> Result<Vec<String>, GitError> {
    let differing_from = |commit: &[&str]| {
        let options = ["--cached", "--name-only", "-z", "--no-renames", "--no-relative"];
        Git::in_hook(working_dir, "diff").args(options).args(commit).arg("--").paths()
    };
    // This comes first because outside a repository `git diff` prints its whole usage.
    let merge_head = Git::in_hook(working_dir, "rev-parse").args(["--git-path", "MERGE_HEAD"]);
    let is_merging = working_dir.join(merge_head.text()?).exists();
    let mut paths = differing_from(&[])?;
    if is_merging {
        // What comes unchanged from the other side of a merge is not the committer's edit.
        let mut edited = differing_from(&["MERGE_HEAD"])?;
        edited.sort_unstable();
        paths.retain(|path| edited.binary_search(path).is_ok());
    }
    Ok(paths.iter().map(|path| path.to_string_lossy().into_owned()).collect())
}
