//! Sections that are plainly work, and yet gave no task because the tasks were found elsewhere.

use super::line::Word;
use super::outline::Outline;
use super::topic::Topic;
use crate::task::abridge;
use crate::words::{is_among, key};
use crate::{Error, Place};

/// These are as often a summary of the tasks as the tasks themselves, so their lists are not picked.
const PERHAPS_WORK: &str = "proposedchanges requiredchanges changesrequired nextprioritytasks";

/// Refuses a plan whose real work may be in such a section. If its tasks are plainly the real ones,
/// the section is more likely a summary or an outlook, and only draws one of the returned warnings.
pub(super) fn find(outline: &Outline<'_>) -> Result<Vec<(Place, String)>, Error> {
    let tasks: Vec<_> = outline.nodes().filter(|&node| outline.is_task[node]).collect();
    if tasks.is_empty() {
        return Ok(Vec::new());
    }
    let has_only_side_boxes = tasks.iter().all(|&task| is_side_box(outline, task));
    let has_list_of_changes = sections_with_lists_of_changes(outline, &tasks);
    let mut warnings = Vec::new();
    let mut end_of_reported = 0;
    for node in outline.nodes().filter(|&node| is_section_without_tasks(outline, node)) {
        if node < end_of_reported {
            continue;
        }
        let steps = steps_of(outline, node);
        let is_change = has_list_of_changes[outline.parent(node)] && inherits_work(outline, node);
        if steps.is_empty() && !is_change {
            continue;
        }
        let is_numbered_step = |&step: &usize| {
            let line = &outline.lines[step];
            outline.is_heading(step) && line.is_numbered() && line.word != Some(Word::Phase)
        };
        let outweighs_boxes = steps.len() >= tasks.len() || steps.iter().any(is_numbered_step);
        let place = outline.place(node);
        let title = abridge(&outline.lines[node].title);
        if is_change || (has_only_side_boxes && outweighs_boxes) {
            return Err(place.unreadable(format!(
                "it is unclear whether \"{title}\" is work, since the tasks are elsewhere: give each \
                 task a box, as in \"- [ ] Build it\", and put the rest under a heading \"Notes\""
            )));
        }
        let warning = format!("nothing under \"{title}\" is a task: give a box to what should be");
        warnings.push((place, warning));
        end_of_reported = node + 1 + outline.inside(node).count();
    }
    Ok(warnings)
}

/// Whether it is a box without an id, in a section such as "Progress" or "Review".
fn is_side_box(outline: &Outline<'_>, task: usize) -> bool {
    let is_section =
        |&node: &usize| node > 0 && outline.is_heading(node) && !outline.is_title(node);
    let outermost = outline.tree.ancestors(task).filter(is_section).last();
    let is_aside =
        |node: usize| outline.topics[node] != Topic::Work && !outline.lines[node].is_numbered();
    outline.is_box(task) && outline.lines[task].id.is_none() && outermost.is_some_and(is_aside)
}

/// For each node, whether it is like a `## Changes` that has `### a.rs` with a plain list of tasks.
fn sections_with_lists_of_changes(outline: &Outline<'_>, tasks: &[usize]) -> Vec<bool> {
    let mut found = vec![false; outline.tree.nodes.len()];
    for &task in tasks.iter().filter(|&&task| outline.is_item(task) && !outline.is_box(task)) {
        let heading = outline.tree.ancestors(task).find(|&node| outline.is_heading(node));
        if let Some(heading) = heading.filter(|&heading| inherits_work(outline, heading)) {
            found[outline.parent(heading)] = true;
        }
    }
    found
}

/// Whether a heading is work only because the one around it is.
fn inherits_work(outline: &Outline<'_>, node: usize) -> bool {
    outline.topics[node] == Topic::Work && Topic::of(&outline.lines[node]) == Topic::Unknown
}

/// Whether it is a heading with no task in or around it, of which nothing says that it is no work.
fn is_section_without_tasks(outline: &Outline<'_>, node: usize) -> bool {
    let may_be_work = |it: usize| {
        matches!(outline.topics[it], Topic::Work | Topic::Unknown)
            && !outline.is_task[it]
            && (it == 0 || outline.lines[it].mark.is_none())
    };
    outline.is_heading(node)
        && !outline.holds_tasks[node]
        && outline.tree.ancestors(node).chain([node]).all(may_be_work)
}

/// The headings and outermost items that would be a section's tasks, if its heading calls it work.
fn steps_of(outline: &Outline<'_>, section: usize) -> Vec<usize> {
    let line = &outline.lines[section];
    let is_work = outline.topics[section] == Topic::Work
        && (line.is_numbered() || !inherits_work(outline, section));
    if !is_work && !is_among(&key(&line.title), PERHAPS_WORK) {
        return Vec::new();
    }
    let is_step = |&node: &usize| {
        let is_outermost_item = outline.is_item(node) && !outline.is_item(outline.parent(node));
        (outline.is_heading(node) || is_outermost_item)
            && matches!(outline.topics[node], Topic::Work | Topic::Unknown)
            && outline.lines[node].mark.is_none()
    };
    let itself = line.is_numbered().then_some(section);
    itself.into_iter().chain(outline.inside(section).filter(is_step)).collect()
}
