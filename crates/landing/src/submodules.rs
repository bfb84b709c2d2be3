//! Checking out a worktree's submodules.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::repository::Repository;

/// Puts each submodule of the checkout at `dir` on its commit, with nothing else in it but ignored
/// files, and does the same for theirs.
///
/// A submodule that the user has is cloned from their copy, which is in `modules/` of one of
/// `their_git_dirs`. That needs no network, and has the commits that they have not pushed.
pub(crate) fn update(
    repository: &Repository,
    dir: &Path,
    their_git_dirs: &[PathBuf],
) -> Result<(), Error> {
    for (name, path) in declared(repository, dir)? {
        let mut copies = their_git_dirs.iter().map(|it| it.join("modules").join(&name));
        let their_copy = copies.find(|copy| copy.join("HEAD").exists());
        let git = repository.git_in(dir, "submodule").args(["--quiet", "update", "--force"]);
        let git = match &their_copy {
            Some(copy) => git
                .config(&format!("submodule.{name}.url"), copy)
                .config(&format!("submodule.{name}.active"), "true")
                .config("protocol.file.allow", "always"),
            None => git.arg("--init"),
        };
        git.arg("--").arg(&path).run()?;

        let inside = dir.join(path);
        if inside.join(".git").exists() {
            repository.git_in(&inside, "clean").arg("-ffdq").run()?;
            update(repository, &inside, their_copy.as_slice())?;
        }
    }
    Ok(())
}

/// The name and the path of each submodule that `.gitmodules` declares and the index has.
pub(crate) fn declared(
    repository: &Repository,
    dir: &Path,
) -> Result<Vec<(String, PathBuf)>, Error> {
    if !dir.join(".gitmodules").exists() {
        return Ok(Vec::new());
    }
    let args = ["-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"];
    let settings = repository.git_in(dir, "config").args(args).text_if_found()?.unwrap_or_default();
    let index = repository.git_in(dir, "ls-files").args(["-z", "--stage"]).text()?;
    let links = index.split('\0').filter(|entry| entry.starts_with("160000 "));
    let links: Vec<&str> = links.filter_map(|entry| Some(entry.split_once('\t')?.1)).collect();

    let parse = |setting: &str| {
        let (key, path) = setting.split_once('\n')?;
        let name = key.strip_prefix("submodule.")?.strip_suffix(".path")?;
        // The name is joined to a path of the user's, which it must not leave.
        let is_usable = !name.starts_with('/') && !name.split('/').any(|part| part == "..");
        (is_usable && links.contains(&path)).then(|| (name.to_owned(), path.into()))
    };
    Ok(settings.split('\0').filter_map(parse).collect())
}
