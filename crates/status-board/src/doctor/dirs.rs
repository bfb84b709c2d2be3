//! The checks that look at the stores' directories.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustix::fs::Access;
use state_file::list_dir;

use super::{Ailment, Cure, Finding};
use crate::Project;

const TEMP_PREFIXES: [&str; 2] = [state_file::TEMP_PREFIX, interband::TEMP_PREFIX];

/// No write takes this long.
const TEMP_LIFETIME: Duration = Duration::from_hours(1);

impl Project {
    pub(super) fn unwritable_dirs(&self) -> Vec<Finding> {
        let movable = self.movable_dirs().into_iter();
        let movable =
            movable.map(|(dir, variable)| (dir, format!("allow that, or set {variable}")));
        let used = self.dirs_in_use().into_iter().map(|dir| (dir, "allow that".to_owned()));
        let finding = |(dir, remedy): (PathBuf, _)| {
            let problem = format!("cannot write to {}: {}", self.shown(&dir), obstacle(&dir)?);
            Some(Finding::new(Ailment::UnwritableDirectory, problem, remedy))
        };
        movable.chain(used).filter_map(finding).collect()
    }

    pub(super) fn abandoned_temporary_files(&self, now: SystemTime) -> Vec<Finding> {
        let is_abandoned = |entry: &DirEntry| {
            let name = entry.file_name();
            TEMP_PREFIXES
                .iter()
                .any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
                && entry.metadata().is_ok_and(|file| {
                    let age = file.modified().ok().and_then(|at| now.duration_since(at).ok());
                    let is_ours = file.uid() == rustix::process::geteuid().as_raw();
                    is_ours && !file.is_dir() && age > Some(TEMP_LIFETIME)
                })
        };
        let finding = |entry: DirEntry| {
            let problem = format!("{} was left by a killed writer", self.shown(&entry.path()));
            let finding = Finding::new(Ailment::AbandonedTemporaryFile, problem, "remove it");
            finding.cured_by(Cure::RemoveFile(entry.path()))
        };
        let entries = self.dirs_in_use().into_iter().flat_map(|dir| list_dir(&dir)).flatten();
        entries.filter(is_abandoned).map(finding).collect()
    }

    /// The stores that hooks create on first use, each with the variable that moves it.
    fn movable_dirs(&self) -> Vec<(PathBuf, &'static str)> {
        let interband = interband::Store::from_env(&self.env).map(|store| store.root().to_owned());
        let dirs = [
            (Some(self.tmp().dir().to_owned()), "SIDEWIRE_TMP"),
            (interband.ok(), "INTERBAND_ROOT"),
            (signal_writer::signal_dir(&self.env).ok(), "INTERLOCK_SIGNAL_DIR"),
        ];
        dirs.into_iter().filter_map(|(dir, variable)| Some((dir?, variable))).collect()
    }

    /// The directories that exist and that we write to.
    fn dirs_in_use(&self) -> BTreeSet<PathBuf> {
        let (workflow, teams, decks) = (self.workflow(), self.teams(), self.decks());
        let mut dirs =
            BTreeSet::from([self.tmp().dir().to_owned(), workflow.dir().join("scratch")]);
        dirs.extend(workflow.checkpoint_path().parent().map(Path::to_owned));
        dirs.extend([".booth", ".booth/sidewire", ".claude"].map(|dir| decks.root().join(dir)));
        dirs.extend(["docs/brainstorms", "docs/plans"].map(|dir| self.root().join(dir)));
        dirs.extend(self.channels().iter().map(|channel| channel.dir().to_owned()));
        dirs.extend(self.swarms().iter().flatten().map(|session| session.signals_dir().to_owned()));
        for team in teams.teams().unwrap_or_default() {
            let [config, tasks] =
                ["teams", "tasks"].map(|dir| teams.root().join(dir).join(team.name().as_str()));
            dirs.extend([config.join("inboxes"), config, tasks]);
        }
        dirs.retain(|dir| dir.exists());
        dirs
    }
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
