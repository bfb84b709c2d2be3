//! Refusing a `git commit` of another agent's files, whatever has become of git's own hooks.

use std::path::PathBuf;

use agent_formats::Tool;
use repo_context::{Git, Repo};
use reservations::{Conflict, Reservations};

use super::git_calls::{GitCall, git_calls};
use crate::{Error, Handler, frame};

/// What to tell `agent`, if `tool` is a shell command that would commit another's files.
pub(crate) fn refuse_commit(
    handler: &Handler,
    agent: &str,
    tool: &Tool,
) -> Result<Option<String>, Error> {
    let Some(line) = tool.shell_command.as_ref().filter(|line| line.contains("commit")) else {
        return Ok(None);
    };
    let calls = git_calls(line, &handler.repo.working_dir().join(&tool.dir));
    let Some(last) = calls.iter().rposition(|call| call.subcommand == "commit") else {
        return Ok(None);
    };
    let mut conflicts = Vec::new();
    for call in &calls[..=last] {
        conflicts.extend(conflicts_of(handler, agent, call)?);
    }
    let exclusive = conflicts.iter().filter(|conflict| !conflict.held.shared);
    let mut lines: Vec<String> = exclusive.map(ToString::to_string).collect();
    lines.sort();
    lines.dedup();
    Ok(frame::list(lines).map(|why| {
        format!(
            "sidewire refused this command, and none of it ran. It would commit another agent's \
             files: {why}. Commit only your own, as in `git commit PATH...`, or ask the holder to \
             release them."
        )
    }))
}

/// The reserved files that one call would stage or commit.
fn conflicts_of(handler: &Handler, agent: &str, call: &GitCall) -> Result<Vec<Conflict>, Error> {
    // A directory that is named by a variable, or made earlier in the line, is not there.
    let Ok(dir) = call.dir.canonicalize() else { return Ok(Vec::new()) };
    let store = Reservations::of(&handler.env, &Repo::find(&handler.env, &dir)?);
    if store.list()?.reservations.iter().all(|held| held.agent == agent) {
        return Ok(Vec::new());
    }
    let list = |subcommand, options: &[&str], paths: &[String]| {
        Git::new(&dir, subcommand).arg("-z").args(options).arg("--").args(paths).paths()
    };
    let everything = [":/".to_owned()];
    let named = if call.paths.is_empty() { &everything } else { &call.paths[..] };
    // `git commit PATH` leaves out whatever else is staged. A word that is no file may have been
    // misread, and is not trusted to do that.
    let is_partial = !call.paths.is_empty()
        && !call.has_any(&["-i", "--include"])
        && call.paths.iter().all(|path| dir.join(path).exists());

    let mut files: Vec<PathBuf> = match call.subcommand.as_str() {
        "add" if call.has_any(&["-u", "--update"]) => list("ls-files", &["--modified"], named)?,
        "add" => list("ls-files", &["--modified", "--others", "--exclude-standard"], named)?,
        "rm" | "mv" => list("ls-files", &[], &call.paths)?,
        "commit" if call.has_any(&["-a", "--all"]) => {
            list("ls-files", &["--modified"], &everything)?
        }
        "commit" if !call.paths.is_empty() => list("ls-files", &["--modified"], named)?,
        "commit" => Vec::new(),
        _ => return Ok(Vec::new()),
    };
    // A file that is named may be written earlier in the same line.
    let top = store.repo().worktree();
    let is_file = |path: &PathBuf| {
        !path.is_dir() && path.starts_with(top) && !path.iter().any(|it| it == "..")
    };
    files.extend(call.paths.iter().map(|path| dir.join(path)).filter(is_file));

    let mut conflicts = store.check(Some(agent), &files)?.conflicts;
    if call.subcommand == "commit" {
        let is_named = |it: &Conflict| {
            call.paths.iter().any(|path| {
                dir.join(path).canonicalize().is_ok_and(|path| top.join(&it.path).starts_with(path))
            })
        };
        let staged = store.check_staged(Some(agent))?.conflicts;
        conflicts.extend(staged.into_iter().filter(|it| !is_partial || is_named(it)));
    }
    Ok(conflicts)
}
