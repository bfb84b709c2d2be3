use swarm_verify::Status;

use crate::frame::Context;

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
