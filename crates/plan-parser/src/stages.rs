//! The order in which a plan is written, as a stage for each task.

use std::collections::HashMap;

use crate::task::ancestors;
use crate::{Error, Place, Task};

/// Each section begins a stage. A numbered task has one to itself, and a run of others shares one.
///
/// The parts of a numbered task take their turns in its place. The parts of any other share its
/// stage, so that they hold up none of its neighbours, and keep only their own order.
pub(crate) fn by_layout(tasks: &mut [Task]) {
    let mut stage = 0;
    let mut open_run = None;
    let mut previous_part = None::<usize>;
    for at in 0..tasks.len() {
        let shares_stage = ancestors(tasks, at).any(|whole| !tasks[whole].layout.is_sequential);
        let has_parts = tasks.get(at + 1).is_some_and(|next| next.layout.parent == Some(at));
        let layout = &tasks[at].layout;
        if !shares_stage {
            let run = (!layout.is_sequential).then_some((layout.parent, layout.section));
            if run.is_none() || run != open_run {
                stage += 1;
            }
            open_run = run;
            previous_part = None;
        } else if !has_parts {
            let is_in_turn =
                |before: &usize| layout.is_sequential || tasks[*before].layout.is_sequential;
            tasks[at].layout.follows = previous_part.replace(at).filter(is_in_turn);
        }
        tasks[at].layout.stage = stage;
    }
}

/// Each wave is a stage. A part is in the wave of its whole, unless it has its own. A task that is
/// in none, as Kiro leaves its checkpoints, comes after all that is written above it.
pub(crate) fn by_waves(
    tasks: &mut [Task],
    waves: &[Vec<String>],
    place: &Place,
) -> Result<(), Error> {
    let mut positions = HashMap::new();
    for (at, task) in tasks.iter().enumerate() {
        positions.extend(task.layout.number.iter().chain(&task.id).map(|name| (name.clone(), at)));
    }
    let mut stages = vec![None; tasks.len()];
    for (index, wave) in waves.iter().enumerate() {
        for name in wave {
            let unknown =
                || place.unsound(format!("a wave has \"{name}\", which is no task of the plan"));
            // The gaps leave room for the tasks that are in no wave.
            stages[*positions.get(name).ok_or_else(unknown)?] =
                Some((index + 1) * (tasks.len() + 1));
        }
    }
    let mut latest = 0;
    for at in 0..tasks.len() {
        let listed = stages[at].or_else(|| ancestors(tasks, at).find_map(|whole| stages[whole]));
        tasks[at].layout.stage = listed.unwrap_or(latest + 1);
        latest = latest.max(tasks[at].layout.stage);
    }
    Ok(())
}
