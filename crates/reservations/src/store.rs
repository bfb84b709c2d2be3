use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use agents::Agents;
use dir_watch::Watcher;
use liveness::Life;
use repo_context::Repo;
use state_file::{Env, Name, Writer};
use until::{Stopped, Until};

use crate::decisions::{self, Reach};
use crate::directory::Directory;
use crate::holder::HolderRecord;
use crate::journal::{Change, Journal};
use crate::ledger::{Ledger, Targets};
use crate::paths::{Resolved, Resolver, Target};
use crate::{
    Answer, Error, Event, EventKind, Listing, Pattern, Released, Request, Verdict, event, git,
    losses, wording,
};

const LOCK_WAIT: Duration = Duration::from_secs(10);

/// How long a call that must not hang, as a hook's must not, waits for the lock.
const BRIEF_LOCK_WAIT: Duration = Duration::from_millis(200);

/// How often a waiter looks for an expiry or a death, neither of which changes a file.
const LOOK_EVERY: Duration = Duration::from_millis(600);

/// A command that has one of these is run by `task work` or `swarm map`, and so by no person.
const JOB_VARIABLES: [&str; 2] = ["SIDEWIRE_SLOT", "SIDEWIRE_TASK"];

/// The reservations of one repository.
///
/// Paths and patterns are given as a caller in the [working directory](Repo::working_dir) would
/// type them.
///
/// # Errors
///
/// Every call fails if the journal cannot be read. One that changes it also fails if it cannot be
/// written, or if another process keeps its lock for ten seconds.
#[derive(Clone, Debug)]
pub struct Reservations {
    env: Env,
    repo: Repo,
    agents: Agents,
    directory: Directory,
}

impl Reservations {
    /// The store of `repo`, which need not exist yet. `env` is the caller's.
    pub fn of(env: &Env, repo: &Repo) -> Self {
        let agents = Agents::of(repo);
        let directory = Directory::of(repo);
        Self { env: env.clone(), repo: repo.clone(), agents, directory }
    }

    /// The repository.
    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// Grants the whole request, or none of it. A pattern that the agent holds is renewed.
    ///
    /// # Errors
    ///
    /// If a pattern is malformed, too large or outside the repository, or the time limit is.
    pub fn try_reserve(&self, request: &Request) -> Result<Answer, Error> {
        let patterns = self.prepare(request)?;
        self.attempt(request, &patterns, &Until::forever())
    }

    /// As [`try_reserve`](Self::try_reserve), but waits for what is in the way to be released, to
    /// expire or to lose its holder. At the deadline the answer has the conflicts that remain.
    ///
    /// # Errors
    ///
    /// Also [`Error::Cancelled`], after which nothing is reserved. The agent's end cancels it too.
    pub fn reserve(&self, request: &Request, until: &Until) -> Result<Answer, Error> {
        let patterns = self.prepare(request)?;
        let mut watcher = Watcher::new().rescan_every(LOOK_EVERY);
        watcher.add_file(&self.directory.journal_path());
        let mut last = None;
        let life = || self.agents.life(&request.agent);
        let was_alive = life() == Life::Alive;
        let waited = watcher.look_until(until, |_| {
            // A command may outlive its agent, and nobody would release what it was granted then.
            if was_alive && life() == Life::Dead {
                return Err(Error::Cancelled);
            }
            let answer = match self.refusal(request, &patterns)? {
                Some(refusal) => refusal,
                None => self.attempt(request, &patterns, &until.at_least(LOCK_WAIT))?,
            };
            Ok::<_, Error>(last.insert(answer).is_granted().then_some(()))
        })?;
        match (waited, last) {
            (Ok(()) | Err(Stopped::Deadline), Some(answer)) => Ok(answer),
            _ => Err(Error::Cancelled),
        }
    }

    /// Ends the agent's reservations of these patterns, and of the paths and directories within
    /// them. With no pattern, it ends all that the agent holds.
    ///
    /// # Errors
    ///
    /// If a pattern is malformed, too large or outside the repository.
    pub fn release(&self, agent: &str, patterns: &[impl AsRef<str>]) -> Result<Released, Error> {
        self.end_typed(Some(agent), patterns, Reach::Own)
    }

    /// As [`release`](Self::release), and also ends every reservation of another agent that has a
    /// path in common with a pattern. A person has no `agent` name.
    ///
    /// # Errors
    ///
    /// If a pattern is malformed, too large or outside the repository.
    pub fn release_by_force(
        &self,
        agent: Option<&str>,
        patterns: &[impl AsRef<str>],
    ) -> Result<Released, Error> {
        self.end_typed(agent, patterns, Reach::Forced)
    }

    /// Takes back a grant that its agent was never told of. What the agent held before, it keeps.
    pub fn withdraw(&self, answer: &Answer) -> Result<Vec<Event>, Error> {
        let Some(grant) = answer.granted.first().filter(|_| !answer.new.is_empty()) else {
            return Ok(Vec::new());
        };
        Ok(self.end(Some(&grant.agent), &answer.new, Reach::Exact)?.events)
    }

    /// Starts the time limits of the agent's reservations again, and returns the endings that it
    /// came across. It is meant for every hook event: it takes no lock and reads no journal, unless
    /// one of them may have run out.
    pub fn renew(&self, agent: &str) -> Result<Vec<Event>, Error> {
        let renewals = &self.directory.renewals;
        match renewals.last(agent)? {
            Some(last) if last.may_have_lapsed() => self.end_lapsed_and_renew(agent),
            Some(_) => renewals.renew(agent).map(|()| Vec::new()),
            None => Ok(Vec::new()),
        }
    }

    /// As [`renew`](Self::renew), for the start of a session. This also finds what ended with the
    /// process that had the session before.
    pub fn resume(&self, agent: &str) -> Result<Vec<Event>, Error> {
        match self.directory.renewals.last(agent)? {
            Some(_) => self.end_lapsed_and_renew(agent),
            None => Ok(Vec::new()),
        }
    }

    /// The patterns that the agent has lost by time or by a kill, and has not reserved again. Each
    /// is returned once, so call this only where the agent can be told.
    pub fn take_lost(&self, agent: &str) -> Result<Vec<String>, Error> {
        let name = Name::parse(agent)?;
        if !losses::path(&self.agents, &name).exists() {
            return Ok(Vec::new());
        }
        let _lock = self.directory.lock(&Until::after(BRIEF_LOCK_WAIT))?;
        let held = self.list()?.reservations;
        let mut lost = BTreeSet::from_iter(losses::take(&self.agents, &name)?);
        for reservation in held.iter().filter(|it| it.agent == agent) {
            lost.remove(&reservation.pattern);
        }
        Ok(lost.into_iter().collect())
    }

    /// All reservations that stand.
    pub fn list(&self) -> Result<Listing, Error> {
        let journal = self.directory.read()?;
        let mut all = journal.replay(|_| true);
        let mut ledger = self.ledger();
        all.entries.sort_unstable_by_key(|entry| (entry.agent, entry.pattern));
        let reservations = all.entries.iter().filter_map(|entry| ledger.standing(*entry)).collect();
        Ok(Listing { reservations, warnings: wording::damage(&journal, &all) })
    }

    /// Whether `agent` may change these files, and all that is below these directories. No
    /// character of a path is special.
    ///
    /// # Errors
    ///
    /// If a path is outside the repository.
    pub fn check(&self, agent: Option<&str>, paths: &[impl AsRef<Path>]) -> Result<Verdict, Error> {
        let resolver = Resolver::new(&self.repo);
        let targets = paths.iter().map(|path| resolver.targets(path.as_ref()));
        let targets = targets.collect::<Result<Vec<_>, _>>()?.concat();
        Ok(self.verdict(agent, &self.directory.read()?, &targets))
    }

    /// Whether `agent` may commit what is staged, renames and deletions included. A person, who has
    /// no `agent` name and runs no job, always may, and gets a warning.
    ///
    /// # Errors
    ///
    /// If git fails.
    pub fn check_staged(&self, agent: Option<&str>) -> Result<Verdict, Error> {
        let staged: Vec<_> =
            git::staged(self.repo.working_dir())?.into_iter().map(Target::File).collect();
        let mut verdict = self.verdict(agent, &self.directory.read()?, &staged);
        let is_job = JOB_VARIABLES.iter().any(|name| self.env.text(name).is_some());
        if agent.is_none() && !is_job && !verdict.allowed {
            verdict.allowed = true;
            verdict.warnings.push(wording::PERSON_COMMITS.to_owned());
        }
        Ok(verdict)
    }

    /// What to tell a model whose edit of these files must be refused, or `None` if it may go on.
    /// Files outside the repository are nobody's.
    pub fn refuse_edit(
        &self,
        agent: Option<&str>,
        files: &[impl AsRef<Path>],
    ) -> Result<Option<String>, Error> {
        let journal = self.directory.read()?;
        if journal.is_absent() {
            return Ok(None);
        }
        let resolver = Resolver::new(&self.repo);
        let inside: Vec<_> = files.iter().flat_map(|file| resolver.edited(file.as_ref())).collect();
        let verdict = self.verdict(agent, &journal, &inside);
        Ok(wording::refused_edit(&verdict.conflicts))
    }

    /// Drops the journal's damaged lines, or all of a file that is no journal. The file as it was is
    /// kept beside the new one, as `journal.damaged`.
    pub fn fix(&self) -> Result<(), Error> {
        if self.list().is_ok_and(|listing| listing.warnings.is_empty()) {
            return Ok(());
        }
        let lock = self.directory.lock(&Until::after(LOCK_WAIT))?;
        let path = self.directory.journal_path();
        let copy = path.with_extension("damaged");
        match self.directory.read() {
            Ok(journal) => {
                Writer::synced().private().replace(&copy, journal.as_bytes())?;
                let mut readable = journal.replay(|_| true);
                readable.damaged.clear();
                journal.rewrite(&readable, &Change::default(), lock.fence())
            }
            Err(Error::NotAJournal(_)) => {
                Ok(Writer::synced().private().rename(&path, &copy).map(drop)?)
            }
            Err(cause) => Err(cause),
        }
    }

    fn ledger(&self) -> Ledger<'_> {
        Ledger::new(&self.directory.renewals, &self.agents, &self.env)
    }

    /// What has run out must end first, or the renewal would bring it back.
    fn end_lapsed_and_renew(&self, agent: &str) -> Result<Vec<Event>, Error> {
        let locked = self.directory.read_locked(&Until::after(BRIEF_LOCK_WAIT))?;
        let all = locked.journal.replay(|_| true);
        let mut ledger = self.ledger();
        let standing = all.entries.iter().filter(|it| it.agent == agent && ledger.stands(**it));
        let shortest_ttl = standing.map(|entry| entry.ttl).min();
        let events = locked.commit(&all, &mut ledger, &Change::default())?;
        match shortest_ttl {
            Some(ttl) => self.directory.renewals.restart(agent, ttl)?,
            None => self.directory.renewals.remove(agent)?,
        }
        Ok(events)
    }

    fn prepare(&self, request: &Request) -> Result<Vec<Pattern>, Error> {
        request.validate()?;
        let patterns = Resolver::new(&self.repo).patterns(&request.patterns)?.patterns;
        self.directory.create(&self.repo)?;
        Ok(patterns)
    }

    /// What a waiter finds on most of its looks. This takes no lock, which on a shared mount costs
    /// more than all the rest.
    fn refusal(&self, request: &Request, patterns: &[Pattern]) -> Result<Option<Answer>, Error> {
        let targets: Vec<_> = patterns.iter().cloned().map(Target::Pattern).collect();
        let targets = Targets::new(&targets);
        let journal = self.directory.read()?;
        let near = journal.replay(|it| targets.may_overlap(it));
        let mut ledger = self.ledger();
        let refusal = decisions::refusal(&mut ledger, &near.entries, request, &targets);
        Ok(refusal.map(|answer| Answer { warnings: wording::damage(&journal, &near), ..answer }))
    }

    fn attempt(
        &self,
        request: &Request,
        patterns: &[Pattern],
        until: &Until,
    ) -> Result<Answer, Error> {
        let mark = HolderRecord::named(&self.agents, &request.agent).mark();
        let locked = self.directory.read_locked(&until.at_most(LOCK_WAIT))?;
        let all = locked.journal.replay(|_| true);
        let mut ledger = self.ledger();
        let (mut answer, change) =
            decisions::reserve(&mut ledger, &all.entries, request, &mark, patterns);
        if until.is_cancelled() {
            return Err(Error::Cancelled);
        }
        answer.events = locked.commit(&all, &mut ledger, &change)?;
        answer.events.extend(event::by_holder(change.granted, |_| EventKind::Granted));
        answer.warnings = wording::damage(&locked.journal, &all);
        Ok(answer)
    }

    fn end_typed(
        &self,
        agent: Option<&str>,
        typed: &[impl AsRef<str>],
        reach: Reach,
    ) -> Result<Released, Error> {
        let Resolved { patterns, links } = Resolver::new(&self.repo).patterns(typed)?;
        let mut done = self.end(agent, &patterns, reach)?;
        // A file that was reserved by its own name may be released by that of a link to it.
        done.not_held.retain(|it| !links.contains(&it.pattern));
        Ok(done)
    }

    fn end(
        &self,
        agent: Option<&str>,
        patterns: &[Pattern],
        reach: Reach,
    ) -> Result<Released, Error> {
        if matches!(self.directory.path().try_exists(), Ok(false)) {
            return Ok(decisions::release(&mut self.ledger(), &[], agent, patterns, reach).0);
        }
        let locked = self.directory.read_locked(&Until::after(LOCK_WAIT))?;
        let all = locked.journal.replay(|_| true);
        let mut ledger = self.ledger();
        let (mut done, change) =
            decisions::release(&mut ledger, &all.entries, agent, patterns, reach);
        done.events = locked.commit(&all, &mut ledger, &change)?;
        done.events.extend(event::by_holder(change.ended, |holder| match agent {
            Some(agent) if agent == holder => EventKind::Released,
            _ => EventKind::Overruled { by: agent.map(str::to_owned) },
        }));
        done.warnings = wording::damage(&locked.journal, &all);
        Ok(done)
    }

    fn verdict(&self, agent: Option<&str>, journal: &Journal, targets: &[Target]) -> Verdict {
        let targets = Targets::new(targets);
        let mut ledger = self.ledger();
        let near = journal.replay(|pattern| targets.may_overlap(pattern));
        let others = near.entries.iter().copied().filter(|entry| Some(entry.agent) != agent);
        let conflicts = ledger.conflicts(others, &targets);
        let allowed = conflicts.iter().all(|conflict| conflict.held.shared);
        Verdict { allowed, conflicts, warnings: wording::damage(journal, &near) }
    }
}
