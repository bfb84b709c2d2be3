//! Plans in Markdown.
//!
//! [`tree`] finds the headings and list items, [`outline`] picks those that are tasks, and [`tasks`]
//! reads each of them. [`lost_work`] looks for work that gave no task. This file sees to it that no
//! checkbox is missed because of how it is typed.

mod line;
mod lost_work;
mod outline;
mod parts;
mod settings;
mod tasks;
mod topic;
mod tree;

use std::collections::HashSet;
use std::ops::Range;

use self::line::{split_box, split_bullet};
use self::outline::Outline;
use self::tree::{Block, Shape, Tree};
use crate::reading::Reading;
use crate::source::Source;
use crate::{Error, Rule, json, stages};

pub(crate) fn read(source: &Source<'_>, reading: &mut Reading) -> Result<(), Error> {
    let text = with_plain_spaces(source.text);
    let source = &Source::new(&source.file, &text);
    let tree = read_document(source, reading)?;
    // A model's answer often has the plan in a code block, with a remark before and after it.
    let mut fences = tree.blocks.iter().filter(|(block, _)| *block == Block::Fenced);
    if let (true, Some((_, fence)), None) = (reading.tasks.is_empty(), fences.next(), fences.next())
    {
        let lines_before = source.text[..fence.start].matches('\n').count() + 1;
        let text = "\n".repeat(lines_before) + inside_fence(source, fence);
        let inner = Source::new(&source.file, &text);
        *reading = Reading::default();
        if json::is_json(&text) {
            json::read(&inner, reading)?;
        } else {
            read_document(&inner, reading)?;
        }
        let remarks = [&source.text[..fence.start], &source.text[fence.end..]].concat();
        let remarks = reading.add_passage(&remarks);
        reading.tasks.iter_mut().for_each(|task| task.context.extend(remarks));
    }
    Ok(())
}

/// Text that was copied from a web page has no-break spaces, after which Markdown sees no heading and
/// no bullet. Those in front of a line's first letter become plain ones.
fn with_plain_spaces(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let (marks, words) = line.split_at(line.find(char::is_alphabetic).unwrap_or(line.len()));
        plain.extend([&marks.replace('\u{a0}', " "), words]);
    }
    plain
}

fn read_document(source: &Source<'_>, reading: &mut Reading) -> Result<Tree, Error> {
    let tree = Tree::parse(source)?;
    let strays = stray_boxes(source, &tree);
    if strays.is_empty() {
        read_tree(source, &tree, reading)?;
        return Ok(tree);
    }
    let text = with_bullets(source, &strays);
    let mended = Source::new(&source.file, &text);
    let mended_tree = Tree::parse(&mended)?;
    if let Some(stray) = stray_boxes(&mended, &mended_tree).first() {
        let problem = "Markdown does not take this box for an item of a list: check its indent, and that the \
                       code block, comment or HTML above it is closed and followed by a blank line";
        return Err(mended.place_at(stray.start).unreadable(problem));
    }
    read_tree(&mended, &mended_tree, reading)?;
    Ok(tree)
}

fn read_tree(source: &Source<'_>, tree: &Tree, reading: &mut Reading) -> Result<(), Error> {
    let outline = Outline::of(source, tree)?;
    reading.title = outline
        .nodes()
        .find(|&it| tree.nodes[it].shape == Shape::Heading(1))
        .map(|it| outline.lines[it].title.clone());
    tasks::collect(&outline, reading)?;
    reading.warnings.extend(lost_work::find(&outline)?);
    stages::by_layout(&mut reading.tasks);
    reading.rule = tasks::has_phases(&outline).then_some(Rule::Written);

    let has_boxes = outline
        .nodes()
        .any(|node| outline.is_task[node] && (outline.is_box(node) || !outline.is_item(node)));
    for (block, range) in &tree.blocks {
        let place = source.place_at(range.start);
        let text = &source.text[range.clone()];
        let heading =
            &tree.nodes[tree.nodes.partition_point(|node| node.range.start <= range.start) - 1];
        let is_under_graph = source.text[heading.head.clone()].to_lowercase().contains("depend")
            && heading.shape != Shape::Item;
        if *block == Block::Fenced && text.contains("\"waves\"") {
            match json::waves(inside_fence(source, range)) {
                Some(waves) => {
                    stages::by_waves(&mut reading.tasks, &waves, &place)?;
                    reading.rule = Some(Rule::Waves);
                }
                None if is_under_graph => {
                    return Err(place
                        .unreadable("waves are written as {\"waves\": [{\"tasks\": [\"1.1\"]}]}"));
                }
                None => {}
            }
        }
        let is_task_table = text.starts_with('|')
            && text.lines().next().is_some_and(|it| it.to_lowercase().contains("task"));
        if !has_boxes
            && !reading.tasks.is_empty()
            && (is_task_table || (*block == Block::Fenced && text.lines().any(is_box_line)))
        {
            return Err(place.unreadable("it is unclear whether the tasks are here or in the list: give each task of the list a box"));
        }
    }
    Ok(())
}

/// The lines that begin with a checkbox, but are neither a list item nor plainly an example.
fn stray_boxes(source: &Source<'_>, tree: &Tree) -> Vec<Range<usize>> {
    let items: HashSet<_> =
        tree.nodes.iter().filter(|it| it.shape == Shape::Item).map(|it| it.range.start).collect();
    let is_example = |(block, range): &(Block, Range<usize>)| {
        let text = source.text[range.clone()].trim();
        match block {
            Block::Aside => true,
            Block::Indented => false,
            Block::Html => text.starts_with("<!--") && text.contains("-->"),
            Block::Fenced => text.contains('\n') && text.ends_with(&text[..3]),
        }
    };
    let examples: HashSet<_> =
        tree.blocks.iter().filter(|it| is_example(it)).map(|it| it.1.start).collect();
    let mut strays = Vec::new();
    let mut start = 0;
    for line in source.text.split_inclusive('\n') {
        let range = start..start + line.trim_end().len();
        let is_stray = is_box_line(line) && !items.contains(&start);
        if is_stray
            && !tree.block_at(range.end - 1).is_some_and(|it| examples.contains(&it.1.start))
        {
            strays.push(range);
        }
        start += line.len();
    }
    strays
}

fn is_box_line(line: &str) -> bool {
    let found = split_box(after_any_bullet(line).1);
    found.is_some_and(|(sign, rest)| " xX".contains(sign) && rest.contains(char::is_alphanumeric))
}

/// Splits a line into its number, if it has one, and what follows that or its bullet.
fn after_any_bullet(line: &str) -> (&str, &str) {
    match split_bullet(line.trim_start()) {
        (ordinal, text) if ordinal.len() > 1 => (ordinal, text),
        (_, text) => ("", text.trim_start_matches(['-', '*', '+', '•', '–', '—']).trim_start()),
    }
}

/// Writes lines such as `[ ] Build`, `-[ ] Build` and `• [ ] Build` as items of a list.
fn with_bullets(source: &Source<'_>, lines: &[Range<usize>]) -> String {
    let mut text = String::new();
    let mut end = 0;
    for range in lines {
        let line = &source.text[range.clone()];
        let indent = &line[..line.len() - line.trim_start().len()];
        let (ordinal, rest) = after_any_bullet(line);
        let (sign, title) = split_box(rest).unwrap_or((' ', rest));
        text += &format!("{}{indent}- [{sign}] {ordinal}{title}", &source.text[end..range.start]);
        end = range.end;
    }
    text + &source.text[end..]
}

fn inside_fence<'a>(source: &Source<'a>, fence: &Range<usize>) -> &'a str {
    let inside = source.text[fence.clone()].split_once('\n').unwrap_or_default().1;
    inside.trim_end().trim_end_matches(['`', '~'])
}
