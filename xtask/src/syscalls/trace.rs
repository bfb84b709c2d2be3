//! Reading what strace wrote.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The options whose output [`parse`] reads. They follow threads and children, give the path of
/// each descriptor, and keep each call on one line.
pub(super) const OPTIONS: &str =
    "--follow-forks -y --string-limit=0 --status=!detached --quiet=attach,personality";

/// One system call that a program made.
#[derive(Debug, PartialEq)]
pub(super) struct Call {
    pub(super) thread: String,
    pub(super) name: String,
    /// Counts its thread's calls of this name, from 1.
    pub(super) number: usize,
    /// The files that its arguments name, by path or by descriptor.
    pub(super) paths: Vec<PathBuf>,
    pub(super) creates: bool,
    /// It is an `fcntl` that takes or tests a lock.
    pub(super) is_lock: bool,
    pub(super) succeeded: bool,
    /// Its error was made up by strace.
    pub(super) injected: bool,
}

/// What a call does to the files, were it to succeed.
#[derive(Debug, PartialEq)]
pub(super) enum Effect<'a> {
    Create(&'a Path),
    Write(&'a Path),
    Rename { from: &'a Path, to: &'a Path },
    Link { from: &'a Path, to: &'a Path },
    Remove(&'a Path),
    Sync(&'a Path),
}

/// The calls in a trace of a program that ran in `working_dir`.
pub(super) fn parse(trace: &str, working_dir: &Path) -> Vec<Call> {
    let mut counts = HashMap::new();
    let mut calls = Vec::new();
    for line in trace.lines() {
        let Some((thread, call)) = line.split_once(' ') else { continue };
        let Some((name, rest)) = call.trim_start().split_once('(') else { continue };
        let Some((arguments, result)) = rest.rsplit_once(" = ") else { continue };
        let number = counts.entry((thread, name)).or_insert(0);
        *number += 1;
        calls.push(Call {
            thread: thread.to_owned(),
            name: name.to_owned(),
            number: *number,
            paths: paths_in(arguments, working_dir),
            creates: arguments.contains("O_CREAT"),
            is_lock: arguments.contains("l_type="),
            succeeded: !result.starts_with(['-', '?']),
            injected: result.ends_with("(INJECTED)"),
        });
    }
    calls
}

/// A path is `"name"`, or `3</directory>, "name"`, or `3</file>` alone. A buffer shows as `""`.
fn paths_in(mut arguments: &str, working_dir: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    while let Some(start) = arguments.find(['<', '"']) {
        let mut path = working_dir.to_owned();
        arguments = &arguments[start..];
        if let Some(rest) = arguments.strip_prefix("\"\"") {
            arguments = rest;
            continue;
        }
        if let Some(descriptor) = arguments.strip_prefix('<') {
            let (file, rest) = descriptor.split_once('>').unwrap_or((descriptor, ""));
            // A pipe or a socket has a name that is no path.
            path = file.into();
            arguments = rest.strip_prefix(", ").unwrap_or(rest);
        }
        if let Some(quoted) = arguments.strip_prefix('"') {
            let (name, rest) = quoted.split_once('"').unwrap_or((quoted, ""));
            path.push(name);
            arguments = rest;
        }
        paths.push(path.components().collect());
    }
    paths
}

impl Call {
    pub(super) fn effect(&self) -> Option<Effect<'_>> {
        let (first, last) = (self.paths.first()?, self.paths.last()?);
        Some(match self.name.as_str() {
            "open" | "openat" if self.creates => Effect::Create(first),
            "mkdir" | "mkdirat" | "symlink" | "symlinkat" => Effect::Create(last),
            "write" | "writev" | "pwrite64" | "ftruncate" | "utimensat" => Effect::Write(first),
            "rename" | "renameat" | "renameat2" => Effect::Rename { from: first, to: last },
            "link" | "linkat" => Effect::Link { from: first, to: last },
            "unlink" | "unlinkat" | "rmdir" => Effect::Remove(first),
            "fsync" | "fdatasync" => Effect::Sync(first),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_found_however_a_call_names_them() {
        let calls = parse(
            r#"7  openat(AT_FDCWD</p>, "./d/t", O_WRONLY|O_CREAT, 0666) = 3</p/d/t>
7  write(3</p/d/t>, ""..., 9) = 9
8  write(1<pipe:[5]>, ""..., 1) = -1 EPIPE (Broken pipe)
7  renameat(4</p/d>, "t", AT_FDCWD</p>, "/q/f") = 0
7  write(3</q/f>, ""..., 9) = 9
7  mkdir("e", 0777) = 0
7  readlink("/proc/self/exe", ""..., 256) = -1 EIO (Input/output error) (INJECTED)
7  +++ exited with 0 +++"#,
            Path::new("/p"),
        );
        let effects: Vec<_> = calls.iter().filter_map(Call::effect).collect();
        let (temporary, file) = (Path::new("/p/d/t"), Path::new("/q/f"));
        let expected = [
            Effect::Create(temporary),
            Effect::Write(temporary),
            Effect::Write(Path::new("pipe:[5]")),
            Effect::Rename { from: temporary, to: file },
            Effect::Write(file),
            Effect::Create(Path::new("/p/e")),
        ];
        assert_eq!(effects, expected);
        assert_eq!((calls[2].number, calls[2].succeeded), (1, false));
        assert_eq!((calls[4].number, calls[4].succeeded), (2, true));
        assert_eq!(calls[6].paths, [Path::new("/proc/self/exe")]);
        assert!(calls[6].injected && !calls[2].injected);
    }
}
