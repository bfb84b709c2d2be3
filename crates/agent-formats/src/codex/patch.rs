//! The files that a patch in Codex's grammar names.

use std::path::{Path, PathBuf};

use crate::object::MAX_PATH_BYTES;

/// The most files that are taken from one patch.
const MAX_PATCHED_PATHS: usize = 10_000;

/// How a line of a Codex patch names a file.
const PATCH_HEADERS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

/// Lines of content start with `+`, `-` or a space, so they cannot be taken for a header. But Codex
/// also accepts an indented header, wherever it does not expect content of an updated file.
pub(crate) fn patched_paths(patch: &str) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let mut is_in_update = false;
    for line in patch.lines() {
        let line = if is_in_update { line } else { line.trim_start() };
        let header = PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header));
        let Some(path) = header.map(str::trim).filter(|path| !path.is_empty()) else { continue };
        is_in_update = line.starts_with("*** Update") || line.starts_with("*** Move");
        paths.push(PathBuf::from(path));
        if paths.len() == MAX_PATCHED_PATHS {
            break;
        }
    }
    paths.dedup();
    paths
}

/// Codex applies a patch itself when a shell command is `[cd DIR &&] apply_patch PATCH`.
pub(crate) fn patched_by_shell(command: &str) -> Vec<PathBuf> {
    let command = command.trim_start();
    let after_cd = command.strip_prefix("cd ").and_then(|rest| rest.split_once("&&"));
    let (dir, rest) =
        after_cd.filter(|(dir, _)| dir.len() <= MAX_PATH_BYTES).unwrap_or(("", command));
    if !["apply_patch", "applypatch"].iter().any(|name| rest.trim_start().starts_with(name)) {
        return Vec::new();
    }
    let dir = Path::new(dir.trim().trim_matches(['\'', '"']));
    patched_paths(rest).into_iter().map(|path| dir.join(path)).collect()
}
