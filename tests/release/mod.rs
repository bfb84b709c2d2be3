//! What the last release promised: its command lines parse, its stores open, and its answers stay.
//!
//! The data here is that release's own work. A failure means that the change must be undone, not
//! that the data must follow. Only a new release replaces it, with [`record`].

mod answers;
mod record;

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::sandbox::{Sandbox, repository};

/// Stands for the sandbox's root in the stored files, some of which hold absolute paths.
const ROOT: &str = "@ROOT@";

fn data(name: &str) -> PathBuf {
    repository().join("tests/release").join(name)
}

/// A sandbox that holds the files which the release wrote.
fn sandbox_with_stores() -> Sandbox {
    let sandbox = Sandbox::new();
    copy_replacing(&data("stores"), &sandbox.path("/"), ROOT, &root_of(&sandbox));
    sandbox
}

fn root_of(sandbox: &Sandbox) -> String {
    sandbox.path("/").display().to_string().trim_end_matches('/').to_owned()
}

/// Copies a tree of text files and links, and replaces `old` with `new` in each file.
fn copy_replacing(from: &Path, to: &Path, old: &str, new: &str) {
    for entry in WalkDir::new(from).into_iter().map(Result::unwrap) {
        if entry.file_type().is_dir() {
            continue;
        }
        let copy = to.join(entry.path().strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        if entry.path_is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(entry.path()).unwrap(), copy).unwrap();
        } else {
            fs::write(copy, fs::read_to_string(entry.path()).unwrap().replace(old, new)).unwrap();
        }
    }
}
