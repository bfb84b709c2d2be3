//! Noticing that a shell command has changed files which another agent holds in the same worktree.
//!
//! The hook before the command lists those files, with their sizes and times, in a file of its own.
//! The hook after it compares. If the holder edits one meanwhile, its hook adds a line to say so.
//! With each agent in its own worktree there is nothing to list, and this costs one read.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_formats::{HookEvent, Tool};
use repo_context::{Git, Repo};
use reservations::{Conflict, Pattern};
use serde::{Deserialize, Serialize};
use state_file::{Name, Reader, Writer, file_safe, list_dir, parse_json, shorten};
use team_mail::Draft;

use crate::{Error, Handler, frame};

const WRITER: Writer = Writer::unsynced().private();

/// A list that is this old belongs to a command that was never allowed to run, or was killed.
const ABANDONED: Duration = Duration::from_hours(1);

/// A file's inode, size and time of change.
type Stamp = (u64, u64, i64, i64);

/// A line of a list.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Line {
    Before(Snapshot),
    EditedByOther(Vec<PathBuf>),
}

/// The state of the files that some patterns match, but for those that git ignores.
#[derive(Serialize, Deserialize)]
struct Snapshot {
    worktree: PathBuf,
    patterns: Vec<String>,
    files: BTreeMap<String, Stamp>,
    /// The folders in which another such file could appear.
    folders: BTreeMap<String, Stamp>,
}

/// The watch over one tool call.
pub(crate) struct ShellWatch<'a> {
    handler: &'a Handler,
    agent: &'a Name,
    event: &'a HookEvent,
    /// Where the lists of all running commands are.
    dir: PathBuf,
}

impl<'a> ShellWatch<'a> {
    pub(crate) fn of(handler: &'a Handler, agent: &'a Name, event: &'a HookEvent) -> Self {
        Self { handler, agent, event, dir: handler.agents.dir().join("commands") }
    }

    pub(crate) fn before(&self, tool: &Tool) -> Result<(), Error> {
        if !tool.edited_paths.is_empty() {
            return self.note_edit(&tool.edited_paths);
        }
        if tool.shell_command.is_none() {
            return Ok(());
        }
        let Some((worktree, patterns)) = self.held_in_same_worktree(&tool.dir)? else {
            return Ok(());
        };
        let line = encode(&Line::Before(Snapshot::take(worktree, patterns)?));
        self.open_lists()?;
        Ok(WRITER
            .create_parents(0o777)
            .replace(&self.list_path(), format!("{line}\n").as_bytes())?)
    }

    /// The files of others that have changed since [`before`](Self::before).
    pub(crate) fn after(&self) -> Result<Vec<Conflict>, Error> {
        let Some(text) = Reader::bulk().text(&self.list_path())? else {
            return Ok(Vec::new());
        };
        WRITER.remove(&self.list_path())?;
        let mut changed = BTreeSet::new();
        for line in text.lines().filter_map(|line| parse_json(line).ok()) {
            match line {
                Line::Before(snapshot) => changed.extend(snapshot.changed_since()?),
                Line::EditedByOther(paths) => {
                    changed.retain(|file| {
                        !paths.iter().any(|it| it.canonicalize().as_ref().unwrap_or(it) == file)
                    });
                }
            }
        }
        if changed.is_empty() {
            return Ok(Vec::new());
        }
        let changed = Vec::from_iter(changed);
        let mut conflicts =
            self.handler.reservations().check(Some(self.agent.as_str()), &changed)?.conflicts;
        conflicts.retain(|conflict| !conflict.held.shared);
        Ok(conflicts)
    }

    pub(crate) fn tell_holders(&self, changed: &[Conflict]) -> Result<(), Error> {
        let holders: BTreeSet<&str> = changed.iter().map(|it| it.held.agent.as_str()).collect();
        for holder in holders {
            let Some(team) = self.handler.team()? else { break };
            let its = changed.iter().filter(|it| it.held.agent == holder);
            let text = format!(
                "Files that you have reserved changed while a shell command of mine ran: {}. \
                 Unless you changed them yourself, check that your work there is intact. \
                 (sidewire sent this for me.)",
                frame::list(its.map(|it| &it.path)).unwrap_or_default()
            );
            let draft = Draft::new(&self.agent.as_str().parse()?, text);
            team_mail::send(&team, &holder.parse()?, draft)?;
        }
        Ok(())
    }

    /// The worktree of `dir`, and the patterns that others who work in it hold, if there are any.
    fn held_in_same_worktree(&self, dir: &Path) -> Result<Option<(PathBuf, Vec<String>)>, Error> {
        let Handler { env, repo, agents } = self.handler;
        let mut held = self.handler.reservations().list()?.reservations;
        held.retain(|it| it.agent != self.agent.as_str() && !it.shared);
        if held.is_empty() {
            return Ok(None);
        }
        let here = Repo::find(env, repo.working_dir().join(dir))?;
        let Some(worktree) = here.git_top().filter(|_| here.root() == repo.root()) else {
            return Ok(None);
        };
        // A holder that no hook has seen, such as a script, is taken to be in the main worktree.
        let worktree_of = |holder: &str| {
            let cwd = agents.get(&holder.parse().ok()?).ok()??.seen?.cwd?;
            Some(Repo::find(env, cwd).ok()?.worktree().to_owned())
        };
        let mut holders: BTreeSet<&str> = held.iter().map(|it| it.agent.as_str()).collect();
        holders.retain(|holder| worktree_of(holder).as_deref().unwrap_or(repo.root()) == worktree);
        let beside = held.iter().filter(|it| holders.contains(it.agent.as_str()));
        let patterns: Vec<String> = beside.map(|it| it.pattern.clone()).collect();
        Ok((!patterns.is_empty()).then(|| (worktree.to_owned(), patterns)))
    }

    /// Keeps an edit that was allowed from being blamed on a command that is running.
    fn note_edit(&self, paths: &[PathBuf]) -> Result<(), Error> {
        let line = encode(&Line::EditedByOther(paths.to_vec()));
        Ok(self.open_lists()?.iter().try_for_each(|list| WRITER.append_line(list, &line))?)
    }

    /// The lists of the commands that are running. Abandoned ones are removed.
    fn open_lists(&self) -> Result<Vec<PathBuf>, Error> {
        let mut open = Vec::new();
        for entry in list_dir(&self.dir)? {
            let made = entry.metadata().and_then(|it| it.created().or_else(|_| it.modified()));
            if made.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED)) {
                WRITER.remove(&entry.path())?;
            } else {
                open.push(entry.path());
            }
        }
        Ok(open)
    }

    fn list_path(&self) -> PathBuf {
        let call = self.event.call_id.as_deref().unwrap_or_default();
        self.dir.join(file_safe(&format!(
            "{}-{}",
            shorten(self.agent.as_str(), 80),
            shorten(call, 80)
        )))
    }
}

impl Snapshot {
    fn take(worktree: PathBuf, patterns: Vec<String>) -> Result<Self, Error> {
        let starts: BTreeSet<&str> =
            patterns.iter().map(|pattern| literal_start(pattern)).collect();
        let git = Git::new(&worktree, "ls-files").env("GIT_LITERAL_PATHSPECS", "1");
        let git = git.args(["-z", "--cached", "--others", "--exclude-standard", "--"]);
        let listed = git.args(&starts).paths()?;
        let listed: Vec<&str> = listed.iter().filter_map(|path| path.to_str()).collect();

        let globs: Vec<Pattern> = patterns.iter().filter_map(|it| it.parse().ok()).collect();
        let is_held =
            |name: &&str| starts.contains(name) || globs.iter().any(|it| it.matches(name));
        let above_files = listed.iter().flat_map(|name| Path::new(name).ancestors().skip(1));
        let folders = above_files.chain(starts.iter().flat_map(|it| Path::new(it).ancestors()));
        let folders: BTreeSet<&str> = folders.filter_map(Path::to_str).collect();

        let stamped = |name: &str| Some((name.to_owned(), stamp(&worktree.join(name))?));
        let files = listed.iter().copied().filter(is_held).filter_map(stamped).collect();
        let folders = folders.into_iter().filter_map(stamped).collect();
        Ok(Self { worktree, patterns, files, folders })
    }

    /// The files that have been changed, made or removed. Usually none has, and git is not run.
    fn changed_since(self) -> Result<Vec<PathBuf>, Error> {
        let is_as_it_was =
            |(name, was): (&String, &Stamp)| stamp(&self.worktree.join(name)) == Some(*was);
        if self.files.iter().chain(&self.folders).all(is_as_it_was) {
            return Ok(Vec::new());
        }
        let now = Self::take(self.worktree, self.patterns)?;
        let names = self.files.keys().chain(now.files.keys());
        let differing = names.filter(|name| self.files.get(*name) != now.files.get(*name));
        Ok(differing.map(|name| now.worktree.join(name)).collect())
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let file = path.symlink_metadata().ok()?;
    Some((file.ino(), file.len(), file.mtime(), file.mtime_nsec()))
}

/// A path that is not UTF-8 makes an empty line, which says nothing.
fn encode(line: &Line) -> String {
    serde_json::to_string(line).unwrap_or_default()
}

/// The file or folder that holds all that a pattern can match.
fn literal_start(pattern: &str) -> &str {
    match pattern.find(['*', '?', '[', '{', '\\']) {
        Some(special) => pattern[..special].rsplit_once('/').map_or(".", |(folder, _)| folder),
        None => pattern,
    }
}
