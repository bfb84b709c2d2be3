//! The problems in the stores' directories.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustix::fs::Access;
use state_file::list_dir;

use crate::problem::{Fix, Problem, ProblemKind};
use crate::project::Project;

const TEMP_PREFIXES: [&str; 2] = [state_file::TEMP_PREFIX, interband::TEMP_PREFIX];

/// No write takes this long.
const TEMP_LIFETIME: Duration = Duration::from_hours(1);

pub(super) fn unwritable(project: &Project) -> Vec<Problem> {
    let movable = movable_dirs(project).into_iter();
    let movable = movable.map(|(dir, variable)| (dir, format!("allow that, or set {variable}")));
    let used = dirs_in_use(project).into_iter().map(|dir| (dir, "allow that".to_owned()));
    let finding = |(dir, remedy): (PathBuf, _)| {
        let text = format!("cannot write to {}: {}", project.shown(&dir), obstacle(&dir)?);
        Some(Problem::new(ProblemKind::UnwritableDirectory, text).remedy(remedy))
    };
    movable.chain(used).filter_map(finding).collect()
}

pub(super) fn abandoned_temporary_files(project: &Project, now: SystemTime) -> Vec<Problem> {
    let finding = |entry: DirEntry| {
        let text = format!("{} was left by a killed writer", project.shown(&entry.path()));
        let finding = Problem::new(ProblemKind::AbandonedTemporaryFile, text).remedy("remove it");
        finding.fixed_by(Fix::RemoveFile(entry.path()))
    };
    let entries = dirs_in_use(project).into_iter().flat_map(|dir| list_dir(&dir)).flatten();
    entries.filter(|entry| is_abandoned(entry, now)).map(finding).collect()
}

fn is_abandoned(entry: &DirEntry, now: SystemTime) -> bool {
    let name = entry.file_name();
    if !TEMP_PREFIXES.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
        return false;
    }
    let Ok(file) = entry.metadata() else { return false };
    let age = file.modified().ok().and_then(|at| now.duration_since(at).ok());
    let is_ours = file.uid() == rustix::process::geteuid().as_raw();
    is_ours && !file.is_dir() && age.is_some_and(|age| age > TEMP_LIFETIME)
}

/// The stores that hooks create on first use, each with the variable that moves it.
fn movable_dirs(project: &Project) -> Vec<(PathBuf, &'static str)> {
    let interband = interband::Store::from_env(&project.env).map(|store| store.root().to_owned());
    let dirs = [
        (Some(project.tmp().dir().to_owned()), "SIDEWIRE_TMP"),
        (interband.ok(), "INTERBAND_ROOT"),
        (signal_writer::signal_dir(&project.env).ok(), "INTERLOCK_SIGNAL_DIR"),
    ];
    dirs.into_iter().filter_map(|(dir, variable)| Some((dir?, variable))).collect()
}

/// The directories that exist and that we write to.
fn dirs_in_use(project: &Project) -> BTreeSet<PathBuf> {
    let workflow = project.workflow();
    let decks = project.decks();
    let mut dirs = BTreeSet::from([project.tmp().dir().to_owned()]);
    dirs.extend(workflow.dir().map(|dir| dir.join("scratch")));
    dirs.extend(workflow.checkpoint_path().ok().and_then(|file| file.parent().map(Path::to_owned)));
    if let Ok(decks) = decks {
        dirs.extend([".booth", ".booth/sidewire", ".claude"].map(|dir| decks.root().join(dir)));
    }
    dirs.extend(["docs/brainstorms", "docs/plans"].map(|dir| project.repo.worktree().join(dir)));
    dirs.extend(project.channels().iter().map(|channel| channel.dir().to_owned()));
    dirs.extend(project.swarms().iter().flatten().map(|session| session.signals_dir().to_owned()));
    for team in project.teams().unwrap_or_default() {
        dirs.extend([team.inboxes_dir(), team.dir().to_owned(), team.tasks_dir().to_owned()]);
    }
    let state_dir = project.repo.state_dir();
    dirs.extend(
        list_dir(&state_dir)
            .into_iter()
            .flatten()
            .map(|entry| entry.path())
            .filter(|it| it.is_dir()),
    );
    dirs.insert(state_dir);
    dirs.retain(|dir| dir.exists());
    dirs
}

/// Why no file can be made in `dir`, or `dir` itself if it is absent.
fn obstacle(dir: &Path) -> Option<String> {
    let nearest = dir.ancestors().find(|dir| dir.exists())?;
    if !nearest.is_dir() {
        return Some(format!("{} is not a directory", nearest.display()));
    }
    let refusal = rustix::fs::access(nearest, Access::WRITE_OK | Access::EXEC_OK).err()?;
    Some(refusal.to_string())
}
