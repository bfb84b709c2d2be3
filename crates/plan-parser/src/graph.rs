//! Which task waits for which: the stated dependencies, and the written order where they allow it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use indexmap::IndexSet;

use crate::references::limit_dependencies;
use crate::task::ancestors;
use crate::{Error, Plan, Rule, State, Task};

/// A plan whose stages need more links than this has them joined by groups.
const MAX_DIRECT_LINKS: usize = 2_000;

/// Which order to give a plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// The plan's own graph if it gives one, and else its written order.
    #[default]
    Auto,
    /// Only the dependencies that it states.
    Stated,
}

/// A plan in which each task has all its dependencies. There is no cycle among its open tasks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    /// The plan's tasks at their positions, and after them any groups that join large stages.
    pub tasks: Vec<Task>,
    /// See [`Task::context`].
    pub passages: Vec<String>,
    /// The rule that ordered it.
    pub rule: Rule,
    /// How many tasks run at once at most, if each takes as long as the others.
    pub width: usize,
}

impl Plan {
    /// Works out all that each open task waits for.
    ///
    /// # Errors
    /// If the stated dependencies form a cycle, or are too many.
    pub fn into_graph(self, order: Order) -> Result<Graph, Error> {
        let Self { mut tasks, passages, rule, .. } = self;
        let rule = if order == Order::Stated { Rule::Graph } else { rule };
        if matches!(rule, Rule::Graph | Rule::Stated) {
            tasks.iter_mut().for_each(|task| task.layout.stage = 0);
        }
        complete_finished_groups(&mut tasks);
        spread_stated_dependencies(&mut tasks)?;
        let sequence = sort(&mut tasks)?;
        add_mentions(&mut tasks, &sequence, rule)?;
        link_stages(&mut tasks, &sequence);
        let width = width(&mut tasks)?;
        Ok(Graph { tasks, passages, rule, width })
    }
}

fn complete_finished_groups(tasks: &mut [Task]) {
    let mut has_work = vec![false; tasks.len()];
    for at in (0..tasks.len()).filter(|&at| tasks[at].is_open() && !tasks[at].is_group) {
        ancestors(tasks, at).for_each(|whole| has_work[whole] = true);
    }
    for (task, has_work) in tasks.iter_mut().zip(has_work) {
        if task.is_group && task.is_open() && !has_work {
            task.state = State::Done;
        }
    }
}

/// A whole waits for its parts, and they wait for whatever outside it the whole waits for. A task
/// that needs a cancelled one waits for what that one needed. One that needs a whole that is marked
/// as done still waits for its open parts.
fn spread_stated_dependencies(tasks: &mut [Task]) -> Result<(), Error> {
    let mut spread = vec![IndexSet::new(); tasks.len()];
    let mut outside = vec![Vec::new(); tasks.len()];
    let mut open_parts = vec![Vec::new(); tasks.len()];
    for at in (0..tasks.len()).filter(|&at| tasks[at].is_open()) {
        for whole in ancestors(tasks, at).take_while(|&it| tasks[it].state == State::Done) {
            open_parts[whole].push(at);
        }
    }
    let mut count = 0;
    for at in (0..tasks.len()).filter(|&at| tasks[at].is_open()) {
        let wholes: Vec<_> = ancestors(tasks, at).collect();
        let mut named = Vec::new();
        for &whole in wholes.iter().rev() {
            let is_outside = |other: &&usize| !ancestors(tasks, **other).any(|it| it == whole);
            named.extend(tasks[whole].after.iter().filter(is_outside));
            outside[at].extend_from_slice(&tasks[whole].after_outside);
            count += tasks[whole].after.len() + tasks[whole].after_outside.len();
        }
        named.extend(&tasks[at].after);
        let mut seen = HashSet::new();
        let mut next = 0;
        count += tasks[at].after.len();
        while let Some(&other) = named.get(next) {
            next += 1;
            if !seen.insert(other) || wholes.contains(&other) {
                continue;
            }
            if tasks[other].state == State::Cancelled {
                count += tasks[other].after.len();
                named.extend(&tasks[other].after);
            } else {
                spread[at].insert(other);
                count += open_parts[other].len();
                named.extend(&open_parts[other]);
            }
        }
        limit_dependencies(count, &tasks[at].place)?;
    }
    for (at, task) in tasks.iter().enumerate().filter(|(_, task)| !task.is_left_out()) {
        if let Some(whole) = task.layout.parent.filter(|whole| tasks[*whole].is_open()) {
            spread[whole].insert(at);
        }
    }
    for ((task, after), outside) in tasks.iter_mut().zip(spread).zip(outside) {
        task.after = after.into_iter().collect();
        task.after_outside.extend(outside);
    }
    Ok(())
}

/// Returns the open tasks by stage and as they are written, but each after those that it waits for.
/// A task that waits for one of a later stage is moved to that stage.
fn sort(tasks: &mut [Task]) -> Result<Vec<usize>, Error> {
    let open: Vec<_> = (0..tasks.len()).filter(|&at| tasks[at].is_open()).collect();
    let mut waiting_for = vec![0_usize; tasks.len()];
    let mut dependents = vec![Vec::new(); tasks.len()];
    for &at in &open {
        for &other in tasks[at].after.iter().filter(|other| tasks[**other].is_open()) {
            waiting_for[at] += 1;
            dependents[other].push(at);
        }
    }
    // A group's turn comes as soon as its last part's has.
    let turn = |task: &Task, at| Reverse((if task.is_group { 0 } else { task.layout.stage }, at));
    let free = open.iter().filter(|&&at| waiting_for[at] == 0);
    let mut ready: BinaryHeap<_> = free.map(|&at| turn(&tasks[at], at)).collect();
    let mut sequence = Vec::new();
    let mut stage = 0;
    while let Some(Reverse((own_stage, at))) = ready.pop() {
        stage = own_stage.max(stage);
        tasks[at].layout.stage = stage;
        sequence.push(at);
        for &dependent in &dependents[at] {
            waiting_for[dependent] -= 1;
            if waiting_for[dependent] == 0 {
                ready.push(turn(&tasks[dependent], dependent));
            }
        }
    }
    match open.into_iter().find(|&at| waiting_for[at] > 0) {
        Some(stuck) => Err(cycle_from(tasks, stuck, |at| waiting_for[at] > 0)),
        None => Ok(sequence),
    }
}

/// Every stuck task waits for another that is stuck, so following them leads into a cycle.
fn cycle_from(tasks: &[Task], start: usize, is_stuck: impl Fn(usize) -> bool) -> Error {
    let mut path = IndexSet::new();
    let mut at = start;
    while path.insert(at) {
        at = tasks[at].after.iter().copied().find(|&other| is_stuck(other)).unwrap_or(at);
    }
    let cycle = path.into_iter().skip_while(|other| *other != at).take(20).chain([at]);
    let names: Vec<_> = cycle.map(|at| tasks[at].name()).collect();
    tasks[at].place.unsound(format!("the dependencies would form a cycle: {}", names.join(" -> ")))
}

/// Adds the dependencies that are only implied, where `sequence` shows that they make no cycle.
fn add_mentions(tasks: &mut [Task], sequence: &[usize], rule: Rule) -> Result<(), Error> {
    let turns: HashMap<_, _> = sequence.iter().zip(0_usize..).collect();
    let mut count = 0;
    for &at in sequence {
        let mut implied = Vec::new();
        for layout in ancestors(tasks, at).chain([at]).map(|it| &tasks[it].layout) {
            if rule == Rule::Written || (rule == Rule::Stated && !layout.states_dependencies) {
                implied.extend(&layout.mentions);
            }
        }
        if rule == Rule::Written {
            let earlier =
                std::iter::successors(tasks[at].layout.follows, |&it| tasks[it].layout.follows);
            implied.extend(earlier.into_iter().find(|&it| tasks[it].is_open()));
        }
        count += implied.len();
        limit_dependencies(count, &tasks[at].place)?;
        implied.retain(|other| turns.get(other).is_some_and(|turn| *turn < turns[&at]));
        add_dependencies(&mut tasks[at], &implied);
    }
    Ok(())
}

/// Makes the tasks that begin each stage wait for those that end the stage before it.
fn link_stages(tasks: &mut Vec<Task>, sequence: &[usize]) {
    let mut firsts_and_lasts = Vec::new();
    for stage in sequence.chunk_by(|a, b| tasks[*a].layout.stage == tasks[*b].layout.stage) {
        let members: HashSet<_> = stage.iter().collect();
        let awaited: HashSet<_> = stage.iter().flat_map(|&at| &tasks[at].after).collect();
        let is_first = |at: &usize| !tasks[*at].after.iter().any(|other| members.contains(other));
        let firsts: Vec<_> = stage.iter().copied().filter(is_first).collect();
        let lasts: Vec<_> = stage.iter().copied().filter(|at| !awaited.contains(at)).collect();
        firsts_and_lasts.push((firsts, lasts));
    }
    let borders = || firsts_and_lasts.windows(2).map(|pair| (&pair[0].1, &pair[1].0));
    let links: usize = borders().map(|(lasts, firsts)| lasts.len() * firsts.len()).sum();
    for (lasts, firsts) in borders() {
        let mut awaited = lasts.clone();
        if links > MAX_DIRECT_LINKS && lasts.len() * firsts.len() > lasts.len() + firsts.len() {
            let Task { place, section, .. } = &tasks[lasts[0]];
            let title = format!("End of {}", section.as_deref().unwrap_or("a stage"));
            let after = std::mem::replace(&mut awaited, vec![tasks.len()]);
            tasks.push(Task {
                place: place.clone(),
                title,
                is_group: true,
                after,
                ..Task::default()
            });
        }
        for &at in firsts {
            add_dependencies(&mut tasks[at], &awaited);
        }
    }
}

fn add_dependencies(task: &mut Task, others: &[usize]) {
    let all: IndexSet<_> = task.after.iter().chain(others).copied().collect();
    task.after = all.into_iter().collect();
}

fn width(tasks: &mut [Task]) -> Result<usize, Error> {
    let mut ends = vec![0; tasks.len()];
    let mut starting = HashMap::<usize, usize>::new();
    for at in sort(tasks)? {
        let start = tasks[at].after.iter().map(|&other| ends[other]).max().unwrap_or(0);
        let length = usize::from(!tasks[at].is_group);
        ends[at] = start + length;
        *starting.entry(start).or_default() += length;
    }
    Ok(starting.into_values().max().unwrap_or(0))
}
