//! A status in few lines: the problems, with like ones grouped, and then the counts.

use std::collections::BTreeMap;

use swarm_verify::{Name, State, Status};

use crate::frame::Context;

/// How many names of a group are shown without `--all`.
const MAX_NAMES: usize = 10;

pub(super) fn print(status: &Status, all: bool, cx: &mut Context) {
    cx.warn_each(&status.warnings);
    if cx.json {
        return cx.out.json(status);
    }
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for worker in status.workers.iter().filter(|worker| worker.state != State::Done) {
        let (reason, remedy) = (worker.reason.as_deref(), worker.remedy);
        let key = (worker.state, reason.unwrap_or_default(), remedy.unwrap_or_default());
        groups.entry(key).or_default().push(&worker.name);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|((state, ..), members)| (*state, members[0]));
    // Each state is cut by itself, so that many failures cannot hide one death.
    for alike in groups.chunk_by(|((a, ..), _), ((b, ..), _)| a == b) {
        let lines = alike.iter().map(|((state, reason, remedy), members)| {
            format!("{state} {}: {reason} ({remedy})", names(members, all))
        });
        cx.out.list(lines, all);
    }
    cx.out.line(last_line(status));
}

/// Who a wait was still waiting for.
pub(super) fn outstanding(status: &Status) -> String {
    let open = status.workers.iter().filter(|worker| !worker.state.is_final());
    let named = names(&open.map(|worker| &worker.name).collect::<Vec<_>>(), false);
    match status.shortfall {
        0 => named,
        more if named.is_empty() => format!("{more} more"),
        more => format!("{named} and {more} unnamed"),
    }
}

fn last_line(status: &Status) -> String {
    let Status { counts, shortfall, ignored, .. } = status;
    let verdict = match shortfall {
        _ if status.complete => format!("complete: {counts}"),
        0 if status.workers.is_empty() => "incomplete: no workers (is this the session?)".into(),
        0 => format!("incomplete: {counts}"),
        _ => format!("incomplete: {counts}, {shortfall} more expected"),
    };
    match ignored {
        0 => verdict,
        _ => format!("{verdict} (not awaited: {ignored} more with a signal)"),
    }
}

fn names(members: &[&Name], all: bool) -> String {
    let shown = if all { members.len() } else { members.len().min(MAX_NAMES) };
    let list = members[..shown].iter().map(|name| name.as_str()).collect::<Vec<_>>().join(", ");
    match members.len() - shown {
        0 => list,
        rest => format!("{list} and {rest} more"),
    }
}
