//! Which headings and list items of a document are its tasks.

use std::collections::HashMap;

use super::line::{Line, Word, mark_lone_ids, split_bullet};
use super::settings::{Setting, begins_dependency_list, split_title};
use super::topic::Topic;
use super::tree::{Node, Shape, Tree};
use crate::source::Source;
use crate::{Error, Place, State};

/// A document whose tasks have been picked. Each list has an entry for each node of the tree.
pub(super) struct Outline<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) tree: &'a Tree,
    pub(super) lines: Vec<Line>,
    /// The topic of the section that the node is in, or is.
    pub(super) topics: Vec<Topic>,
    pub(super) is_task: Vec<bool>,
    /// Whether there is a task below the node.
    pub(super) holds_tasks: Vec<bool>,
}

impl<'a> Outline<'a> {
    pub(super) fn of(source: &'a Source<'a>, tree: &'a Tree) -> Result<Self, Error> {
        let line_of = |node: &Node| {
            let mut line = Line::parse(&source.text[node.head.clone()]);
            let bullet =
                split_bullet(source.text[node.range.start..node.head.start].trim_start()).0;
            if node.shape == Shape::Item && bullet.len() > 1 && line.number.is_none() {
                line.number = Some(bullet.trim_end_matches(['.', ')']).to_owned());
            }
            line
        };
        let none = vec![false; tree.nodes.len()];
        let mut lines: Vec<_> = tree.nodes.iter().map(line_of).collect();
        mark_lone_ids(&mut lines);
        let mut outline = Self {
            source,
            tree,
            lines,
            topics: Vec::new(),
            is_task: none.clone(),
            holds_tasks: none,
        };
        outline.number_final_headings();
        outline.find_topics();
        outline.pick_named_headings();
        outline.pick_boxes();
        outline.pick_numbered_headings();
        outline.pick_plain_items()?;
        outline.tick_phases_that_met_their_criteria();
        outline.pick_phases_that_are_named();
        Ok(outline)
    }

    pub(super) fn nodes(&self) -> std::ops::Range<usize> {
        1..self.tree.nodes.len()
    }

    pub(super) fn parent(&self, node: usize) -> usize {
        self.tree.nodes[node].parent
    }

    pub(super) fn place(&self, node: usize) -> Place {
        self.source.place_at(self.tree.nodes[node].head.start)
    }

    pub(super) fn is_item(&self, node: usize) -> bool {
        self.tree.nodes[node].shape == Shape::Item
    }

    pub(super) fn is_box(&self, node: usize) -> bool {
        self.is_item(node) && self.lines[node].sign.is_some()
    }

    /// The nearest task that the node is in.
    pub(super) fn task_around(&self, node: usize) -> Option<usize> {
        self.tree.ancestors(node).find(|&it| self.is_task[it])
    }

    /// The nodes below this one, at any depth.
    pub(super) fn inside(&self, node: usize) -> impl Iterator<Item = usize> {
        (node + 1..self.tree.nodes.len()).take_while(move |&it| self.parent(it) >= node)
    }

    /// Whether it is the one heading that all the document is under.
    pub(super) fn is_title(&self, node: usize) -> bool {
        let Node { shape, range, .. } = &self.tree.nodes[node];
        node == 1 && *shape == Shape::Heading(1) && range.end == self.source.text.len()
    }

    pub(super) fn is_heading(&self, node: usize) -> bool {
        matches!(self.tree.nodes[node].shape, Shape::Heading(_))
    }

    fn pick(&mut self, node: usize) {
        self.is_task[node] = true;
        for ancestor in self.tree.ancestors(node) {
            self.holds_tasks[ancestor] = true;
        }
    }

    /// `Final Task: Ship it` is one more of the tasks above it, or of the numbered headings beside it.
    fn number_final_headings(&mut self) {
        let mut word_of_tasks = None;
        let mut word_in_section = HashMap::new();
        for node in self.nodes() {
            let line = &self.lines[node];
            let is_in_task = |it: usize| it > 0 && self.lines[it].is_named_as_task();
            if !self.is_heading(node) || self.tree.ancestors(node).any(is_in_task) {
                continue;
            }
            if line.is_named_as_task() {
                word_of_tasks = Some(Some(Word::Task));
            } else if line.is_numbered() && line.word != Some(Word::Phase) {
                word_in_section.insert(self.parent(node), line.word);
            }
            let word = word_of_tasks.or(word_in_section.get(&self.parent(node)).copied());
            if let (Some(word), Some(title)) = (word, line.title_after_final()) {
                let title = title.to_owned();
                let number = Some("final".to_owned());
                self.lines[node] = Line { word, number, title, is_final: true, ..line.clone() };
            }
        }
    }

    /// A section has the topic of the one around it, unless it says more.
    fn find_topics(&mut self) {
        let is_task_heading =
            |node: usize| self.is_heading(node) && self.lines[node].is_named_as_task();
        // Authors often put `### Task 1` straight below `## Non-goals`, meaning to end that section.
        let first_task = self.nodes().find(|&node| is_task_heading(node));
        let around_first_task: Vec<_> =
            first_task.into_iter().flat_map(|it| self.tree.ancestors(it)).collect();

        let mut topics = vec![Topic::Unknown];
        for node in self.nodes() {
            let line = &self.lines[node];
            let outer = topics[self.parent(node)];
            let has_children =
                self.tree.nodes.get(node + 1).is_some_and(|next| next.parent == node);
            let is_section =
                !self.is_item(node) || (has_children && !self.is_box(node) && !line.is_numbered());
            let own = match self.is_heading(node) {
                _ if !is_section || self.is_title(node) => Topic::Unknown,
                false
                    if self.tree.ancestors(node).any(|it| self.is_box(it))
                        && begins_dependency_list(&line.title) =>
                {
                    Topic::Notes
                }
                // `**Note: test first**` is a remark on the list below it, and not its topic.
                false
                    if line.title.trim_end_matches(':').contains(':')
                        && Topic::of(line) == Topic::Notes =>
                {
                    Topic::Unknown
                }
                _ => Topic::of(line),
            };
            topics.push(match (outer, own) {
                (Topic::Settled(State::Done), _) if is_task_heading(node) => outer,
                _ if is_task_heading(node) && around_first_task.contains(&self.parent(node)) => {
                    Topic::Work
                }
                (Topic::Settled(_) | Topic::Notes, _) if is_task_heading(node) => outer,
                _ if is_task_heading(node) => Topic::Work,
                (Topic::Settled(_), Topic::Notes) => own,
                (Topic::Settled(_), _) | (_, Topic::Unknown) => outer,
                (Topic::Notes, Topic::Work) if self.is_heading(node) => own,
                (Topic::Notes, _) => outer,
                _ => own,
            });
        }
        self.topics = topics;
    }

    /// `Task 2` and `T2` are tasks. So is `Step 2`, unless it is in a task or has tasks in it.
    fn pick_named_headings(&mut self) {
        let headings: Vec<_> = self
            .nodes()
            .filter(|&it| self.is_heading(it) && self.topics[it] != Topic::Notes)
            .collect();
        let mut has_named_task = vec![false; self.tree.nodes.len()];
        for node in self.nodes().filter(|&it| self.lines[it].is_named_as_task()) {
            self.tree.ancestors(node).for_each(|it| has_named_task[it] = true);
        }
        for node in headings {
            let line = &self.lines[node];
            let is_step = line.word == Some(Word::Step)
                && self.task_around(node).is_none()
                && !has_named_task[node];
            let is_aside = has_named_task[0] && self.topics[node] == Topic::Background;
            if line.is_named_as_task() || (is_step && !is_aside) {
                self.pick(node);
            }
        }
    }

    /// `- [x] Task 1`, in a plan that has that heading too, only says how far it is.
    fn repeated_heading(&self, node: usize, headings: &HashMap<String, usize>) -> Option<usize> {
        let line = &self.lines[node];
        let name = line.number.as_ref().or(line.id.as_ref()).filter(|_| line.is_named_as_task())?;
        headings.get(name).copied().filter(|_| self.task_around(node).is_none())
    }

    /// A box is a task, unless it is a step or a criterion of another, or is among the notes.
    fn pick_boxes(&mut self) {
        let mut has_box = vec![false; self.tree.nodes.len()];
        for node in self.nodes().filter(|&it| self.is_box(it)) {
            has_box[self.parent(node)] = true;
        }
        let name = |node: usize| {
            Some((self.lines[node].number.clone().or(self.lines[node].id.clone())?, node))
        };
        let headings = self.nodes().filter(|&node| self.is_task[node]).filter_map(name).collect();
        for node in self.nodes() {
            if let Some(heading) =
                self.repeated_heading(node, &headings).filter(|_| self.is_box(node))
            {
                let state = self.lines[node].settled_state();
                self.lines[heading].mark = self.lines[heading].mark.or(state);
                continue;
            }
            let line = &self.lines[node];
            let around = self.task_around(node);
            // In a list with boxes, `- T5 Build it` and `- ✅ Build it` only lack theirs.
            let lacks_box = has_box[self.parent(node)]
                && around.is_none()
                && (line.is_named_as_task() || line.mark.is_some());
            let is_step =
                around.is_some_and(|task| self.is_heading(task) || line.word == Some(Word::Step));
            // `3.1` under `## 3. Examples` is the work of writing them.
            let is_note = self.topics[node] == Topic::Notes
                && !line.is_numbered_within(&self.lines[self.parent(node)]);
            let is_in_step =
                self.tree.ancestors(node).any(|it| self.is_box(it) && !self.is_task[it]);
            if self.is_item(node)
                && (self.is_box(node) || lacks_box)
                && !is_step
                && !is_note
                && !is_in_step
            {
                self.pick(node);
            }
        }
    }

    /// Plan mode writes its steps as `### 2. Add tax`. Such a heading is a task if it has none in it,
    /// and the plan has no other way to say what its tasks are.
    fn pick_numbered_headings(&mut self) {
        let has_name =
            |node: usize| self.lines[node].id.is_some() || self.lines[node].is_numbered_part();
        if self.nodes().any(|node| self.is_task[node] && (self.is_heading(node) || has_name(node)))
        {
            return;
        }
        let first_box = self.nodes().find(|&node| self.is_task[node]).unwrap_or(usize::MAX);
        let is_numbered = |node: usize| self.is_heading(node) && self.lines[node].is_numbered();
        let mut has_sections_with_tasks = vec![false; self.tree.nodes.len()];
        let mut has_list = has_sections_with_tasks.clone();
        for node in self.nodes() {
            has_sections_with_tasks[self.parent(node)] |=
                is_numbered(node) && self.holds_tasks[node];
            has_list[self.parent(node)] |= self.is_item(node);
        }
        let candidates: Vec<_> = self.nodes().filter(|&node| is_numbered(node)).collect();
        // From the end, so that the innermost are picked.
        for node in candidates.into_iter().rev() {
            let is_phase = self.lines[node].word == Some(Word::Phase);
            let is_among_boxes = has_sections_with_tasks[self.parent(node)];
            let is_wanted =
                if is_among_boxes { is_phase && has_list[node] } else { node < first_box };
            if !is_wanted
                || self.holds_tasks[node]
                || matches!(self.topics[node], Topic::Notes | Topic::Background)
            {
                continue;
            }
            if is_phase && has_list[node] {
                let items: Vec<_> = self
                    .inside(node)
                    .filter(|&it| self.parent(it) == node && self.is_item(it))
                    .collect();
                items.into_iter().for_each(|item| self.pick(item));
            } else {
                self.pick(node);
            }
        }
    }

    /// A phase is done if it ends with criteria, and all its boxes are ticked.
    fn tick_phases_that_met_their_criteria(&mut self) {
        for phase in self.nodes() {
            if self.lines[phase].word != Some(Word::Phase) || !self.holds_tasks[phase] {
                continue;
            }
            let is_criterion = |node: usize| {
                let mut sections = self.tree.ancestors(node).take_while(|&it| it != phase);
                self.topics[node] == Topic::Notes
                    && self.task_around(node).is_none()
                    && sections.any(|it| self.lines[it].title.to_lowercase().contains("criteria"))
            };
            let last = self.inside(phase).filter(|&it| self.is_box(it) || self.is_task[it]).last();
            let is_ticked = |node: usize| self.lines[node].is_done();
            if last.is_some_and(|node| !self.is_task[node] && is_criterion(node))
                && self.inside(phase).filter(|&it| self.is_box(it)).all(is_ticked)
            {
                self.lines[phase].mark.get_or_insert(State::Done);
            }
        }
    }

    /// If a heading says `(after Phase 2)`, each phase is a group, so that there is a task to wait for.
    fn pick_phases_that_are_named(&mut self) {
        let is_phase =
            |node: &usize| self.lines[*node].word == Some(Word::Phase) && self.holds_tasks[*node];
        let phases: Vec<_> = self.nodes().filter(is_phase).collect();
        let names_a_phase = |setting: &Setting| matches!(setting, Setting::Link(_, names, _) if Line::parse(names).word == Some(Word::Phase));
        if phases
            .iter()
            .any(|&node| split_title(&self.lines[node].title).1.iter().any(names_a_phase))
        {
            phases.into_iter().for_each(|node| self.pick(node));
        }
    }

    /// The outermost items of a list without boxes are tasks if the plan has no others, and
    /// if their heading calls them that or there is no other list.
    fn pick_plain_items(&mut self) -> Result<(), Error> {
        let is_real_task = |node: usize| {
            self.is_task[node] && matches!(self.topics[node], Topic::Work | Topic::Unknown)
        };
        if self.nodes().any(is_real_task) {
            return Ok(());
        }
        let is_outermost = |node: &usize| {
            self.is_item(*node)
                && !self.tree.ancestors(*node).any(|it| self.is_item(it) || self.is_task[it])
        };
        let items: Vec<_> = self.nodes().filter(is_outermost).collect();
        let under = |topic: Topic| {
            Vec::from_iter(items.iter().copied().filter(|&it| self.topics[it] == topic))
        };
        let mut work = under(Topic::Work);
        if work.is_empty() && !self.holds_tasks[0] {
            work = under(Topic::Unknown);
            if let Some(&other) = work.iter().find(|&&it| self.parent(it) != self.parent(work[0])) {
                let problem = "it is unclear which of the lists are tasks: give each task a box, as in \"- [ ] Build it\"";
                return Err(self.place(other).unreadable(problem));
            }
        }
        if !work.is_empty() {
            work.extend(under(Topic::Settled(State::Done)));
            work.into_iter().for_each(|item| self.pick(item));
        }
        Ok(())
    }
}
