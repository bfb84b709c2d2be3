use swarm_verify::{Criteria, Session, Status};

use crate::frame::{Context, Failure};

/// The status of a swarm, for a command whose empty answer would hide a mistyped directory.
pub(super) fn require_workers(session: &Session) -> Result<Status, Failure> {
    let status = session.status(&Criteria::default())?;
    if status.workers.is_empty() {
        let dir = session.dir().display();
        return Err(Failure::new(format!("{dir} has no workers (is this the swarm?)")));
    }
    Ok(status)
}

/// Prints a status: its warnings, its problems and its verdict.
pub(super) fn print(status: &Status, all: bool, cx: &mut Context) {
    cx.warn_each(&status.warnings);
    if cx.json {
        return cx.out.json(status);
    }
    // Each state is cut by itself, so that many failures cannot hide one death.
    for alike in status.problems().chunk_by(|a, b| a.state == b.state) {
        cx.out.list(alike.iter().map(|problem| problem.line(all)), all);
    }
    cx.out.line(status.verdict());
}
