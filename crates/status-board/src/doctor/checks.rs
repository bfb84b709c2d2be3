//! The checks that ask a store about its own records.

use deck_monitor::{Daemon, HookSettings};
use team_store::TeamName;

use super::{Ailment, Cure, Finding};
use crate::{Overview, Project};

impl Project {
    pub(super) fn invalid_envelopes(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for channel in self.channels() {
            let keys = channel.keys().map_err(|cause| findings.push(Finding::unreadable(cause)));
            // It may be of a later protocol version, which another tool can read.
            let invalid = |cause| {
                Finding::new(Ailment::InvalidEnvelope, cause, "write it again, or remove it")
            };
            let errors = keys.into_iter().flatten().filter_map(|key| channel.read(&key).err());
            findings.extend(errors.map(invalid));
        }
        findings
    }

    pub(super) fn broken_boards(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for team in self.teams().teams().unwrap_or_default() {
            // The overview has named a board that cannot be read.
            let Ok(report) = team.board().check() else { continue };
            let name = team.name();
            findings.extend(report.remaining.iter().map(|found| beyond_repair(name, found)));
            if let [first, rest @ ..] = report.mendable.as_slice() {
                let more = if rest.is_empty() {
                    String::new()
                } else {
                    format!(", and {} more like it", rest.len())
                };
                let problem = format!("team {name}: {first}{more}");
                let remedy = format!("sidewire task repair --team {name}");
                let finding = Finding::new(Ailment::UnfinishedCascade, problem, remedy);
                findings.push(finding.cured_by(Cure::RepairBoard(team)));
            }
        }
        findings
    }

    /// Neither is fixed unasked: one edits the user's settings, and the other starts a process.
    pub(super) fn unheard_decks(&self) -> impl Iterator<Item = Finding> {
        let hooks = match HookSettings::read(&self.decks()) {
            Ok(settings) if settings.missing().is_empty() => None,
            Ok(settings) => {
                let (path, events) = (self.shown(settings.path()), settings.missing().join(" or "));
                let problem = format!("there are decks, and {path} has no {events} hook of ours");
                Some(Finding::new(Ailment::MissingHooks, problem, "sidewire hook install"))
            }
            Err(cause) => Some(Finding::unreadable(cause)),
        };
        let daemon = match Daemon::is_running(&self.decks()) {
            Ok(true) => None,
            Ok(false) => {
                let problem = "there are decks, and no daemon to raise their alerts";
                Some(Finding::new(Ailment::NoDaemon, problem, "sidewire deck daemon"))
            }
            Err(cause) => Some(Finding::unreadable(cause)),
        };
        hooks.into_iter().chain(daemon)
    }

    pub(super) fn dead_locks(&self) -> impl Iterator<Item = Finding> {
        self.tmp().all_mutexes().into_iter().flatten().filter_map(|mutex| {
            let holder = mutex.holder().ok()?.filter(|holder| holder.verdict.is_abandoned())?;
            let problem = format!("{} was abandoned by {holder}", mutex.path().display());
            let finding =
                Finding::new(Ailment::DeadLock, problem, "remove it, as its next taker would");
            Some(finding.cured_by(Cure::FreeMutex(mutex)))
        })
    }

    pub(super) fn channels(&self) -> Vec<interband::Channel> {
        interband::Store::from_env(&self.env).and_then(|store| store.channels()).unwrap_or_default()
    }
}

pub(super) fn dead_dispatches(overview: &Overview) -> impl Iterator<Item = Finding> {
    overview.dispatches.iter().filter(|dispatch| !dispatch.alive).map(|dispatch| {
        let finding =
            Finding::new(Ailment::DeadDispatch, dispatch.death(), "remove its progress files");
        finding.cured_by(Cure::ForgetDeadDispatches)
    })
}

fn beyond_repair(team: &TeamName, found: &team_store::Finding) -> Finding {
    let (task, dependency) = match found {
        team_store::Finding::MissingDependency { task, dependency, .. } => (task, dependency),
        team_store::Finding::Cycle(path) if path.len() > 1 => (&path[0], &path[1]),
        damaged => return Finding::unreadable(damaged),
    };
    let remedy = format!("sidewire task update {task} --not-after {dependency} --team {team}");
    Finding::new(Ailment::BrokenDependency, format!("team {team}: {found}"), remedy)
}
