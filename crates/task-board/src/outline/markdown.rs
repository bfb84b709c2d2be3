//! A plan in Markdown: which lines are tasks, and which belong to a task.

use state_file::shorten;

use super::line::{self, Remainder};
use super::markup::{Line, ListLine, lines};
use super::mentions::{Passage, speaks_of_order};
use super::references::References;
use super::settings::{List, Settings, has_dependency, starts_with_dependency};
use super::style::Style;
use super::words::Key;
use super::{Item, Outline, json, limit_dependencies, unreadable};
use crate::{Error, TaskId};

/// How deep a line is. Every heading is further out than every other line.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Depth {
    Heading(usize),
    Indent(usize),
}

/// A list of dependencies that a line has begun, and that those below it may go on with.
#[derive(Clone, Copy)]
struct OpenList {
    list: List,
    /// The position of the item that it belongs to.
    owner: usize,
    /// The indent of the line that began it, and whether that has a bullet.
    indent: usize,
    is_listed: bool,
    has_entries: bool,
}

struct Parser<'a> {
    name: &'a str,
    style: Style,
    known: &'a References,
    outline: Outline,
    dependencies: usize,
    /// The items that a line may be inside, outermost first: each one's depth and position.
    open: Vec<(Depth, usize)>,
    /// The headings above the line that are no tasks, outermost first, each with its level.
    sections: Vec<(usize, String)>,
    open_list: Option<OpenList>,
    /// The last outermost item of the present list: its line and indent, and whether it is a task.
    sibling: Option<(usize, usize, bool)>,
    is_after_blank: bool,
    /// Whether the last line became a passage, which this one may continue.
    is_after_passage: bool,
    /// Whether the line is outside the tasks, and under a heading such as "Dependencies".
    is_under_order_heading: bool,
}

/// Whether `(needs x)` is a dependency turns on whether the plan has an `x`, perhaps further down. So
/// a first reading learns what the tasks are called.
pub(super) fn parse(text: &str, name: &str, first_line: usize) -> Result<Outline, Error> {
    let text: Vec<_> = text.replace('\u{a0}', " ").split('\n').map(show_dependency).collect();
    let text = &text.join("\n");
    let style = Style::of(text);
    let read = |known: &References| {
        let mut parser = Parser::new(name, style, known);
        lines(text, first_line).try_for_each(|line| parser.read(&line))?;
        Ok::<_, Error>(parser.finish())
    };
    let known = References::of(&read(&References::of(&[]))?.items);
    read(&known)
}

/// Turns a `<!-- after: x -->` at the end of a line into `(after: x)`.
fn show_dependency(line: &str) -> String {
    match line.trim_end().strip_suffix("-->").and_then(|it| it.rsplit_once("<!--")) {
        Some((before, inside)) if inside.contains(':') && starts_with_dependency(inside.trim()) => {
            format!("{before}({})", inside.trim())
        }
        _ => line.to_owned(),
    }
}

impl OpenList {
    /// Its entries are indented further, or follow a line without a bullet at the same indent.
    fn goes_on_in(&self, line: &Line<'_>, is_task: bool) -> bool {
        let is_alongside = line.indent == self.indent
            && !self.is_listed
            && !is_task
            && line.heading().is_none()
            && (line.listed().is_some() || !self.has_entries);
        line.code_block.is_none() && (line.indent > self.indent || is_alongside)
    }
}

impl<'a> Parser<'a> {
    fn new(name: &'a str, style: Style, known: &'a References) -> Self {
        Self {
            name,
            style,
            known,
            outline: Outline::empty(),
            dependencies: 0,
            open: Vec::new(),
            sections: Vec::new(),
            open_list: None,
            sibling: None,
            is_after_blank: true,
            is_after_passage: false,
            is_under_order_heading: false,
        }
    }

    fn read(&mut self, line: &Line<'_>) -> Result<(), Error> {
        if line.text.is_empty() {
            if let Some(&(depth, at)) = self.open.last() {
                self.describe(at, depth, line);
            }
            (self.is_after_blank, self.is_after_passage) = (true, false);
            return Ok(());
        }
        let place = format!("{}:{}", self.name, line.number);
        let owner = self.read_text(line, &place).map_err(|error| match error {
            Error::UnreadablePlan { .. } => error,
            cause => unreadable(&place, cause),
        })?;
        self.keep_passage(line, place, owner);
        self.is_after_blank = false;
        limit_dependencies(self.dependencies, self.name)
    }

    /// Returns the position of the item that the line is part of.
    fn read_text(&mut self, line: &Line<'_>, place: &str) -> Result<Option<usize>, Error> {
        let (heading, listed) = (line.heading(), line.listed());
        let text = heading.map(|it| it.text).or(listed.map(|it| it.text)).unwrap_or(line.text);
        let has_box = listed.is_some_and(|it| it.is_ticked.is_some());
        let is_dependency = !has_box && line.code_block.is_none() && starts_with_dependency(text);
        let depth = heading.map_or(Depth::Indent(line.indent), |it| Depth::Heading(it.level));

        let mut outer = self.open.partition_point(|&(open, _)| open < depth);
        let is_in_list = matches!(self.open[..outer].last(), Some((Depth::Indent(_), _)));
        let runs_on = listed.is_none() && line.text.starts_with(char::is_lowercase);
        let may_belong = is_dependency || runs_on && line.code_block.is_none();
        if may_belong && heading.is_none() && !is_in_list && !self.is_after_blank {
            // Directly below a task, it belongs to that task even if it is not indented.
            outer = self.open.len().min(outer + 1);
        }
        let is_task = match heading {
            Some(heading) => self.style.is_task(&heading),
            None if self.style.marks_tasks() => has_box,
            None => listed.is_some() && outer == 0,
        };
        if let Some(open) = self.open_list.take().filter(|it| it.goes_on_in(line, is_task)) {
            self.read_below(open.owner, depth, line, text, place, Some(open.list))?;
            self.open_list = Some(OpenList { has_entries: true, ..open });
            return Ok(Some(open.owner));
        }

        self.open.truncate(outer);
        if let Some(heading) = heading {
            self.sections.retain(|(level, _)| *level < heading.level);
            self.sections.extend((!is_task).then(|| (heading.level, heading.text.to_owned())));
        }
        if self.open.is_empty() {
            self.compare_with_sibling(line, is_task);
        }
        if is_task && is_dependency {
            return Err(unreadable(place, "this dependency is under no task: indent it below one"));
        } else if is_task {
            self.read_task(line, depth, text, place)?;
        } else if let Some(&(depth, at)) = self.open.last() {
            self.read_below(at, depth, line, text, place, None)?;
        } else if line.code_block.is_none() {
            self.read_outside(line, text, place)?;
        }
        Ok(self.open.last().map(|&(_, at)| at))
    }

    fn read_task(
        &mut self,
        line: &Line<'_>,
        depth: Depth,
        text: &str,
        place: &str,
    ) -> Result<(), Error> {
        let (mut item, remainder) = line::item(text, place, self.known)?;
        if let Some(heading) = line.heading() {
            item.label = heading.numbering().filter(|it| it.contains(' ')).or(item.label);
            item.is_done = heading.is_ticked;
            if item.is_done && line.text.trim_start_matches(['#', ' ']).starts_with('✅') {
                self.outline.warn(place, "added as completed, for its ✅");
            }
        } else if let Some(listed) = line.listed() {
            item.number = item.number.or(listed.number.map(str::to_owned));
            item.is_done = listed.is_ticked == Some(true);
        }
        item.parent = self.open.last().map(|&(_, at)| at);
        item.section = self.sections.last().map(|(_, heading)| shorten(heading, 200).into_owned());
        item.is_dropped = is_struck_out(text) || is_struck_out(&item.title);
        self.dependencies += item.dependency_count();
        let at = self.outline.push(item)?;
        self.open.push((depth, at));
        self.follow_up(remainder, at, line, place);
        Ok(())
    }

    /// Reads a line that belongs to the item `at`, as settings or as part of its description.
    fn read_below(
        &mut self,
        at: usize,
        depth: Depth,
        line: &Line<'_>,
        text: &str,
        place: &str,
        list: Option<List>,
    ) -> Result<(), Error> {
        // In a task's own numbered steps, "After step 2" is about those steps.
        let is_numbered = line.listed().is_some_and(|it| it.number.is_some());
        let is_step = is_numbered && list.is_none() && text.to_lowercase().contains("step ");
        if line.code_block.is_some() || is_step {
            self.describe(at, depth, line);
            return Ok(());
        }
        let item = &mut self.outline.items[at];
        let count_before = item.dependency_count();
        let mut settings = Settings::new(item, place, self.known);
        let is_all_settings = settings.take_line(text, list)?;
        let remainder =
            Remainder { open_list: settings.open_list(text), is_in_doubt: settings.is_in_doubt };
        self.dependencies += item.dependency_count() - count_before;
        if !is_all_settings && line.text != "---" {
            self.describe(at, depth, line);
        }
        self.follow_up(remainder, at, line, place);
        Ok(())
    }

    /// A line outside every task is passed over, but not in silence if the plan seems to be there.
    fn read_outside(&mut self, line: &Line<'_>, text: &str, place: &str) -> Result<(), Error> {
        let is_column = |cell: &str| Key::of(cell).is_some_and(Key::is_dependency);
        let is_table = text.contains('|') && text.split('|').any(is_column);
        let quoted = text.strip_prefix('>').and_then(|it| ListLine::of(it.trim_start()));
        let is_quoted_box = quoted.is_some_and(|it| it.is_ticked.is_some());
        if is_table || is_quoted_box || text == "[" || json::is_json(text) {
            let problem = "a table, a quotation, or JSON after other text is not read: \
                give lines such as \"- [ ] Build it (after: design)\", or the JSON alone";
            if !self.style.marks_tasks() {
                return Err(unreadable(place, problem));
            }
            self.outline.warn(place, problem);
        } else if speaks_of_order(line.text) && has_dependency(text, self.known) {
            self.outline.warn(place, "not read as a dependency, as it is under no task");
        }
        Ok(())
    }

    fn follow_up(&mut self, remainder: Remainder, owner: usize, line: &Line<'_>, place: &str) {
        if remainder.is_in_doubt {
            let advice = "if it is one, write (after: ID)";
            self.outline
                .warn(place, format!("not read as a dependency, as it names no task; {advice}"));
        }
        let (indent, is_listed) = (line.indent, line.listed().is_some());
        let open = |list| OpenList { list, owner, indent, is_listed, has_entries: false };
        self.open_list = remainder.open_list.map(open);
    }

    /// Warns of an item without a box that has a box beside it or inside it.
    fn compare_with_sibling(&mut self, line: &Line<'_>, is_task: bool) {
        let is_listed = line.listed().is_some();
        let is_inside = self.sibling.is_some_and(|(_, indent, _)| indent < line.indent);
        if is_inside && !is_task {
            return;
        }
        let this = is_listed.then_some((line.number, line.indent, is_task));
        if let Some((number, _, was_task)) = std::mem::replace(&mut self.sibling, this)
            && is_listed
            && was_task != is_task
        {
            let place = format!("{}:{}", self.name, if is_task { number } else { line.number });
            self.outline.warn(&place, "not read as a task, as it has no box and others have");
        }
    }

    fn describe(&mut self, at: usize, depth: Depth, line: &Line<'_>) {
        let margin = match depth {
            Depth::Heading(_) => 0,
            Depth::Indent(indent) => indent + 2,
        };
        let deeper = " ".repeat(line.indent.saturating_sub(margin));
        let description = self.outline.items[at].description.get_or_insert_default();
        description.extend([&deeper, line.text, "\n"]);
    }

    /// Keeps a line that speaks of order, together with the next if a sentence may run on there.
    fn keep_passage(&mut self, line: &Line<'_>, place: String, owner: Option<usize>) {
        if owner.is_some() || line.heading().is_some() || line.text.ends_with(':') {
            self.is_under_order_heading = owner.is_none() && speaks_of_order(line.text);
        } else if self.is_under_order_heading && !speaks_of_order(line.text) {
            // There, `T2: T1` says that one waits for the other.
            let text = line.listed().map_or(line.text, |it| it.text).replacen(' ', " after ", 1);
            self.outline.passages.push(Passage { place, owner, text });
            self.is_after_passage = false;
            return;
        }
        let runs_on =
            line.listed().is_none() && line.heading().is_none() || self.open_list.is_some();
        let last = self.outline.passages.last_mut().filter(|it| it.owner == owner);
        let was_after_passage =
            std::mem::replace(&mut self.is_after_passage, speaks_of_order(line.text));
        if self.is_after_passage {
            self.outline.passages.push(Passage { place, owner, text: line.text.to_owned() });
        } else if let Some(last) = last.filter(|_| was_after_passage && runs_on) {
            last.text.extend([" ", line.text]);
        }
    }

    fn finish(mut self) -> Outline {
        for item in &mut self.outline.items {
            let description = item.description.take().map(|text| text.trim().to_owned());
            item.description = description.filter(|text| !text.is_empty());
        }
        promote_labels(&mut self.outline.items);
        self.outline
    }
}

/// Whether all of a title is struck through, but for a remark. In `~~Old~~ New` it is not.
fn is_struck_out(title: &str) -> bool {
    let rest = title.strip_prefix("~~").and_then(|it| it.split_once("~~"));
    rest.is_some_and(|(_, rest)| !rest.trim_start().starts_with(char::is_alphanumeric))
}

/// Makes a label in small letters, as in `build: Build it`, the id of its item. One that several
/// items have, as `fix:` may, is only the start of their titles.
fn promote_labels(items: &mut [Item]) {
    let mut uses = std::collections::HashMap::<String, usize>::new();
    for label in items.iter().filter_map(|item| item.label.clone()) {
        *uses.entry(label).or_default() += 1;
    }
    for item in items.iter_mut().filter(|item| item.id.is_none()) {
        let Some(label) = item.label.as_ref().filter(|label| uses[*label] == 1) else { continue };
        if let Ok(id) = label.parse::<TaskId>()
            && !label.contains(|c: char| c.is_uppercase() || c == ' ')
            && let Some((_, title)) = item.title.split_once(':')
        {
            item.title = title.trim().to_owned();
            item.id = Some(id);
        }
    }
}
