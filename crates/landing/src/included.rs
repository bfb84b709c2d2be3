//! The ignored files that `.worktreeinclude` asks to have in every worktree, such as `.env`.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::listing::{fields, nul_separated, path_of};
use crate::repository::{Repository, remove};

const LIST: &str = ".worktreeinclude";

/// The files in the user's checkout that the list names and git ignores.
pub(crate) fn list(repository: &Repository) -> Result<Vec<PathBuf>, Error> {
    if !repository.top.join(LIST).is_file() {
        return Ok(Vec::new());
    }
    let options = ["-z", "--others", "--ignored", "--exclude-from", LIST];
    let named = repository.git("ls-files").args(options).paths()?;
    let git = repository.git("check-ignore").args(["-z", "--stdin"]).input(nul_separated(named));
    Ok(fields(&git.output_if(&[0, 1])?.stdout).map(path_of).collect())
}

/// Copies those of the files that differ, so that what one job did to them does not reach the next.
pub(crate) fn copy(files: &[PathBuf], from: &Path, to: &Path) -> Result<(), Error> {
    for file in files {
        let source = from.join(file);
        let copy = to.join(file);
        let Ok(original) = source.symlink_metadata() else { continue };
        let stamp = |found: &fs::Metadata| (found.len(), found.modified().ok());
        if copy.symlink_metadata().is_ok_and(|found| stamp(&found) == stamp(&original)) {
            continue;
        }
        remove(&copy)?;
        copy_one(&source, &original, &copy).map_err(Error::io("copy", &source))?;
    }
    Ok(())
}

fn copy_one(source: &Path, original: &fs::Metadata, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy.parent().unwrap_or(copy))?;
    if original.is_symlink() {
        symlink(source.read_link()?, copy)?;
    } else if original.is_file() {
        fs::copy(source, copy)?;
        File::open(copy)?.set_modified(original.modified()?)?;
    }
    Ok(())
}
