//! Tasks that are parts of others. In each function, `nodes` has the node of each task.

use std::collections::HashMap;

use super::outline::Outline;
use crate::reading::Reading;
use crate::{State, Task};

/// `2.1` is a part of `2`, also where it is not indented.
pub(super) fn join_numbered(outline: &Outline<'_>, nodes: &[usize], tasks: &mut [Task]) {
    let mut latest = HashMap::<(usize, String), usize>::new();
    for at in (0..tasks.len()).filter(|&at| outline.is_item(nodes[at])) {
        let Some(number) = tasks[at].layout.number.clone() else { continue };
        let section = tasks[at].layout.section;
        if let Some((outer, own)) = number.rsplit_once('.') {
            let whole = latest.get(&(section, outer.to_owned())).copied();
            // A `2.5` with no `2.1` was put in between 2 and 3.
            let is_first = own.parse::<u32>().is_ok_and(|own| own <= 1);
            let has_parts = |whole: usize| tasks[whole + 1].layout.parent == Some(whole);
            if let Some(whole) = whole.filter(|&whole| is_first || has_parts(whole)) {
                tasks[at].layout.parent = Some(whole);
            }
        }
        latest.insert((section, number), at);
    }
}

/// An optional part of a task that is done has been skipped. A task whose parts are all optional
/// has work of its own, which they follow.
pub(super) fn settle_optional(outline: &Outline<'_>, nodes: &[usize], reading: &mut Reading) {
    let is_optional = |at: usize| outline.lines[nodes[at]].is_optional;
    let tasks = &mut reading.tasks;
    let mut has_needed_part = vec![false; tasks.len()];
    for (at, task) in tasks.iter().enumerate() {
        if let Some(whole) = task.layout.parent {
            has_needed_part[whole] |= !is_optional(at) || is_optional(whole);
        }
    }
    for at in (0..tasks.len()).filter(|&at| is_optional(at)) {
        let Some(whole) = tasks[at].layout.parent else { continue };
        if tasks[at].is_open() && !tasks[whole].is_open() {
            tasks[at].state = State::Cancelled;
            if tasks[whole].state == State::Done {
                let (part, whole) = (tasks[at].name(), tasks[whole].name());
                let warning =
                    format!("{part} is skipped: it is an optional part of {whole}, which is done");
                reading.warnings.push((tasks[at].place.clone(), warning));
            }
        }
        if !has_needed_part[whole] && !tasks[whole].text.is_empty() {
            tasks[at].layout.parent = tasks[whole].layout.parent;
            if !tasks[whole].layout.is_sequential {
                tasks[at].after.push(whole);
            }
        }
    }
}
