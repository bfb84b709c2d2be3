//! Reads each store. What cannot be read is noted, and hides only itself.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use deck_monitor::{AlertLog, DeckGlance, Timings};
use swarm_verify::{Criteria, State};
use task_board::{Board, Status};

use super::{
    Agent, Checkpoint, Deck, DeckState, Dispatch, Mutex, Overview, Pane, Phase, Problem,
    ProblemKind, Reservation, Signal, Swarm, Task, Team, Worker, problem,
};
use crate::Project;

const SIGNALS_PER_AGENT: usize = 5;
const SIGNAL_LIFETIME: Duration = Duration::from_hours(24);

struct Gatherer<'a> {
    project: &'a Project,
    now: SystemTime,
    /// What the stores have reported, and what could not be read.
    problems: Vec<Problem>,
}

pub(crate) fn gather(project: &Project, now: SystemTime) -> Overview {
    let mut gatherer = Gatherer { project, now, problems: Vec::new() };
    let mut overview = Overview {
        project: project.repo.name(),
        problems: Vec::new(),
        problem_details: Vec::new(),
        agents: gatherer.agents(),
        reservations: gatherer.reservations(),
        swarms: gatherer.swarms(),
        decks: gatherer.decks(),
        undelivered_alerts: gatherer.alerts().unwrap_or(0),
        teams: gatherer.teams(),
        mutexes: gatherer.mutexes(),
        signals: gatherer.signals().unwrap_or_default(),
        dispatches: gatherer.dispatches(),
        phases: gatherer.phases(),
        checkpoint: gatherer.checkpoint(),
    };
    let mut problems = problem::find(&overview);
    problems.extend(gatherer.problems);
    problems.sort_by_key(|problem| problem.kind);
    // Two stores may stumble over one file.
    let mut seen = HashSet::new();
    problems.retain(|problem| seen.insert(problem.to_string()));
    overview.problems = problems.iter().map(Problem::to_string).collect();
    overview.problem_details = problems;
    overview
}

impl Gatherer<'_> {
    fn agents(&mut self) -> Vec<Agent> {
        let listing = crate::agents_in(&self.project.env, &self.project.repo);
        let listing = self.note(listing).unwrap_or_default();
        self.note_all(listing.warnings);
        listing.agents
    }

    fn reservations(&mut self) -> Vec<Reservation> {
        let Some(listing) = self.note(self.project.reservations().list()) else {
            return Vec::new();
        };
        self.note_all(listing.warnings);
        listing.reservations
    }

    fn swarms(&mut self) -> Vec<Swarm> {
        let sessions = self.project.swarms().into_iter();
        let mut swarms: Vec<_> = sessions.filter_map(|found| self.swarm(found)).collect();
        swarms.sort_by_key(|swarm| (swarm.complete, swarm.age_secs));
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
            host: if_another(worker.host.as_deref()),
            log: if_present(session.log(&worker.name).path()),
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
        let row = |DeckGlance { deck, glance, detail, waiting, reported_failure, .. }| {
            let glance = self.note(glance).unwrap_or_default();
            let pane = deck.pane.filter(|_| glance.status.state != DeckState::Gone);
            let pane = pane.map(|pane| Pane { id: pane.id, socket: pane.socket });
            if waiting.is_some() {
                let what =
                    if deck.dj { "alerts wait for the DJ" } else { "a check waits for deck" };
                let problem =
                    Problem::new(ProblemKind::Undelivered, format!("{what} {}", deck.name));
                self.problems.push(Problem { detail: waiting, pane: pane.clone(), ..problem });
            }
            // One that is at work again may be putting it right.
            if let Some(status) = reported_failure
                && glance.status.state != DeckState::Working
            {
                let name = &deck.name;
                let remedy =
                    format!("read .booth/reports/{name}.md, then sidewire deck remove {name}");
                let problem =
                    Problem::new(ProblemKind::AgentFailed, format!("deck {name} reports {status}"));
                self.problems.push(Problem { remedy: Some(remedy), pane: pane.clone(), ..problem });
            }
            Deck {
                name: deck.name.to_string(),
                dj: deck.dj,
                state: glance.status.state,
                reason: glance.status.reason,
                stalled: glance.stalled,
                age_secs: glance.age.map(|age| age.as_secs()),
                detail,
                session_id: deck.session_id.map(|id| id.to_string()),
                pane,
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
        let health = crate::team_health::examine(stored);
        self.problems.extend(health.problems.into_iter().filter_map(|it| team_problem(stored, it)));
        if let Some(listing) = health.listing {
            for card in listing.cards {
                match card.task.status {
                    Status::Completed => team.completed += 1,
                    _ if card.task.has_failed() => team.failed += 1,
                    Status::InProgress => team.in_progress.push(Task {
                        host: if_another(card.holder.as_ref().and_then(|it| it.host())),
                        log: if_present(&Board::of(stored).log_path(&card.task.id)),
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
        for mail in self.note(team_mail::unread(stored)).unwrap_or_default() {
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
            let name = mutex.path().strip_prefix(tmp.dir()).unwrap_or(mutex.path());
            Some(Mutex {
                name: name.display().to_string(),
                holder: holder.to_string(),
                verdict: holder.verdict,
                abandoned: is_surely_abandoned(&holder),
                age_secs: holder.age.as_secs(),
            })
        };
        mutexes.into_iter().filter_map(row).collect()
    }

    fn signals(&mut self) -> Option<Vec<Signal>> {
        let Project { env, repo, .. } = self.project;
        let dir = signal_writer::signal_dir(env).ok()?;
        let logs = signal_writer::Project::of_repo(env, dir, repo).ok()?;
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
        signals.retain(|signal| signal.age_secs.is_none_or(|age| age < SIGNAL_LIFETIME.as_secs()));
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

    /// The value, or `None` once its error is recorded as a problem.
    fn note<T>(&mut self, read: Result<T, impl Display>) -> Option<T> {
        read.map_err(|cause| self.note_all([cause])).ok()
    }

    fn note_all(&mut self, causes: impl IntoIterator<Item = impl Display>) {
        let unreadable = |cause| Problem::new(ProblemKind::UnreadableFile, cause);
        self.problems.extend(causes.into_iter().map(unreadable));
    }
}

/// `None` for those that hold nobody up, which are left to the doctor.
fn team_problem(team: &team_store::Team, found: crate::team_health::Problem) -> Option<Problem> {
    use crate::team_health::ProblemKind as Theirs;
    let kind = match found.kind {
        Theirs::OpenQuestion => ProblemKind::OpenQuestion,
        Theirs::FailedTask => ProblemKind::FailedTask,
        Theirs::OwnerGone => ProblemKind::OwnerGone,
        Theirs::LockHeld => ProblemKind::LockHeld,
        Theirs::Unreadable => {
            // The file's path already says which team it belongs to.
            let text = found.text.trim_start_matches(&format!("team {}: ", team.name()));
            return Some(Problem::new(ProblemKind::UnreadableFile, text));
        }
        _ => return None,
    };
    let log = found.task.and_then(|task| if_present(&Board::of(team).log_path(&task)));
    Some(Problem { remedy: Some(found.remedy), log, ..Problem::new(kind, found.text) })
}

fn if_another(host: Option<&str>) -> Option<String> {
    host.filter(|host| *host != liveness::host_name()).map(str::to_owned)
}

fn if_present(file: &Path) -> Option<String> {
    file.exists().then(|| file.display().to_string())
}

/// As [`Mutex::abandoned`].
pub(crate) fn is_surely_abandoned(holder: &tmp_state::Holder) -> bool {
    use tmp_state::Verdict::{Dead, Stale};
    holder.verdict == Dead || holder.verdict == Stale && holder.owner.is_none()
}
