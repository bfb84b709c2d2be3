//! What earlier releases stored opens whole, and without a warning.
//!
//! The files in `stores/` are those releases' own work, so they never follow a change of ours.
//! The tests look for the content, and leave the wording of the output to other tests.

mod c850d28;
mod c8d1cba;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use walkdir::WalkDir;

use crate::sandbox::{Sandbox, repository};

/// A sandbox that holds the files which a release wrote, as that release left them.
///
/// In the fixtures, `@ROOT@` stands for the sandbox and `@PROGRAMS@` for the directory of the
/// programs. A name that starts with `dot-` starts with a dot, which hides it from our own git.
pub(crate) fn sandbox_with_stores_of(release: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let root = sandbox.path("/").display().to_string();
    let programs = Path::new(env!("CARGO_BIN_EXE_sidewire")).parent().unwrap().to_str().unwrap();
    let fill_in = |text: &str| {
        text.replace("@ROOT@", root.trim_end_matches('/')).replace("@PROGRAMS@", programs)
    };

    let stores = repository().join("tests/release/stores").join(release);
    for entry in WalkDir::new(&stores).into_iter().map(Result::unwrap) {
        let name = entry.path().strip_prefix(&stores).unwrap().to_str().unwrap();
        let copy = sandbox.path(&format!("/{name}").replace("/dot-", "/."));
        if entry.file_type().is_dir() {
            fs::create_dir_all(&copy).unwrap();
        } else if entry.path_is_symlink() {
            symlink(fill_in(fs::read_link(entry.path()).unwrap().to_str().unwrap()), copy).unwrap();
        } else {
            fs::write(&copy, fill_in(&fs::read_to_string(entry.path()).unwrap())).unwrap();
            fs::set_permissions(copy, entry.metadata().unwrap().permissions()).unwrap();
        }
    }
    // This adds git's own files, and leaves the hooks and the settings that are there.
    sandbox.ok("for project in ~/*/; do git init -q \"$project\"; done");
    sandbox
}

/// Asserts that a script gives a yes or an ordinary no, warns of nothing, and prints each fact.
#[track_caller]
fn shows(sandbox: &Sandbox, script: &str, facts: &[&str]) {
    let ran = sandbox.sh(script);
    let warns_in_json = ran.stdout.replace(r#""warnings":[]"#, "").contains(r#""warnings""#);
    assert!(ran.code <= 1 && ran.stderr.is_empty() && !warns_in_json, "{script}\n{ran}");
    for fact in facts {
        assert!(ran.stdout.contains(fact), "{script}\nlacks {fact:?}:\n{ran}");
    }
}
