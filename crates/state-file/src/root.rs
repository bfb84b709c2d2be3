use std::path::Path;

/// The nearest directory at or above `start` that holds one of `markers`.
///
/// The search is lexical, so `start` should be absolute.
pub fn nearest<'a>(start: &'a Path, markers: &[&str]) -> Option<&'a Path> {
    let holds_marker = |dir: &&Path| markers.iter().any(|marker| dir.join(marker).exists());
    start.ancestors().find(holds_marker)
}

/// The git top level at or above `start`, found without running git. `.git` may be a file, as it
/// is in a worktree or a submodule.
pub fn git_root(start: &Path) -> Option<&Path> {
    nearest(start, &[".git"])
}
