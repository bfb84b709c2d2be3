//! From what a caller typed to what it means in every worktree.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::path::{Component, Path, PathBuf};

use repo_context::Repo;

use crate::pattern::{Ends, escape, expand_braces, has_only_brackets, unescape};
use crate::{Error, Pattern};

/// As many symbolic links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// What a caller asks about.
#[derive(Clone, Debug)]
pub(crate) enum Target {
    /// A file, relative to the repository. Its name may be one that no pattern can spell.
    File(String),
    Pattern(Pattern),
}

impl Target {
    pub(crate) fn ends(&self) -> Ends<'_> {
        match self {
            Self::File(path) => Ends::of_path(path),
            Self::Pattern(pattern) => Ends::of_pattern(pattern.as_str()),
        }
    }

    /// A path that both this target and `held` cover.
    pub(crate) fn path_in(&self, held: &Pattern) -> Option<String> {
        match self {
            Self::File(path) if held.matches(path) => Some(path.clone()),
            Self::File(path) => Pattern::of_path(path).nested_path(held),
            Self::Pattern(pattern) => pattern.overlap(held).or_else(|| pattern.nested_path(held)),
        }
    }
}

/// Resolves the paths of one call.
pub(crate) struct Resolver<'a> {
    repo: &'a Repo,
    worktrees: OnceCell<Vec<PathBuf>>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(repo: &'a Repo) -> Self {
        Self { repo, worktrees: OnceCell::new() }
    }

    /// The file that a write to `path` would change, relative to the repository.
    pub(crate) fn file(&self, path: &Path) -> Result<String, Error> {
        self.locate(path).map(|(_, relative)| relative)
    }

    /// The real path, and the same relative to its worktree.
    fn locate(&self, path: &Path) -> Result<(PathBuf, String), Error> {
        let real = follow_links(&self.repo.working_dir().join(path))?;
        let Some(relative) = self.within_worktree(&real) else {
            return Err(Error::Outside { path: real, root: self.repo.root().to_owned() });
        };
        let relative = relative.to_string_lossy().into_owned();
        Ok((real, relative))
    }

    /// A file, or all that is below a directory. No character of `path` is special.
    pub(crate) fn target(&self, path: &Path) -> Result<Target, Error> {
        let relative = self.file(path)?;
        if self.is_directory(path) {
            return Ok(Target::Pattern(join(&relative, "**").parse()?));
        }
        Ok(Target::File(relative))
    }

    /// The patterns to store for those that were typed, each once.
    pub(crate) fn patterns(&self, typed: &[impl AsRef<str>]) -> Result<Vec<Pattern>, Error> {
        let mut texts = Vec::new();
        for typed in typed.iter().map(AsRef::as_ref) {
            // The size is checked before anything is looked up on disk.
            if typed.is_empty() || typed.len() > 4096 {
                let why = "it is empty, or over the limit of 1,024 bytes";
                return Err(Error::Pattern { pattern: typed.to_owned(), why });
            }
            texts.extend(self.pattern_texts(typed)?);
        }
        texts.sort();
        texts.dedup();
        texts.iter().map(|text| text.parse()).collect()
    }

    /// One pattern, unless its braces hide a directory, a link or a `..`. Then each alternative
    /// becomes a pattern of its own.
    fn pattern_texts(&self, typed: &str) -> Result<Vec<String>, Error> {
        let expand = |pattern: &str| {
            expand_braces(pattern).map_err(|why| Error::Pattern { pattern: typed.to_owned(), why })
        };
        let (literal, wild) = self.split(PathBuf::new(), typed);
        let whole = self.pattern_text(&literal, &wild);
        if !wild.contains('{') {
            return Ok(vec![whole?]);
        }
        let resolve = |alternative: &String| {
            let (literal, wild) = self.split(literal.clone(), alternative);
            self.pattern_text(&literal, &wild)
        };
        let apart = expand(&wild)?.iter().map(resolve).collect::<Result<Vec<_>, _>>()?;
        Ok(match whole {
            Ok(whole) if expand(&whole)? == apart => vec![whole],
            _ => apart,
        })
    }

    /// Adds to `literal` the leading names of `typed` that are plain or that exist, and returns it
    /// with the rest.
    fn split(&self, mut literal: PathBuf, typed: &str) -> (PathBuf, String) {
        if typed.starts_with('/') {
            literal.push("/");
        }
        let mut wild = Vec::new();
        for name in typed.split('/').filter(|name| !matches!(*name, "" | ".")) {
            // Brackets that are no class, as in `[user-id]`, can only be a part of the name.
            let is_no_class = has_only_brackets(name) && name.parse::<Pattern>().is_err();
            let name = if is_no_class { escape(name) } else { name.to_owned() };
            let plain = unescape(&name);
            if !wild.is_empty() {
                wild.push(name);
            } else if plain.as_ref() == Some(&name) || self.find(&literal.join(&name)).is_some() {
                literal.push(name);
            } else if let Some(unescaped) = plain {
                literal.push(unescaped);
            } else {
                wild.push(name);
            }
        }
        if typed.ends_with('/') && wild.last().is_none_or(|name| name != "**") {
            wild.push("**".to_owned());
        }
        (literal, wild.join("/"))
    }

    fn pattern_text(&self, literal: &Path, wild: &str) -> Result<String, Error> {
        let relative = self.file(literal)?;
        Ok(match wild {
            "" if self.is_directory(literal) => join(&relative, "**"),
            "" => escape(&relative),
            wild => join(&relative, wild),
        })
    }

    fn is_directory(&self, path: &Path) -> bool {
        path.as_os_str().as_encoded_bytes().ends_with(b"/")
            || self.find(path).is_some_and(|found| found.is_dir())
    }

    /// What is at `path`, here or else in another worktree, so that all give the same answer.
    fn find(&self, path: &Path) -> Option<Metadata> {
        if let Ok(found) = fs::metadata(self.repo.working_dir().join(path)) {
            return Some(found);
        }
        let relative = self.file(path).ok()?;
        self.worktrees().iter().find_map(|worktree| fs::metadata(worktree.join(&relative)).ok())
    }

    /// `real` relative to the innermost worktree that it is in.
    fn within_worktree<'p>(&self, real: &'p Path) -> Option<&'p Path> {
        // Most paths are in the caller's own worktree, and then the others need not be listed.
        let ours = self.repo.worktree();
        if let Ok(relative) = real.strip_prefix(ours) {
            let mut below_ours = real.ancestors().take_while(|dir| *dir != ours);
            if !below_ours.any(|dir| dir.join(".git").exists()) {
                return Some(relative);
            }
        }
        let worktrees = self.worktrees().iter().map(PathBuf::as_path).chain([ours]);
        let within = worktrees.filter_map(|worktree| real.strip_prefix(worktree).ok());
        within.min_by_key(|relative| relative.as_os_str().len())
    }

    fn worktrees(&self) -> &[PathBuf] {
        self.worktrees.get_or_init(|| self.repo.worktrees())
    }
}

/// `path`, given from the working directory, with its symbolic links followed. It need not exist.
///
/// # Errors
///
/// [`Error::Outside`] if it is in no worktree of `repo`.
pub fn resolve_within(repo: &Repo, path: &Path) -> Result<PathBuf, Error> {
    Resolver::new(repo).locate(path).map(|(real, _)| real)
}

/// The pattern for `wild` in the directory `relative`.
fn join(relative: &str, wild: &str) -> String {
    if relative.is_empty() { wild.to_owned() } else { format!("{}/{wild}", escape(relative)) }
}

/// As `fs::canonicalize`, for a path whose end need not exist, nor the target of a link in it.
fn follow_links(path: &Path) -> Result<PathBuf, Error> {
    let names_from_end = |path: &Path| -> Vec<OsString> {
        path.components().rev().map(|name| name.as_os_str().to_owned()).collect()
    };
    let (mut real, mut pending, mut links) = (PathBuf::new(), names_from_end(path), 0);
    while let Some(name) = pending.pop() {
        match Path::new(&name).components().next() {
            Some(Component::ParentDir) => drop(real.pop()),
            Some(Component::CurDir) => {}
            _ => real.push(&name),
        }
        if let Ok(target) = fs::read_link(&real) {
            links += 1;
            if links > MAX_LINKS {
                return Err(state_file::Error::io("follow", path, rustix::io::Errno::LOOP).into());
            }
            real.pop();
            pending.extend(names_from_end(&target));
        }
    }
    // Where names ignore case, this gives a file that exists the spelling that it has on disk.
    if cfg!(target_os = "macos") {
        return Ok(fs::canonicalize(&real).unwrap_or(real));
    }
    Ok(real)
}
