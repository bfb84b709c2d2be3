//! What about a team needs someone's attention.

use std::path::Path;

use serde::Serialize;
use state_file::shorten;

use task_board::{Board, Card, Finding, Listing, TaskId};
use team_mail::{Question, Questions};
use team_store::Team;
use team_store::files::LOCK_FILE;

/// How many characters of a question, or of the reason for a failure, go in a problem's text.
const WIDTH: usize = 300;

const FIX_BY_HAND: &str = "correct the file, or move it away";

/// The outcome of [`Team::health`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub(crate) struct Health {
    /// The board, unless it could not be read.
    pub(crate) listing: Option<Listing>,
    /// The problems, those that someone is waiting on first.
    pub(crate) problems: Vec<Problem>,
}

/// Something that will not come right by itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub(crate) struct Problem {
    /// What sort of problem it is.
    pub(crate) kind: ProblemKind,
    /// One line that says what is wrong, and in which team.
    pub(crate) text: String,
    /// What a person can do about it.
    pub(crate) remedy: String,
    /// The task that it concerns, if it concerns one.
    pub(crate) task: Option<TaskId>,
}

/// The sorts of [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub(crate) enum ProblemKind {
    /// An agent waits for a reply, for approval of a plan, or to be admitted.
    OpenQuestion,
    /// A task has failed.
    FailedTask,
    /// A task is claimed by an agent or a process that has gone.
    OwnerGone,
    /// A lock could not be had in time.
    LockHeld,
    /// A task waits for one that does not exist, or for itself.
    BrokenDependency,
    /// A file cannot be read.
    Unreadable,
    /// A writer was killed half-way. This does no harm.
    Untidy,
}

impl Problem {
    /// Whether [`Team::fix`] deals with it.
    pub(crate) fn is_fixable(&self) -> bool {
        matches!(self.kind, ProblemKind::OwnerGone | ProblemKind::Untidy)
    }

    fn new(team: &Team, kind: ProblemKind, text: impl std::fmt::Display, remedy: String) -> Self {
        Self { kind, text: format!("team {}: {text}", team.name()), remedy, task: None }
    }

    fn about(self, task: &TaskId) -> Self {
        Self { task: Some(task.clone()), ..self }
    }
}

pub(crate) fn examine(team: &Team) -> Health {
    let mut health = Health { listing: None, problems: Vec::new() };
    let problems = &mut health.problems;
    match Questions::of(team).open() {
        Ok(open) => problems.extend(open.iter().map(|question| open_question(team, question))),
        Err(error) => problems.push(inaccessible(team, team.dir(), error.is_timeout(), &error)),
    }
    match Board::of(team).list_and_check() {
        Ok((listing, report)) => {
            let failed = listing.cards.iter().filter(|card| card.task.has_failed());
            problems.extend(failed.map(|card| failed_task(team, card, &listing)));
            problems.extend(report.remaining.iter().map(|found| beyond_repair(team, found)));
            problems.extend(untidy(team, &report.mendable));
            health.listing = Some(listing);
        }
        Err(error) => {
            problems.push(inaccessible(team, team.tasks_dir(), error.is_timeout(), &error))
        }
    }
    health.problems.sort_by_key(|problem| problem.kind);
    health
}

fn open_question(team: &Team, question: &Question) -> Problem {
    let Question { id, from, to, .. } = question;
    let what = if question.plan.is_some() { " to approve a plan" } else { "" };
    let text = format!("{from} asks {to}{what} ({id}): {}", one_line(&question.text));
    let remedy =
        question.how_to_answer(&format!("--team {} --as {}", team.name(), word(to.as_str())));
    Problem::new(team, ProblemKind::OpenQuestion, text, remedy)
}

fn failed_task(team: &Team, card: &Card, listing: &Listing) -> Problem {
    let id = &card.task.id;
    let held_up = listing.cards.iter().filter(|other| other.held_up_by.as_ref() == Some(id));
    let blocks = match held_up.count() {
        0 => String::new(),
        count => format!(", and blocks {count} more"),
    };
    let reason = card.reason.as_ref().map(|reason| format!(": {}", one_line(reason)));
    let text = format!("task {id} has failed{blocks}{}", reason.unwrap_or_default());
    Problem::new(team, ProblemKind::FailedTask, text, command(team, "retry", id)).about(id)
}

fn beyond_repair(team: &Team, found: &Finding) -> Problem {
    let broken = |task: &TaskId, dependency: &TaskId| {
        let remedy =
            format!("{} --not-after {}", command(team, "update", task), word(dependency.as_str()));
        Problem::new(team, ProblemKind::BrokenDependency, found, remedy).about(task)
    };
    match found {
        Finding::MissingDependency { task, dependency, .. } => broken(task, dependency),
        Finding::Cycle(path) if path.len() > 1 => broken(&path[0], &path[1]),
        Finding::OwnerGone(claim) => {
            let remedy = command(team, "release", &claim.task);
            Problem::new(team, ProblemKind::OwnerGone, claim, remedy).about(&claim.task)
        }
        _ => Problem::new(team, ProblemKind::Unreadable, found, FIX_BY_HAND.to_owned()),
    }
}

fn untidy(team: &Team, findings: &[Finding]) -> Option<Problem> {
    let text = match findings {
        [] => return None,
        [only] => only.to_string(),
        [first, rest @ ..] => format!("{first}, and {} more like it", rest.len()),
    };
    let remedy = format!("sidewire task repair --team {}", team.name());
    Some(Problem::new(team, ProblemKind::Untidy, text, remedy))
}

fn inaccessible(
    team: &Team,
    dir: &Path,
    is_timeout: bool,
    error: &dyn std::fmt::Display,
) -> Problem {
    if !is_timeout {
        return Problem::new(team, ProblemKind::Unreadable, error, FIX_BY_HAND.to_owned());
    }
    let path = dir.join(LOCK_FILE);
    let holders = locks::Lock::fcntl(&path).holders();
    let holders = Vec::from_iter(holders.iter().map(|pid| describe_process(*pid))).join(", ");
    let who = if holders.is_empty() { "a process that cannot be seen from here" } else { &holders };
    let text = format!("{} is held by {who}", path.display());
    // Whoever came next would lock a new file, and work beside the present holder.
    let remedy = "wait for that process, or end it; never move or remove the lock file";
    Problem::new(team, ProblemKind::LockHeld, text, remedy.to_owned())
}

fn describe_process(pid: u32) -> String {
    match liveness::Process::find(pid).and_then(|process| process.program()) {
        Some(program) => format!("pid {pid} ({program})"),
        None => format!("pid {pid}"),
    }
}

fn command(team: &Team, verb: &str, task: &TaskId) -> String {
    format!("sidewire task {verb} {} --team {}", word(task.as_str()), team.name())
}

/// An id as one word for a shell, so that a remedy can be pasted.
fn word(id: &str) -> String {
    if state_file::file_safe(id) == id {
        id.to_owned()
    } else {
        format!("'{}'", id.replace('\'', r"'\''"))
    }
}

fn one_line(text: &str) -> String {
    shorten(&Vec::from_iter(text.split_whitespace().take(WIDTH)).join(" "), WIDTH).into_owned()
}
