//! Reads each store. What cannot be read is noted, and hides only itself.

use std::fmt::Display;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use deck_monitor::{AlertLog, DeckGlance, Timings};
use swarm_verify::{Criteria, State};
use team_store::Status;

use super::{
    Checkpoint, Deck, Dispatch, Mutex, Overview, Phase, Signal, Swarm, Task, Team, Worker,
};
use crate::Project;

const SIGNALS_PER_AGENT: usize = 5;
const SIGNAL_LIFETIME: Duration = Duration::from_hours(24);

struct Gatherer<'a> {
    project: &'a Project,
    now: SystemTime,
    unreadable: Vec<String>,
}

impl Project {
    /// Looks at everything. Changes nothing, and cannot fail: what is unreadable is a problem.
    pub fn overview(&self, now: SystemTime) -> Overview {
        let (mut overview, unreadable) = self.gather(now);
        overview.problems = overview.troubles();
        overview.problems.extend(unreadable);
        overview
    }

    /// The parts, and a sentence for each file that could not be read.
    pub(crate) fn gather(&self, now: SystemTime) -> (Overview, Vec<String>) {
        let mut look = Gatherer { project: self, now, unreadable: Vec::new() };
        let overview = Overview {
            project: self.root().file_name().unwrap_or_default().to_string_lossy().into_owned(),
            problems: Vec::new(),
            swarms: look.swarms(),
            decks: look.decks(),
            undelivered_alerts: look.alerts().unwrap_or(0),
            teams: look.teams(),
            mutexes: look.mutexes(),
            signals: look.signals().unwrap_or_default(),
            dispatches: look.dispatches(),
            phases: look.phases(),
            checkpoint: look.checkpoint(),
        };
        (overview, look.unreadable)
    }
}

impl Gatherer<'_> {
    fn swarms(&mut self) -> Vec<Swarm> {
        let sessions = self.project.swarms().into_iter();
        let mut swarms: Vec<_> = sessions.filter_map(|found| self.swarm(found)).collect();
        swarms.sort_by_key(|swarm| swarm.age_secs);
        swarms
    }

    fn swarm(&mut self, found: Result<swarm_verify::Session, impl Display>) -> Option<Swarm> {
        let session = self.note(found)?;
        let dir = self.project.shown(session.dir());
        self.note(session.dir().metadata().map_err(|e| format!("cannot read {dir}: {e}")))?;
        let status = self.note(session.status(&Criteria::default()))?;
        let age_secs = self.age(status.workers.iter().filter_map(|worker| worker.since).max());
        let open = status.workers.into_iter().filter(|worker| worker.state != State::Done);
        let workers = open.map(|worker| Worker {
            name: worker.name.to_string(),
            state: worker.state,
            reason: worker.reason.unwrap_or_default(),
            age_secs: self.age(worker.since),
        });
        let (complete, counts) = (status.complete, status.counts);
        Some(Swarm { dir, complete, counts, workers: workers.collect(), age_secs })
    }

    fn decks(&mut self) -> Vec<Deck> {
        let glances = self.note(self.project.decks().glances(self.now, &Timings::default()));
        let row = |DeckGlance { deck, glance, .. }| {
            let glance = self.note(glance).unwrap_or_default();
            Deck {
                name: deck.name.to_string(),
                dj: deck.dj,
                state: glance.status.state,
                reason: glance.status.reason,
                stalled: glance.stalled,
                age_secs: glance.age.map(|age| age.as_secs()),
            }
        };
        glances.into_iter().flatten().map(row).collect()
    }

    fn alerts(&mut self) -> Option<usize> {
        let undelivered = self.note(AlertLog::of(&self.project.decks()).peek())?;
        self.note_all(undelivered.damaged);
        Some(undelivered.alerts.len())
    }

    fn teams(&mut self) -> Vec<Team> {
        let teams = self.note(self.project.teams().teams()).unwrap_or_default();
        teams.iter().map(|team| self.team(team)).collect()
    }

    fn team(&mut self, stored: &team_store::Team) -> Team {
        let mut team = Team { name: stored.name().to_string(), ..Team::default() };
        if let Some(listing) = self.note(stored.board().list()) {
            self.note_all(listing.damaged);
            for card in listing.cards {
                match card.task.status {
                    Status::Completed => team.completed += 1,
                    Status::InProgress => team.in_progress.push(Task {
                        id: card.task.id.to_string(),
                        age_secs: self.age(card.task.claimed_at.map(SystemTime::from)),
                        title: card.task.title,
                        owner: card.task.owner,
                    }),
                    _ if card.is_ready() => team.ready += 1,
                    _ => team.blocked += 1,
                }
            }
        }
        for mail in self.note(stored.unread()).unwrap_or_default() {
            self.note_all(mail.damaged);
            team.unread.extend((mail.count > 0).then_some((mail.member, mail.count)));
        }
        team
    }

    fn mutexes(&mut self) -> Vec<Mutex> {
        let tmp = self.project.tmp();
        let mutexes = self.note(tmp.all_mutexes()).unwrap_or_default();
        let row = |mutex: tmp_state::Mutex| {
            let holder = self.note(mutex.holder())??;
            Some(Mutex {
                name: mutex
                    .path()
                    .strip_prefix(tmp.dir())
                    .unwrap_or(mutex.path())
                    .display()
                    .to_string(),
                holder: holder.to_string(),
                verdict: holder.verdict,
                age_secs: holder.age.as_secs(),
            })
        };
        mutexes.into_iter().filter_map(row).collect()
    }

    fn signals(&mut self) -> Option<Vec<Signal>> {
        let Project { env, working_dir, .. } = self.project;
        let logs = signal_writer::Project::from_env(env, working_dir).ok()?;
        let mut signals = Vec::new();
        for agent in self.note(logs.agents())? {
            let recent = self.note(logs.log(&agent).and_then(|log| log.recent(SIGNALS_PER_AGENT)));
            signals.extend(recent.into_iter().flatten().map(|signal| Signal {
                agent: agent.clone(),
                icon: signal.icon().to_owned(),
                text: signal.text().to_owned(),
                age_secs: self.age(signal.time()),
            }));
        }
        signals.retain(|signal| signal.age_secs < Some(SIGNAL_LIFETIME.as_secs()));
        signals.sort_by_key(|signal| signal.age_secs);
        Some(signals)
    }

    fn dispatches(&mut self) -> Vec<Dispatch> {
        let now = self.now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let found = self.project.workflow().dispatches().into_iter();
        let row = |workflow_state::Dispatch { pid, alive, progress, .. }| Dispatch {
            name: progress.name,
            pid,
            alive,
            activity: progress.activity,
            turns: progress.turns,
            age_secs: now.saturating_sub(progress.started),
        };
        found.filter_map(|dispatch| self.note(dispatch)).map(row).collect()
    }

    fn phases(&self) -> Vec<Phase> {
        let row = |workflow_state::SessionBead { id, phase, session, age, .. }| Phase {
            bead: id,
            phase,
            session,
            age_secs: age.as_secs(),
        };
        self.project.workflow().session_beads(self.now).into_iter().map(row).collect()
    }

    fn checkpoint(&mut self) -> Option<Checkpoint> {
        let workflow_state::Checkpoint { bead, phase, completed_steps, .. } =
            self.note(self.project.workflow().checkpoint())??;
        Some(Checkpoint { bead, phase, completed_steps })
    }

    fn age(&self, since: Option<SystemTime>) -> Option<u64> {
        Some(self.now.duration_since(since?).unwrap_or_default().as_secs())
    }

    fn note<T>(&mut self, read: Result<T, impl Display>) -> Option<T> {
        read.map_err(|cause| self.note_all([cause])).ok()
    }

    fn note_all(&mut self, causes: impl IntoIterator<Item = impl Display>) {
        self.unreadable.extend(causes.into_iter().map(|cause| cause.to_string()));
    }
}
