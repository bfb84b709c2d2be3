//! Lists of files, as git prints and reads them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use repo_context::Git;

use crate::Error;

const NAMED_FILES: usize = 8;

/// So many paths fit any command line.
const MAX_PATHSPEC: usize = 100;

/// One path that differs between two trees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Change {
    pub(crate) path: PathBuf,
    pub(crate) kind: ChangeKind,
    /// Whether the path is a submodule afterwards.
    pub(crate) is_submodule: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChangeKind {
    Added,
    Deleted,
    Modified,
}

/// What `git diff-tree` or `git diff-index` printed.
#[derive(Debug, Default)]
pub(crate) struct Diff {
    /// The commit, if one alone was named. Otherwise empty.
    pub(crate) commit: String,
    pub(crate) changes: Vec<Change>,
}

/// What `git status` printed.
#[derive(Debug, Default)]
pub(crate) struct Status {
    pub(crate) commit: String,
    pub(crate) branch: String,
    pub(crate) entries: Vec<StatusEntry>,
}

#[derive(Debug)]
pub(crate) struct StatusEntry {
    pub(crate) path: PathBuf,
    pub(crate) state: FileState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileState {
    /// The index differs from HEAD, and the file is as the index has it.
    Staged,
    Edited,
    Unmerged,
    Untracked,
    /// A submodule with edits or new files inside it.
    EditedInside,
}

impl Diff {
    /// Runs the command. A rename is a deletion and an addition.
    pub(crate) fn of(git: Git, what: &[&str]) -> Result<Self, Error> {
        let options = ["-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none"];
        let printed = git.args(options).args(what).run()?;
        let mut diff = Self::default();
        let mut fields = fields(&printed);
        while let Some(field) = fields.next() {
            // A change is ":OLD_MODE NEW_MODE OLD_ID NEW_ID LETTER", and then its path.
            let field = String::from_utf8_lossy(field);
            if !field.starts_with(':') {
                diff.commit = field.into_owned();
                continue;
            }
            let kind = match field.chars().last() {
                Some('A') => ChangeKind::Added,
                Some('D') => ChangeKind::Deleted,
                _ => ChangeKind::Modified,
            };
            let is_submodule = field.split(' ').nth(1) == Some("160000");
            let path = path_of(fields.next().unwrap_or_default());
            diff.changes.push(Change { path, kind, is_submodule });
        }
        Ok(diff)
    }
}

impl Status {
    /// Runs this `git status`.
    pub(crate) fn of(git: Git) -> Result<Self, Error> {
        Self::of_paths(git, [])
    }

    /// The same, for these paths alone if there are any.
    pub(crate) fn of_paths(
        git: Git,
        paths: impl IntoIterator<Item = PathBuf>,
    ) -> Result<Self, Error> {
        let options = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"];
        let printed = git.args(options).arg("--").args(paths).run()?;
        let mut status = Self::default();
        for line in fields(&printed) {
            let text = String::from_utf8_lossy(line);
            let words: Vec<&str> = text.splitn(4, ' ').collect();
            let (state, words_before_path) = match words[..] {
                ["#", "branch.oid", commit] => {
                    status.commit = commit.to_owned();
                    continue;
                }
                ["#", "branch.head", branch] => {
                    status.branch = branch.to_owned();
                    continue;
                }
                ["1", _, submodule, _] if submodule.contains(['M', 'U']) => {
                    (FileState::EditedInside, 8)
                }
                ["1", letters, ..] if letters.ends_with('.') => (FileState::Staged, 8),
                ["1", ..] => (FileState::Edited, 8),
                ["u", ..] => (FileState::Unmerged, 10),
                ["?", ..] => (FileState::Untracked, 1),
                _ => continue,
            };
            let path = line.splitn(words_before_path + 1, |byte| *byte == b' ').last();
            status.entries.push(StatusEntry { path: path_of(path.unwrap_or_default()), state });
        }
        Ok(status)
    }
}

pub(crate) fn paths_of(changes: &[Change]) -> Vec<PathBuf> {
    changes.iter().map(|change| change.path.clone()).collect()
}

/// Arguments that have git look at the changed files alone, which in a large repository is much
/// quicker. If those are many there are none, and git looks at every file.
pub(crate) fn pathspec(changes: &[Change]) -> Vec<PathBuf> {
    if changes.len() <= MAX_PATHSPEC { paths_of(changes) } else { Vec::new() }
}

/// Paths for the stdin of a command that is given `-z`.
pub(crate) fn nul_separated(paths: impl IntoIterator<Item: AsRef<Path>>) -> Vec<u8> {
    let with_nul = |path: &Path| [path.as_os_str().as_bytes(), b"\0"].concat();
    paths.into_iter().flat_map(|path| with_nul(path.as_ref())).collect()
}

pub(crate) fn fields(printed: &[u8]) -> impl Iterator<Item = &[u8]> {
    printed.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

pub(crate) fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// The first few of the files, for a message.
pub fn some_of(files: &[PathBuf]) -> String {
    let names = files.iter().map(|file| file.to_string_lossy());
    state_file::printable(&state_file::list_some(names, NAMED_FILES)).into_owned()
}
