//! A team's part of the overview, with what about it needs someone.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;
use std::time::SystemTime;

use job_history::AttemptOutcome;
use liveness::ProcessInfo;
use state_file::{ErrorKind, shorten};
use task_board::{Board, Card, Finding, Listing, State, TaskId};
use team_mail::{Guest, Question, Questions};
use team_store::Team;
use team_store::files::LOCK_FILE;

use super::findings;
use super::parts::{self, age, if_another, if_present};
use crate::problem::{Fix, Problem, ProblemKind};

/// How many characters of a question, or of the reason for a failure, go in a problem's text.
const WIDTH: usize = 300;

/// What cannot be read is itself a problem, so this cannot fail.
pub(super) fn examine(team: &Team, now: SystemTime, problems: &mut Vec<Problem>) -> parts::Team {
    let mut part = parts::Team { name: team.name().to_string(), ..parts::Team::default() };
    match Board::of(team).list_and_check() {
        Ok((listing, report)) => {
            let failed = listing.cards.iter().filter(|card| card.task.has_failed());
            problems.extend(failed.map(|card| failed_task(team, card, &listing)));
            problems.extend(listing.cards.iter().filter_map(|card| waiting_task(team, card)));
            problems.extend(report.remaining.iter().map(|found| beyond_repair(team, found)));
            problems.extend(untidy(team, &report.mendable));
            listing.cards.into_iter().for_each(|card| count(&mut part, team, card, now));
        }
        Err(error) => problems.push(inaccessible(team, team.tasks_dir(), error.kind(), &error)),
    }
    if let Err(error) = examine_mail(team, &mut part, problems) {
        problems.push(inaccessible(team, team.dir(), error.kind(), &error));
    }
    part
}

fn count(part: &mut parts::Team, team: &Team, card: Card, now: SystemTime) {
    match card.state() {
        State::Completed => part.completed += 1,
        State::Failed => part.failed += 1,
        State::Ready => part.ready += 1,
        State::Blocked | State::Pending => part.blocked += 1,
        State::InProgress => part.in_progress.push(parts::Task {
            host: if_another(card.holder.as_ref().and_then(|it| it.host())),
            log: if_present(&Board::of(team).log_path(&card.task.id)),
            id: card.task.id.to_string(),
            age_secs: age(card.task.claimed_at.map(SystemTime::from), now),
            title: card.task.title,
            owner: card.task.owner,
        }),
    }
}

fn examine_mail(
    team: &Team,
    part: &mut parts::Team,
    problems: &mut Vec<Problem>,
) -> Result<(), team_mail::Error> {
    let open = Questions::of(team).open()?;
    problems.extend(open.iter().map(|question| open_question(team, question)));
    problems.extend(team_mail::guests(team)?.iter().filter_map(|guest| unread_answer(team, guest)));
    for mail in team_mail::unread(team)? {
        problems.extend(mail.damaged.iter().map(Problem::unreadable));
        part.unread.extend((mail.count > 0).then_some((mail.member, mail.count)));
    }
    Ok(())
}

fn open_question(team: &Team, question: &Question) -> Problem {
    let Question { id, from, to, .. } = question;
    let what = if question.plan.is_some() { " to approve a plan" } else { "" };
    let text = format!("{from} asks {to}{what} ({id}): {}", one_line(&question.text));
    let flags = format!("--team {} --as {}", team.name(), word(to.as_str()));
    problem(team, ProblemKind::OpenQuestion, text).remedy(question.how_to_answer(&flags))
}

fn unread_answer(team: &Team, guest: &Guest) -> Option<Problem> {
    let name = &guest.name;
    let last = guest.unread.last()?;
    let text = format!("{} wrote to {name}: {}", last.from, one_line(&last.text));
    let remedy = format!("sidewire inbox read --team {} --as {}", team.name(), word(name.as_str()));
    Some(problem(team, ProblemKind::UnreadAnswer, text).remedy(remedy))
}

fn waiting_task(team: &Team, card: &Card) -> Option<Problem> {
    let id = &card.task.id;
    let concern = card.concern.as_ref()?;
    let job = format!("team {}: task {id}", team.name());
    Some(findings::of_concern(&job, concern, if_present(&Board::of(team).log_path(id))))
}

fn failed_task(team: &Team, card: &Card, listing: &Listing) -> Problem {
    let id = &card.task.id;
    let held_up = listing.cards.iter().filter(|other| other.held_up_by.as_ref() == Some(id));
    let blocks = match held_up.count() {
        0 => String::new(),
        count => format!(", and blocks {count} more"),
    };
    let reason = card.reason.as_ref().map(|reason| format!(": {}", one_line(reason)));
    let past = Board::of(team).history(id).read().unwrap_or_default();
    let retry = command(team, "retry", id);
    let (kind, state, remedy) = match past.last_since_reopening().map(|attempt| attempt.outcome) {
        Some(AttemptOutcome::Blocked) => {
            (ProblemKind::BlockedTask, "needs an answer", format!("{retry} --note 'ANSWER'"))
        }
        _ => (ProblemKind::FailedTask, "has failed", retry),
    };
    problem(team, kind, format_args!("task {id} {state}{blocks}{}", reason.unwrap_or_default()))
        .about(format_args!("{}/{id}/{:?}", team.name(), card.task.claimed_at))
        .remedy(remedy)
        .logged_in(if_present(&Board::of(team).log_path(id)))
}

fn beyond_repair(team: &Team, found: &Finding) -> Problem {
    let broken = |task: &TaskId, dependency: &TaskId| {
        let update = command(team, "update", task);
        let remedy = format!("{update} --not-after {}", word(dependency.as_str()));
        problem(team, ProblemKind::BrokenDependency, found).remedy(remedy)
    };
    match found {
        Finding::MissingDependency { task, dependency, .. } => broken(task, dependency),
        Finding::Cycle(path) if path.len() > 1 => broken(&path[0], &path[1]),
        Finding::OwnerGone(claim) => problem(team, ProblemKind::OwnerGone, claim)
            .remedy(command(team, "release", &claim.task))
            .logged_in(if_present(&Board::of(team).log_path(&claim.task)))
            .fixed_by(Fix::RepairBoard(team.clone())),
        _ => Problem::unreadable(found),
    }
}

fn untidy(team: &Team, findings: &[Finding]) -> Option<Problem> {
    let text = match findings {
        [] => return None,
        [only] => only.to_string(),
        [first, rest @ ..] => format!("{first}, and {} more like it", rest.len()),
    };
    let problem = problem(team, ProblemKind::UnfinishedCascade, text);
    let remedy = format!("sidewire task repair --team {}", team.name());
    Some(problem.remedy(remedy).fixed_by(Fix::RepairBoard(team.clone())))
}

fn inaccessible(team: &Team, dir: &Path, kind: ErrorKind, error: &impl Display) -> Problem {
    if kind != ErrorKind::Timeout {
        return Problem::unreadable(error);
    }
    let path = dir.join(LOCK_FILE);
    let describe = |it: ProcessInfo| format!("pid {} ({})", it.pid, it.program);
    let holders = Vec::from_iter(ProcessInfo::holding_lock_on(&path).into_iter().map(describe));
    let who = match holders.as_slice() {
        [] => "a process that cannot be seen from here".to_owned(),
        holders => holders.join(", "),
    };
    // Whoever came next would lock a new file, and work beside the present holder.
    let remedy = "wait for that process, or end it; never move or remove the lock file";
    let text = format!("{} is held by {who}", path.display());
    problem(team, ProblemKind::LockHeld, text).about(path.display()).remedy(remedy)
}

fn problem(team: &Team, kind: ProblemKind, text: impl Display) -> Problem {
    Problem::new(kind, format_args!("team {}: {text}", team.name()))
}

fn command(team: &Team, verb: &str, task: &TaskId) -> String {
    format!("sidewire task {verb} {} --team {}", word(task.as_str()), team.name())
}

/// An id as one word for a shell, so that a remedy can be pasted. No id has a NUL.
fn word(id: &str) -> Cow<'_, str> {
    shlex::try_quote(id).unwrap_or_default()
}

fn one_line(text: &str) -> String {
    shorten(&Vec::from_iter(text.split_whitespace().take(WIDTH)).join(" "), WIDTH).into_owned()
}
