//! The checked-out branch, without running git.

use std::path::Path;

use state_file::{Reader, git_root};

const SHORT_HASH: usize = 7;

pub(super) fn of(dir: &Path) -> Option<String> {
    let read = |path: &Path| Reader::up_to(4096).text(path).ok()?;
    let top = git_root(dir)?;
    let dot_git = top.join(".git");
    let head = read(&dot_git.join("HEAD")).or_else(|| {
        // In a worktree or a submodule, `.git` is a file that says where the directory is.
        read(&top.join(read(&dot_git)?.strip_prefix("gitdir:")?.trim()).join("HEAD"))
    })?;

    let name = match head.strip_prefix("ref:").map(str::trim) {
        Some(name) => name.strip_prefix("refs/heads/").unwrap_or(name),
        None => {
            head.get(..SHORT_HASH).filter(|hash| hash.bytes().all(|b| b.is_ascii_hexdigit()))?
        }
    };
    // A repository in the reftable format keeps only this placeholder in `HEAD`.
    (!matches!(name, "" | ".invalid")).then(|| name.to_owned())
}
