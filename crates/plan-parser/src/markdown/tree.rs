//! A Markdown document as a tree of headings and list items, each with the bytes that it covers.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::line::{Line, split_bullet};
use crate::Error;
use crate::reading::MAX_DEPTH;
use crate::source::Source;

const MAX_NODES: usize = 200_000;

/// Editors wrap lines at this column or later.
const NARROWEST_WRAP: usize = 60;

/// What is wrapped beyond this much of a title is the task's text.
const MAX_TITLE_BYTES: usize = 300;

/// The level of a line such as `**Task 2: Build**`, which stands for a heading.
const BOLD_HEADING: usize = 7;

pub(super) struct Tree {
    /// In the order of the document. The first is the document itself.
    pub(super) nodes: Vec<Node>,
    /// The blocks in which nothing is a task, in order.
    pub(super) blocks: Vec<(Block, Range<usize>)>,
}

pub(super) struct Node {
    pub(super) shape: Shape,
    /// The document is its own parent.
    pub(super) parent: usize,
    /// All of it, from the start of its first line.
    pub(super) range: Range<usize>,
    /// Its first line, without `#` or bullet.
    pub(super) head: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Heading(usize),
    /// A line such as `Out of scope:`, with the list below it.
    Label,
    Item,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Block {
    Fenced,
    Indented,
    Html,
    /// A quotation, a table or front matter.
    Aside,
}

impl Tree {
    pub(super) fn parse(source: &Source<'_>) -> Result<Self, Error> {
        let document =
            Node { shape: Shape::Heading(0), parent: 0, range: 0..source.text.len(), head: 0..0 };
        let tree = Self { nodes: vec![document], blocks: Vec::new() };
        let mut builder = Builder { source, tree, open: vec![0], lists: 0 };
        let options = Options::ENABLE_TABLES;
        let start = builder.skip_front_matter();
        let mut latest_block = 0..0;
        for (event, range) in Parser::new_ext(&source.text[start..], options).into_offset_iter() {
            let range = start + range.start..start + range.end;
            if latest_block.contains(&range.start) {
                continue;
            }
            if let Some(block) = builder.take(&event, range.clone()) {
                latest_block = range.clone();
                builder.tree.blocks.push((block, range.clone()));
            }
            if builder.open.len() > MAX_DEPTH || builder.tree.nodes.len() > MAX_NODES {
                let problem = "the plan's lists are over the limit of their depth or their length";
                return Err(source.place_at(range.start).unreadable(problem));
            }
        }
        Ok(builder.tree)
    }

    /// The block that `offset` is in, if any.
    pub(super) fn block_at(&self, offset: usize) -> Option<&(Block, Range<usize>)> {
        let index = self.blocks.partition_point(|(_, range)| range.end <= offset);
        self.blocks.get(index).filter(|(_, range)| range.contains(&offset))
    }

    /// The nodes around the one at `index`, the nearest first and the document last.
    pub(super) fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        let parent = |&index: &usize| (index > 0).then(|| self.nodes[index].parent);
        std::iter::successors(parent(&index), parent)
    }
}

struct Builder<'s> {
    source: &'s Source<'s>,
    tree: Tree,
    /// The nodes that have not ended yet.
    open: Vec<usize>,
    /// How many lists have not.
    lists: usize,
}

impl Builder<'_> {
    /// Returns where the Markdown begins.
    fn skip_front_matter(&mut self) -> usize {
        let text = self.source.text;
        let is_fields = |front: &str| {
            front.starts_with(char::is_alphabetic) && front.contains(':') && !front.contains("- [")
        };
        let Some((_, body)) = crate::backlog::split(text).filter(|(front, _)| is_fields(front))
        else {
            return 0;
        };
        self.tree.blocks.push((Block::Aside, 0..text.len() - body.len()));
        text.len() - body.len()
    }

    /// Returns the block that `event` begins, if it does.
    fn take(&mut self, event: &Event<'_>, range: Range<usize>) -> Option<Block> {
        let line = range.start..self.source.line_end(range.start);
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => return Some(Block::Fenced),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => return Some(Block::Indented),
            Event::Start(Tag::HtmlBlock) => return Some(Block::Html),
            Event::Start(Tag::BlockQuote(_) | Tag::Table(_)) => return Some(Block::Aside),
            Event::Start(Tag::Heading { level, .. }) if self.lists == 0 => {
                let text = &self.source.text[line.clone()];
                let hashes = text.len() - text.trim_start_matches([' ', '#']).len();
                self.begin_heading(*level as usize, line.start + hashes..line.end);
            }
            Event::Start(Tag::Paragraph) if self.lists == 0 => {
                let text = &self.source.text[line.clone()];
                // `##Task 2` lacks the space that would make it a heading.
                let hashes = text.len() - text.trim_start_matches('#').len();
                let is_named =
                    |line: Line| line.word.is_some() || line.title_after_final().is_some();
                if (hashes > 0 || is_bold(text)) && is_named(Line::parse(&text[hashes..])) {
                    let level = if hashes > 0 { hashes } else { BOLD_HEADING };
                    self.begin_heading(level, line.start + hashes..line.end);
                }
            }
            Event::Start(Tag::List(_)) => self.lists += 1,
            Event::End(TagEnd::List(_)) => {
                self.lists -= 1;
                self.end_if(range.end, |shape| shape == Shape::Label);
            }
            Event::Start(Tag::Item) => self.begin_item(range),
            Event::End(TagEnd::Item) => self.end_if(range.end, |shape| shape == Shape::Item),
            _ => {}
        }
        None
    }

    fn begin_heading(&mut self, level: usize, head: Range<usize>) {
        let start = self.source.line_start(head.start);
        while matches!(self.innermost().shape, Shape::Heading(open) if open >= level) {
            self.end_if(start, |_| true);
        }
        self.begin(Shape::Heading(level), head);
    }

    fn begin_item(&mut self, range: Range<usize>) {
        let text = self.source.text;
        // With tabs, the range of an item may begin on the line before it.
        let bullet = range.end - text[range.clone()].trim_start().len();
        let line_start = self.source.line_start(bullet);
        if let Some(label) = self.label_above(line_start, bullet - line_start) {
            // With no blank line before it, Markdown takes a label for more text of the item above.
            let last = self.tree.nodes.len() - 1;
            for index in Vec::from_iter(self.tree.ancestors(last).chain([last])) {
                if !self.open.contains(&index) {
                    let range = &mut self.tree.nodes[index].range;
                    range.end = range.end.min(label.start);
                }
            }
            self.end_if(label.start, |shape| shape == Shape::Label);
            self.begin(Shape::Label, label);
        }
        let mut end = self.source.line_end(bullet);
        let start = end - split_bullet(&text[bullet..end]).1.len();
        while end < range.end && end - start < MAX_TITLE_BYTES && end < text.len() {
            let next = &text[end + 1..self.source.line_end(end + 1)];
            if !continues_title(&text[start..end], end - self.source.line_start(end), next.trim()) {
                break;
            }
            end += 1 + next.len();
        }
        self.begin(Shape::Item, start..end);
    }

    /// The line above an item, if it is bold or ends with a colon and is no node yet.
    fn label_above(&self, item_start: usize, indent: usize) -> Option<Range<usize>> {
        let end = self.source.text[..item_start].trim_end().len();
        let start = self.source.line_start(end);
        let line = &self.source.text[start..end];
        let is_taken = self.tree.nodes.last().is_some_and(|node| node.head.end > start);
        let is_label = is_bold(line) || line.trim_end_matches(['*', '_']).ends_with(':');
        let is_above = line.len() - line.trim_start().len() <= indent;
        let is_prose = self.tree.block_at(end.saturating_sub(1)).is_none();
        (is_label && is_above && is_prose && !is_taken).then_some(start..end)
    }

    fn begin(&mut self, shape: Shape, head: Range<usize>) {
        let parent = self.open.last().copied().unwrap_or(0);
        let range = self.source.line_start(head.start)..self.source.text.len();
        self.open.push(self.tree.nodes.len());
        self.tree.nodes.push(Node { shape, parent, range, head });
    }

    /// Ends the innermost open node at `end`, if it has the right shape.
    fn end_if(&mut self, end: usize, is_right: impl Fn(Shape) -> bool) {
        if is_right(self.innermost().shape) {
            self.innermost().range.end = end;
            self.open.pop();
        }
    }

    fn innermost(&mut self) -> &mut Node {
        &mut self.tree.nodes[self.open.last().copied().unwrap_or(0)]
    }
}

fn is_bold(line: &str) -> bool {
    let inner =
        line.trim().trim_end_matches(':').strip_prefix("**").and_then(|it| it.strip_suffix("**"));
    inner.is_some_and(|inner| !inner.contains("**"))
}

/// Whether the `next` line goes on with a title that ends at `column`: it closes the title's brackets,
/// or is more of the sentence and would not have fitted.
fn continues_title(title: &str, column: usize, next: &str) -> bool {
    let first_word = next.split(' ').next().unwrap_or_default();
    let is_prose = !next.is_empty()
        && split_bullet(next).0.is_empty()
        && !next.starts_with(['#', '>', '|', '*', '_', '<', '[', '~'])
        && !next.starts_with("```");
    let closes_brackets =
        title.matches('(').count() > title.matches(')').count() && next.contains(')');
    let is_field =
        first_word.strip_suffix(':').is_some_and(|it| it.chars().all(char::is_alphabetic))
            || next.starts_with("depends on");
    let is_wrapped = column + first_word.len() >= NARROWEST_WRAP
        && !next.starts_with(char::is_uppercase)
        && !is_field;
    is_prose && (closes_brackets || is_wrapped)
}
