//! Reads each store. What cannot be read is noted, and hides only itself.

use std::fmt::Display;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use agent_formats::State as AgentState;
use agents::DEFAULT_STALL;
use deck_monitor::{AlertLog, DeckGlance};
use job_slot::{Slot, SlotState};
use reservations::Reservation;
use swarm_verify::{Criteria, State};

use super::parts::{
    Checkpoint, Deck, Dispatch, Mutex, Overview, Phase, Signal, Swarm, Team, Worker, age,
    if_another, if_present,
};
use super::{findings, teams};
use crate::agents::Agent;
use crate::pane::Pane;
use crate::problem::{self, Fix, Problem, ProblemKind, ShownBy};
use crate::project::Project;

const SIGNALS_PER_AGENT: usize = 5;
const SIGNAL_LIFETIME: Duration = Duration::from_hours(24);

struct Gatherer<'a> {
    project: &'a Project,
    now: SystemTime,
    /// What the stores have reported, and what could not be read.
    problems: Vec<Problem>,
}

impl Overview {
    /// Looks at everything. Changes nothing, and cannot fail: what is unreadable is a problem.
    pub fn of(project: &Project, now: SystemTime) -> Self {
        let overview = gather(project, now);
        Self { problems: problem::select(overview.problems, ShownBy::Status), ..overview }
    }
}

/// An overview with the problems of every kind that were met on the way, in no order.
pub(crate) fn gather(project: &Project, now: SystemTime) -> Overview {
    let mut gatherer = Gatherer { project, now, problems: Vec::new() };
    let mut overview = Overview {
        project: project.repo.name(),
        problems: Vec::new(),
        // These are read first: a damaged file is reported once, and they describe it best.
        reservations: gatherer.reservations(),
        agents: gatherer.agents(),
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
    overview.problems = findings::problems_in(&overview);
    overview.problems.extend(gatherer.problems);
    overview.problems.extend(forwarded_git_hooks(project));
    overview
}

/// Without its hook, git-lfs silently leaves its objects out of a push. So `status` shows this too.
fn forwarded_git_hooks(project: &Project) -> Option<Problem> {
    let text = "an earlier sidewire has taken over git's hooks, so git-lfs and hook managers \
                cannot install theirs";
    let problem = || Problem::new(ProblemKind::OldGitHooks, text).remedy("sidewire init");
    agent_setup::has_forwarded_git_hooks(&project.repo).then(problem)
}

impl Gatherer<'_> {
    fn agents(&mut self) -> Vec<Agent> {
        let listing = crate::agents_in(&self.project.env, &self.project.repo);
        let listing = self.or_problem(listing).unwrap_or_default();
        self.add_unreadable(listing.warnings);
        listing.agents
    }

    fn reservations(&mut self) -> Vec<Reservation> {
        let cause = match self.project.reservations().list() {
            Ok(listing) => {
                let damaged = |line| {
                    let problem = Problem::unreadable(line).fixed_by(Fix::RewriteReservations);
                    problem.remedy("sidewire doctor --fix drops the line")
                };
                self.problems.extend(listing.warnings.into_iter().map(damaged));
                return listing.reservations;
            }
            Err(cause) => cause,
        };
        let text = format!("{cause}; no reservation is enforced, and every edit goes through");
        let problem = Problem::unreadable(text).about(&cause);
        self.problems.push(match cause {
            reservations::Error::NotAJournal(_) => {
                let problem = problem.fixed_by(Fix::RewriteReservations);
                problem.remedy("sidewire doctor --fix moves it aside")
            }
            reservations::Error::NewerVersion { .. } => problem.remedy("upgrade sidewire"),
            _ => problem.remedy("make the file readable, or remove it to end all reservations"),
        });
        Vec::new()
    }

    fn swarms(&mut self) -> Vec<Swarm> {
        let sessions = self.project.swarms().into_iter();
        let mut swarms: Vec<_> = sessions.filter_map(|found| self.swarm(found)).collect();
        swarms.sort_by_key(|swarm| (swarm.complete, swarm.age_secs));
        swarms
    }

    fn swarm(&mut self, found: Result<swarm_verify::Session, impl Display>) -> Option<Swarm> {
        let session = self.or_problem(found)?;
        let dir = self.project.shown(session.dir());
        self.or_problem(session.dir().metadata().map_err(|e| format!("cannot read {dir}: {e}")))?;
        let status = self.or_problem(session.status(&Criteria::default()))?;
        let age_secs = age(status.workers.iter().filter_map(|worker| worker.since).max(), self.now);
        for worker in status.workers.iter().filter(|worker| worker.state == State::Running) {
            let slot = Slot::new(session.signals_dir(), &worker.name).state();
            if let Ok(SlotState::Held(Some(holder))) = slot
                && let Some(concern) = holder.concern()
            {
                let job = format!("swarm {dir}: {}", worker.name);
                let log = if_present(&session.log_path(&worker.name));
                self.problems.push(findings::of_concern(&job, concern, log));
            }
        }
        let open = status.workers.into_iter().filter(|worker| worker.state != State::Done);
        let workers = open.map(|worker| Worker {
            host: if_another(worker.host.as_deref()),
            log: if_present(&session.log_path(&worker.name)),
            name: worker.name.to_string(),
            state: worker.state,
            reason: worker.reason.unwrap_or_default(),
            age_secs: age(worker.since, self.now),
        });
        Some(Swarm {
            dir,
            complete: status.complete,
            counts: status.counts,
            workers: workers.collect(),
            age_secs,
        })
    }

    fn decks(&mut self) -> Vec<Deck> {
        let glances = self
            .or_problem(self.project.decks().and_then(|it| it.glances(self.now, DEFAULT_STALL)));
        let row = |DeckGlance { deck, glance, detail, waiting, reported_failure, .. }| {
            let glance = self.or_problem(glance).unwrap_or_default();
            let pane = deck.pane.filter(|_| glance.status.state != AgentState::Gone);
            let pane = pane.map(|pane| Pane { id: pane.id, socket: pane.socket });
            if waiting.is_some() {
                let what =
                    if deck.dj { "alerts wait for the DJ" } else { "a booth check waits for deck" };
                let problem =
                    Problem::new(ProblemKind::Undelivered, format!("{what} {}", deck.name));
                self.problems.push(problem.detail(waiting).in_pane(pane.clone()));
            }
            // One that is at work again may be putting it right.
            if let Some(status) = reported_failure
                && glance.status.state != AgentState::Working
            {
                let name = &deck.name;
                let remedy =
                    format!("read .booth/reports/{name}.md, then sidewire deck remove {name}");
                let problem =
                    Problem::new(ProblemKind::AgentFailed, format!("deck {name} reports {status}"));
                self.problems.push(problem.remedy(remedy).in_pane(pane.clone()));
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
        let undelivered =
            self.or_problem(self.project.decks().and_then(|it| AlertLog::of(&it).peek()))?;
        self.add_unreadable(undelivered.damaged);
        Some(undelivered.alerts.len())
    }

    fn teams(&mut self) -> Vec<Team> {
        let teams = self.or_problem(self.project.teams()).unwrap_or_default();
        teams.iter().map(|team| teams::examine(team, self.now, &mut self.problems)).collect()
    }

    fn mutexes(&mut self) -> Vec<Mutex> {
        let tmp = self.project.tmp();
        let mutexes = self.or_problem(tmp.all_mutexes()).unwrap_or_default();
        let row = |mutex: tmp_state::Mutex| {
            let holder = self.or_problem(mutex.holder())??;
            let abandoned = is_surely_abandoned(&holder);
            if abandoned {
                let text = format!("{} was abandoned by {holder}", mutex.path().display());
                let problem =
                    Problem::new(ProblemKind::DeadLock, text).about(mutex.path().display());
                let problem = problem.remedy("remove it, as its next taker would");
                self.problems.push(problem.fixed_by(Fix::FreeMutex(mutex.clone())));
            }
            let name = mutex.path().strip_prefix(tmp.dir()).unwrap_or(mutex.path());
            Some(Mutex {
                name: name.display().to_string(),
                holder: holder.to_string(),
                verdict: holder.verdict,
                abandoned,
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
        for agent in self.or_problem(logs.agents())? {
            let recent =
                self.or_problem(logs.log(&agent).and_then(|log| log.recent(SIGNALS_PER_AGENT)));
            signals.extend(recent.into_iter().flatten().map(|signal| Signal {
                agent: agent.clone(),
                icon: signal.icon().to_owned(),
                text: signal.text().to_owned(),
                age_secs: age(signal.time(), self.now),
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
        found.filter_map(|dispatch| self.or_problem(dispatch)).map(row).collect()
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
            self.or_problem(self.project.workflow().checkpoint())??;
        Some(Checkpoint { bead, phase, completed_steps })
    }

    /// The value, or `None` once its error is recorded as a problem.
    fn or_problem<T>(&mut self, read: Result<T, impl Display>) -> Option<T> {
        read.map_err(|cause| self.add_unreadable([cause])).ok()
    }

    fn add_unreadable(&mut self, causes: impl IntoIterator<Item = impl Display>) {
        self.problems.extend(causes.into_iter().map(Problem::unreadable));
    }
}

/// As [`Mutex::abandoned`].
fn is_surely_abandoned(holder: &tmp_state::Holder) -> bool {
    use tmp_state::Verdict::{Dead, Stale};
    holder.verdict == Dead || holder.verdict == Stale && holder.owner.is_none()
}
