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

/// What a path leads to.
struct Location {
    real: PathBuf,
    /// The same, relative to its worktree.
    relative: String,
    /// If the path is itself a symbolic link: that link and those after it, relative too.
    links: Vec<String>,
}

/// The patterns to store for those that were typed.
pub(crate) struct Resolved {
    /// In order, and each once.
    pub(crate) patterns: Vec<Pattern>,
    /// Those of them that are symbolic links. What each leads to is among the patterns too.
    pub(crate) links: Vec<String>,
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

    /// The files of the repository that an edit of `path` may change. A tool may write through a
    /// symbolic link, or replace it.
    pub(crate) fn edited(&self, path: &Path) -> Vec<Target> {
        let Ok((real, links)) = follow_links(&self.repo.working_dir().join(path)) else {
            return Vec::new();
        };
        links.iter().chain([&real]).filter_map(|it| self.relative(it)).map(Target::File).collect()
    }

    /// A file, or all that is below a directory, and the links that `path` is to it. No character
    /// of `path` is special.
    pub(crate) fn targets(&self, path: &Path) -> Result<Vec<Target>, Error> {
        let Location { relative, links, .. } = self.locate(path)?;
        let target = if self.is_directory(path) {
            Target::Pattern(join(&relative, "**").parse()?)
        } else {
            Target::File(relative)
        };
        Ok(links.into_iter().map(Target::File).chain([target]).collect())
    }

    pub(crate) fn patterns(&self, typed: &[impl AsRef<str>]) -> Result<Resolved, Error> {
        let mut texts = Vec::new();
        let mut links = Vec::new();
        for typed in typed.iter().map(AsRef::as_ref) {
            // The size is checked before anything is looked up on disk.
            if typed.is_empty() || typed.len() > 4096 {
                let why = "it is empty, or over the limit of 1,024 bytes";
                return Err(Error::Pattern { pattern: typed.to_owned(), why });
            }
            texts.extend(self.pattern_texts(typed, &mut links)?);
        }
        texts.extend(links.iter().map(|link| escape(link)));
        texts.sort();
        texts.dedup();
        let patterns = texts.iter().map(|text| text.parse()).collect::<Result<_, _>>()?;
        Ok(Resolved { patterns, links })
    }

    fn locate(&self, path: &Path) -> Result<Location, Error> {
        let (real, links) = follow_links(&self.repo.working_dir().join(path))?;
        let Some(relative) = self.relative(&real) else {
            return Err(Error::Outside { path: real, root: self.repo.root().to_owned() });
        };
        let links = links.iter().filter_map(|link| self.relative(link)).collect();
        Ok(Location { real, relative, links })
    }

    fn relative(&self, real: &Path) -> Option<String> {
        Some(self.within_worktree(real)?.to_string_lossy().into_owned())
    }

    /// One pattern, unless its braces hide a directory, a link or a `..`. Then each alternative
    /// becomes a pattern of its own. A path that is a symbolic link is added to `links`.
    fn pattern_texts(&self, typed: &str, links: &mut Vec<String>) -> Result<Vec<String>, Error> {
        let expand = |pattern: &str| {
            expand_braces(pattern).map_err(|why| Error::Pattern { pattern: typed.to_owned(), why })
        };
        let (literal, wild) = self.split(PathBuf::new(), typed);
        let whole = self.pattern_text(&literal, &wild, links);
        if !wild.contains('{') {
            return Ok(vec![whole?]);
        }
        let resolve = |alternative: &String| {
            let (literal, wild) = self.split(literal.clone(), alternative);
            self.pattern_text(&literal, &wild, links)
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
            // Nor are the braces of a template, as in `{{name}}`, a choice.
            let is_template = name.contains("{{") && !name.contains([',', '*', '?', '\\']);
            let name = if is_no_class || is_template { escape(name) } else { name.to_owned() };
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

    fn pattern_text(
        &self,
        literal: &Path,
        wild: &str,
        links: &mut Vec<String>,
    ) -> Result<String, Error> {
        let Location { relative, links: followed, .. } = self.locate(literal)?;
        if matches!(wild, "" | "**") {
            links.extend(followed);
        }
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
        let relative = self.locate(path).ok()?.relative;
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
    Resolver::new(repo).locate(path).map(|location| location.real)
}

/// The pattern for `wild` in the directory `relative`.
fn join(relative: &str, wild: &str) -> String {
    if relative.is_empty() { wild.to_owned() } else { format!("{}/{wild}", escape(relative)) }
}

/// As `fs::canonicalize`, for a path whose end need not exist, nor the target of a link in it.
/// Also returns the links that stood for the whole path, and not for a directory on the way.
fn follow_links(path: &Path) -> Result<(PathBuf, Vec<PathBuf>), Error> {
    let names_from_end = |path: &Path| -> Vec<OsString> {
        path.components().rev().map(|name| name.as_os_str().to_owned()).collect()
    };
    let mut real = PathBuf::new();
    let mut pending = names_from_end(path);
    let mut links = 0;
    let mut last_links = Vec::new();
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
            if pending.is_empty() {
                last_links.push(real.clone());
            }
            real.pop();
            pending.extend(names_from_end(&target));
        }
    }
    // Where names ignore case, this gives a file that exists the spelling that it has on disk.
    if cfg!(target_os = "macos") {
        real = fs::canonicalize(&real).unwrap_or(real);
    }
    Ok((real, last_links))
}
