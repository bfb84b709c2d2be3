//! What makes work unfit to land, whatever its check would say.

use std::fmt;
use std::path::PathBuf;

use state_file::Reader;

use crate::listing::{Change, ChangeKind, some_of};
use crate::repository::Repository;
use crate::{Error, Worktree};

/// Why saved work should not land. It displays as what the job did: "changed nothing".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// It changed nothing. A caller that allows this may hand it in all the same, for its check.
    Unchanged,
    /// It left a merge, a rebase, a cherry-pick or a revert under way.
    UnfinishedMerge,
    /// Its HEAD no longer has the commit that it started from, so it may undo what has landed.
    Rewound,
    /// It added conflict markers to these files.
    ConflictMarkers(Vec<PathBuf>),
    /// It changed these protected paths.
    Protected(Vec<PathBuf>),
    /// It has work in these submodules or nested repositories, which no commit of ours can carry.
    /// Their files are saved as plain files.
    InnerRepository(Vec<PathBuf>),
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unchanged => write!(f, "changed nothing"),
            Self::UnfinishedMerge => write!(f, "left a merge or a rebase unfinished"),
            Self::Rewound => write!(f, "dropped or amended the commit that it started from"),
            Self::ConflictMarkers(files) => {
                write!(f, "left conflict markers in {}", some_of(files))
            }
            Self::Protected(files) => write!(f, "changed the protected {}", some_of(files)),
            Self::InnerRepository(folders) => {
                write!(f, "left work inside another repository, at {}", some_of(folders))
            }
        }
    }
}

/// The changed files in the worktree that have more conflict markers than they had in `base`.
pub(crate) fn with_new_markers(
    worktree: &Worktree,
    base: &str,
    changes: &[Change],
) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for change in changes {
        // A link, a submodule and a file that is too large to be source have no markers.
        let read = Reader::bulk().refuse_links().read(&worktree.top().join(&change.path));
        let markers = read.ok().flatten().map_or(0, |file| count_markers(&file.bytes));
        let is_new = match change.kind {
            _ if markers == 0 => false,
            ChangeKind::Added => true,
            ChangeKind::Deleted => false,
            ChangeKind::Modified => {
                markers > count_markers(&worktree.repository.contents(base, &change.path)?)
            }
        };
        if is_new {
            files.push(change.path.clone());
        }
    }
    Ok(files)
}

/// The paths that differ between the commits and match a pattern. A pattern is one of git's
/// pathspecs, from the directory of the run.
pub(crate) fn protected(
    repository: &Repository,
    patterns: &[String],
    [base, commit]: [&str; 2],
) -> Result<Vec<PathBuf>, Error> {
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let dir = repository.top.join(&repository.subfolder);
    let git = repository.git_in(&dir, "diff-tree").args(["-r", "-z", "--name-only", base, commit]);
    // In git's plain form `*.sh` matches in every folder, but only as a glob does `**/a` match `a`.
    let globs = patterns.iter().filter(|it| !it.starts_with(':')).map(|it| format!(":(glob){it}"));
    Ok(git.arg("--").args(patterns).args(globs).paths()?)
}

/// `=======` does not count, since it also underlines headings.
fn count_markers(contents: &[u8]) -> usize {
    let is_marker = |line: &&[u8]| {
        let rest = line.strip_prefix(b"<<<<<<<").or_else(|| line.strip_prefix(b">>>>>>>"));
        rest.is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
    };
    contents.split(|byte| *byte == b'\n').filter(is_marker).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_is_seven_brackets_at_the_start_of_a_line() {
        assert_eq!(count_markers(b"<<<<<<< ours\r\na\n=======\nb\n>>>>>>>\r\n"), 2);
        assert_eq!(count_markers(b"Title\n=======\n>>>>>>>> quoted\n <<<<<<< indented"), 0);
    }
}
