//! From an outline to tasks: their text, their settings, and the passages around them.

use std::collections::HashSet;
use std::ops::Range;

use super::line::{Dialect, Word, demote_repeated_tags, split_bullet};
use super::outline::Outline;
use super::parts;
use super::settings::{self, Setting};
use super::topic::Topic;
use crate::reading::Reading;
use crate::references::{Certainty, Relation, says_none};
use crate::task::abridge;
use crate::{Error, Place, State, Task, words};

/// A line `Status:` or `id:` further down a task's text is about something else.
const LINES_WITH_FIELDS: usize = 5;

/// Adds the outline's tasks to `reading`.
pub(super) fn collect(outline: &Outline<'_>, reading: &mut Reading) -> Result<(), Error> {
    let nodes = &outline.tree.nodes;
    let mut children = vec![Vec::new(); nodes.len()];
    outline.nodes().for_each(|node| children[outline.parent(node)].push(node));
    let mut collector = Collector {
        outline,
        reading,
        children,
        dialect: dialect_of(outline.source.text),
        tags: Vec::new(),
        nodes: Vec::new(),
        blocked: Vec::new(),
        waiting: HashSet::new(),
    };
    collector.visit(0, &Around::default())?;
    collector.warn_of_boxes_among_notes();
    collector.defer_what_no_task_blocks();
    parts::join_numbered(outline, &collector.nodes, &mut collector.reading.tasks);
    parts::settle_optional(outline, &collector.nodes, collector.reading);
    demote_repeated_tags(&mut collector.reading.tasks, collector.tags);
    Ok(())
}

fn dialect_of(text: &str) -> Dialect {
    let opens_as_kiro_does =
        text.trim_start().starts_with("# Implementation Plan") && text.contains("] 1. ");
    let is_kiro =
        opens_as_kiro_does || text.contains("_Requirements:") || text.contains("\"waves\"");
    if is_kiro { Dialect::Kiro } else { Dialect::Other }
}

/// What a node takes from those around it.
#[derive(Clone, Default)]
struct Around {
    parent: Option<usize>,
    section: usize,
    context: Vec<usize>,
}

struct Collector<'a> {
    outline: &'a Outline<'a>,
    reading: &'a mut Reading,
    children: Vec<Vec<usize>>,
    dialect: Dialect,
    /// The tasks whose id may be only a tag, each with the title that it has if so.
    tags: Vec<(usize, String)>,
    /// The node of each task.
    nodes: Vec<usize>,
    /// The tasks that are said to be blocked.
    blocked: Vec<usize>,
    /// The tasks that say what they wait for.
    waiting: HashSet<usize>,
}

impl Collector<'_> {
    fn visit(&mut self, node: usize, outer: &Around) -> Result<(), Error> {
        let outline = self.outline;
        let mut around = outer.clone();
        if outline.is_task[node] {
            around.parent = Some(self.add_task(node, outer)?);
        } else {
            around.section = node;
            let Range { start, end } = outline.tree.nodes[node].range;
            let text = self.text_of(&self.own_ranges(node, start..end));
            let has_sections = self.children[node]
                .iter()
                .any(|&it| !outline.is_task[it] && outline.holds_tasks[it]);
            // A task is told the heading above it in any case.
            if node == 0 || has_sections || outer.parent.is_some() || text.trim().contains('\n') {
                around.context.extend(self.reading.add_passage(&text));
            }
        }
        let mut previous_task = None;
        for child in std::mem::take(&mut self.children[node]) {
            if outline.is_task[child] || outline.holds_tasks[child] {
                previous_task = outline.is_task[child].then_some(self.reading.tasks.len());
                self.visit(child, &around)?;
            } else if let Some(task) =
                previous_task.filter(|_| outline.is_item(child) && around.parent.is_none())
            {
                self.read_stray_item(child, task)?;
            }
        }
        Ok(())
    }

    fn add_task(&mut self, node: usize, around: &Around) -> Result<usize, Error> {
        let outline = self.outline;
        let line = &outline.lines[node];
        let shape = &outline.tree.nodes[node];
        let place = outline.place(node);
        let body = self.own_ranges(node, shape.head.end..shape.range.end.max(shape.head.end));
        let (title, title_settings) = settings::split_title(&line.title);
        let mut task = Task {
            place: place.clone(),
            id: line.id.clone(),
            title,
            text: self.text_of(&body).trim_matches('\n').trim_end().to_owned(),
            state: line.state(self.dialect).map_err(|problem| place.unreadable(problem))?,
            section: (around.section > 0)
                .then(|| abridge(&outline.lines[around.section].title).to_owned()),
            context: around.context.clone(),
            ..Task::default()
        };
        task.layout.parent = around.parent;
        task.layout.section = around.section;
        task.layout.number.clone_from(&line.number);
        task.layout.is_sequential = line.is_numbered() && !line.is_parallel;
        task.layout.is_final = line.is_final;
        if outline.is_item(node) {
            task.text = textwrap::dedent(&task.text);
        }
        if task.is_open() {
            task.state = self.state_from_around(node);
        }
        let position = self.reading.add_task(task)?;
        self.nodes.push(node);

        // The number in `- [ ] 2.1 Build it` is how its author refers to it. Those of a Markdown
        // list or of a heading are only its turn.
        let has_own_number = outline.is_box(node)
            && line.word.is_none()
            && outline.source.text[shape.range.start..].trim_start().starts_with(['-', '*', '+']);
        if let Some(title) = &line.title_with_tag {
            self.tags.push((position, settings::split_title(title).0));
        } else if has_own_number && line.number.is_some() {
            self.reading.tasks[position].id.clone_from(&line.number);
            self.tags.push((position, self.reading.tasks[position].title.clone()));
        }
        for setting in title_settings {
            self.apply(position, setting, &place)?;
        }
        self.read_text(position, &body)?;
        Ok(position)
    }

    /// The state that its section gives a task, or for a heading, the boxes of its steps.
    fn state_from_around(&self, node: usize) -> State {
        let outline = self.outline;
        let is_ticked = |it: usize| outline.lines[it].is_done();
        let mut steps = outline.inside(node).filter(|&it| outline.is_box(it)).peekable();
        let is_in_done_section = || {
            outline
                .tree
                .ancestors(node)
                .any(|it| !outline.is_item(it) && outline.lines[it].mark == Some(State::Done))
        };
        match outline.topics[outline.parent(node)] {
            Topic::Settled(state)
                if outline.topics[node] == Topic::Settled(state) || outline.is_item(node) =>
            {
                state
            }
            _ if outline.is_box(node) => State::Open,
            _ if steps.peek().is_some() => {
                if steps.all(is_ticked) {
                    State::Done
                } else {
                    State::Open
                }
            }
            _ if is_in_done_section() => State::Done,
            _ => State::Open,
        }
    }

    /// Reads the settings in a task's text, outside its code blocks.
    fn read_text(&mut self, position: usize, body: &[Range<usize>]) -> Result<(), Error> {
        let Outline { source, tree, .. } = self.outline;
        let mut lines = Vec::new();
        for range in body {
            let mut offset = range.start;
            for line in source.text[range.clone()].split_inclusive('\n') {
                let indent = line.len() - line.trim_start().len();
                if indent < line.len() && tree.block_at(offset + indent).is_none() {
                    lines.push((indent, line.trim()));
                }
                offset += line.len();
            }
        }
        // Beside a `Before:`, an `After:` describes a change and names no task.
        let has_before = lines.iter().any(|(_, line)| settings::field(line, "before").is_some());
        // The indent that a line needs in order to be in the list below a `Depends on:`.
        let mut list_indent = None;
        for (index, (indent, line)) in lines.into_iter().enumerate() {
            let place = source.place_of(line);
            let has_bullet = !split_bullet(line).0.is_empty();
            list_indent = list_indent.filter(|least| has_bullet && indent >= *least);
            let found = if has_before && settings::field(line, "after").is_some() {
                Vec::new()
            } else if list_indent.is_some() {
                vec![Setting::Link(
                    Relation::After,
                    settings::without_bullet(line).to_owned(),
                    Certainty::Likely,
                )]
            } else if settings::begins_dependency_list(line) {
                list_indent = Some(indent + usize::from(has_bullet));
                Vec::new()
            } else {
                settings::in_text(line)
            };
            found.into_iter().try_for_each(|setting| self.apply(position, setting, &place))?;
            if index < LINES_WITH_FIELDS {
                self.read_fields(position, line, &place)?;
            }
        }
        Ok(())
    }

    fn read_fields(&mut self, position: usize, line: &str, place: &Place) -> Result<(), Error> {
        let node = self.nodes[position];
        if let Some(status) = settings::field(line, "status") {
            match settings::status(status) {
                Some(setting) => self.apply(position, setting, place)?,
                None if self.outline.is_box(node) => {}
                None => return Err(place.unreadable(words::unknown_status(status))),
            }
        }
        let id = settings::field(line, "id").filter(|id| !id.is_empty() && !id.contains(' '));
        let task = &mut self.reading.tasks[position];
        if task.id.is_none() && split_bullet(line).0.is_empty() {
            task.id = id.map(str::to_owned);
        }
        Ok(())
    }

    /// An item without a box that follows a task is about that task, or is a remark.
    fn read_stray_item(&mut self, node: usize, position: usize) -> Result<(), Error> {
        let source = self.outline.source;
        let head = &source.text[self.outline.tree.nodes[node].head.clone()];
        let place = source.place_of(head);
        let found = settings::in_text(head);
        if found.is_empty() && !self.outline.is_box(node) {
            self.reading
                .warnings
                .push((place.clone(), "this has no box, so it is a remark and no task".to_owned()));
        }
        found.into_iter().try_for_each(|setting| self.apply(position, setting, &place))
    }

    fn apply(&mut self, position: usize, setting: Setting, place: &Place) -> Result<(), Error> {
        let task = &mut self.reading.tasks[position];
        match setting {
            Setting::Id(id) => task.id = Some(id),
            Setting::Priority(priority) => task.priority = priority,
            Setting::State(state) if task.is_open() => task.state = state,
            Setting::State(_) => {}
            Setting::Blocked => self.blocked.push(position),
            Setting::Link(relation, names, certainty) => {
                if relation == Relation::After
                    && certainty != Certainty::Possible
                    && !says_none(&names)
                {
                    self.waiting.insert(position);
                }
                self.reading.add_statement(position, relation, names, certainty, place)?;
            }
        }
        Ok(())
    }

    /// The parts of `range` that are the node's own: all but its tasks and the sections that have
    /// some. What is out of scope stays, since a worker should know of it.
    fn own_ranges(&self, node: usize, range: Range<usize>) -> Vec<Range<usize>> {
        let outline = self.outline;
        let mut ranges = Vec::new();
        let mut start = range.start;
        for &child in &self.children[node] {
            let topic = outline.topics[child];
            let begins_exclusion =
                matches!(topic, Topic::Settled(State::Deferred | State::Cancelled))
                    && outline.topics[node] != topic;
            if outline.is_task[child]
                || (outline.holds_tasks[child] && (!begins_exclusion || self.holds_work(child)))
            {
                let cut = &outline.tree.nodes[child].range;
                ranges.push(start..cut.start.clamp(start, range.end));
                start = cut.end.clamp(start, range.end);
            }
        }
        ranges.push(start..range.end);
        ranges
    }

    fn holds_work(&self, node: usize) -> bool {
        self.children[node].iter().any(|&child| self.outline.topics[child] == Topic::Work)
    }

    fn text_of(&self, ranges: &[Range<usize>]) -> String {
        let pieces = ranges.iter().map(|range| self.outline.source.text[range.clone()].trim_end());
        let pieces: Vec<_> =
            pieces.map(|it| it.trim_start_matches('\n')).filter(|it| !it.is_empty()).collect();
        pieces.join("\n\n")
    }

    /// What is blocked by no task waits for something that the plan does not show.
    fn defer_what_no_task_blocks(&mut self) {
        for &position in self.blocked.iter().filter(|it| !self.waiting.contains(it)) {
            let task = &mut self.reading.tasks[position];
            if task.is_open() {
                task.state = State::Deferred;
            }
        }
    }

    fn warn_of_boxes_among_notes(&mut self) {
        let outline = self.outline;
        let is_passed_over = |&node: &usize| {
            outline.lines[node].sign == Some(' ')
                && outline.topics[node] == Topic::Notes
                && !outline.is_task[node]
                && outline.task_around(node).is_none()
        };
        let mut boxes: Vec<_> = outline.nodes().filter(is_passed_over).collect();
        boxes.dedup_by_key(|node| outline.parent(*node));
        for node in boxes {
            let section = abridge(&outline.lines[outline.parent(node)].title);
            let warning =
                format!("the boxes under \"{section}\" are no tasks; each worker is shown them");
            self.reading.warnings.push((outline.place(node), warning));
        }
    }
}

/// Whether the plan is in phases, so that what its tasks state is not all of its order: it has
/// numbered sections, numbered tasks with numbered steps or parts, or `[P]`.
pub(super) fn has_phases(outline: &Outline<'_>) -> bool {
    let is_phase = |node: &usize| {
        outline.holds_tasks[*node]
            && outline.lines[*node].is_numbered()
            && (!outline.is_task[*node] || outline.lines[*node].word == Some(Word::Phase))
    };
    let shows_order = |node: usize| {
        let line = &outline.lines[node];
        let is_numbered_part = outline.is_task[node] && line.is_numbered_part();
        let is_step = line.word == Some(Word::Step) && outline.task_around(node).is_some();
        is_numbered_part || is_step || (line.is_parallel && outline.is_task[node])
    };
    outline.nodes().filter(is_phase).nth(1).is_some() || outline.nodes().any(shows_order)
}
