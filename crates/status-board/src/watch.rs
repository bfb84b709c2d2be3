//! Following a project's problems as they appear and clear.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use agent_formats::StatusFile;
use agents::Agents;
use dir_watch::{Wake, Watcher};
use serde::Serialize;
use team_mail::Questions;
use until::{Stopped, Until};

use crate::overview::Overview;
use crate::problem::{Problem, ProblemKind};
use crate::project::Project;

/// A death or a long silence changes no file, so there is a look now and then whatever happens. The
/// pause is this many times as long as the last look took, which keeps an idle watch under 1% of a
/// core.
const PAUSE_PER_LOOK: u32 = 250;
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);

/// However busy the agents are, the watch rests this many times as long as it has looked.
const REST_PER_LOOK: u32 = 5;

/// A problem that has appeared or cleared. Its JSON is that of the problem, with `event` added.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Change {
    /// It was not there at the last look.
    Appeared(Problem),
    /// It was there at the last look, in these words.
    Cleared(Problem),
}

/// The problems of an [`Overview`], followed over time. It writes nothing.
#[derive(Debug)]
pub struct Watch {
    project: Project,
    watcher: Watcher,
    known: Vec<Problem>,
    /// The next look comes between these two times, as soon as a file has changed.
    earliest_look: Instant,
    latest_look: Instant,
}

impl Watch {
    /// A watch that knows of no problem yet, so that those there are now appear first.
    pub fn new(project: Project) -> Self {
        let now = Instant::now();
        let watcher = Watcher::new();
        Self { project, watcher, known: Vec::new(), earliest_look: now, latest_look: now }
    }

    /// Waits until problems appear or clear, and returns those.
    ///
    /// # Errors
    ///
    /// Why the wait is over. Nothing is missed: the next call goes on from there.
    pub fn next_changes(&mut self, until: &Until) -> Result<Vec<Change>, Stopped> {
        loop {
            self.wait_for_next_look(until)?;
            let changes = self.look();
            if !changes.is_empty() {
                return Ok(changes);
            }
        }
    }

    fn wait_for_next_look(&mut self, until: &Until) -> Result<(), Stopped> {
        while let Some(pause) = self.latest_look.checked_duration_since(Instant::now()) {
            match self.watcher.wait(&until.at_most(pause)) {
                Ok(Wake::Changed(paths)) if !paths.iter().all(|path| is_lock(path)) => {
                    self.latest_look = self.earliest_look;
                }
                _ => until.check()?,
            }
        }
        Ok(())
    }

    fn look(&mut self) -> Vec<Change> {
        // Before the look, so that a change during it is heard of.
        self.dirs().iter().for_each(|dir| self.watcher.add(dir));
        let started = Instant::now();
        let found = Overview::of(&self.project, SystemTime::now()).problems;
        // Waiting for a lock costs no processor time, and must not put the next look off.
        let took = if hides_others(&found) { Duration::ZERO } else { started.elapsed() };
        self.earliest_look = Instant::now() + took * REST_PER_LOOK;
        self.latest_look = Instant::now() + (took * PAUSE_PER_LOOK).max(SHORTEST_PAUSE);
        update(&mut self.known, found)
    }

    /// Where a change may mean that someone waits.
    fn dirs(&self) -> Vec<PathBuf> {
        let Project { env, repo, .. } = &self.project;
        let mut dirs = vec![Agents::of(repo).dir().to_owned()];
        dirs.extend(StatusFile::dir(env));
        for team in self.project.teams().unwrap_or_default() {
            dirs.push(team.tasks_dir().to_owned());
            dirs.extend([team.inboxes_dir(), Questions::of(&team).open_dir()]);
        }
        dirs.extend(self.project.swarms().iter().flatten().map(|it| it.signals_dir().to_owned()));
        dirs
    }
}

/// Brings `known` up to what was `found`, and returns the differences.
fn update(known: &mut Vec<Problem>, mut found: Vec<Problem>) -> Vec<Change> {
    let before: HashSet<_> = known.iter().map(Problem::identity).collect();
    let now: HashSet<_> = found.iter().map(Problem::identity).collect();
    let missing = known.drain(..).filter(|problem| !now.contains(&problem.identity()));
    let mut changes = Vec::new();
    if hides_others(&found) {
        found.extend(missing);
    } else {
        changes.extend(missing.map(Change::Cleared));
    }
    let new = found.iter().filter(|problem| !before.contains(&problem.identity()));
    changes.extend(new.cloned().map(Change::Appeared));
    *known = found;
    changes
}

/// What is behind a lock that is held cannot be seen, which does not mean that it has cleared.
fn hides_others(problems: &[Problem]) -> bool {
    problems.iter().any(|problem| problem.kind == ProblemKind::LockHeld)
}

/// Our own look opens the locks.
fn is_lock(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.ends_with(b".lock") || name.ends_with(b".waiter")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes_of(looks: impl IntoIterator<Item = Vec<Problem>>) -> Vec<String> {
        let mut known = Vec::new();
        let word = |change| match change {
            Change::Appeared(problem) => format!("+{problem}"),
            Change::Cleared(problem) => format!("-{problem}"),
        };
        looks.into_iter().flat_map(|found| update(&mut known, found)).map(word).collect()
    }

    #[test]
    fn a_problem_whose_words_change_is_still_one_problem() {
        let failed = |text| vec![Problem::new(ProblemKind::FailedTask, text).about("a")];
        let looks = [failed("blocks 1"), failed("blocks 2"), vec![], failed("again")];
        assert_eq!(changes_of(looks), ["+blocks 1", "-blocks 2", "+again"]);
    }

    #[test]
    fn what_a_held_lock_hides_has_not_cleared() {
        let failed = || vec![Problem::new(ProblemKind::FailedTask, "failed")];
        let looks = [failed(), vec![Problem::new(ProblemKind::LockHeld, "held")], failed()];
        assert_eq!(changes_of(looks), ["+failed", "+held", "-held"]);
    }
}
