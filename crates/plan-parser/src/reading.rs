//! What the reader of each format fills in, and the steps that all formats share after that.

use std::collections::HashSet;

use crate::references::{self, Certainty, Names, Relation, Statement};
use crate::task::{abridge, ancestors};
use crate::{Error, Place, Plan, Rule, State, Task};

const MAX_TASKS: usize = 20_000;
/// How deeply parts, lists and headings may nest.
pub(crate) const MAX_DEPTH: usize = 32;

/// A plan while it is being read.
#[derive(Default)]
pub(crate) struct Reading {
    pub(crate) title: Option<String>,
    pub(crate) tasks: Vec<Task>,
    pub(crate) passages: Vec<String>,
    pub(crate) warnings: Vec<(Place, String)>,
    /// What the tasks say of each other, in their author's words.
    statements: Vec<Statement>,
    /// Pairs of a task and the id of the task that it is a part of.
    pub(crate) parents: Vec<(usize, String)>,
    /// The rule of its order. If the format sets none, that depends on what the tasks state.
    pub(crate) rule: Option<Rule>,
}

impl Reading {
    /// Adds a task, and returns its position.
    pub(crate) fn add_task(&mut self, task: Task) -> Result<usize, Error> {
        if self.tasks.len() == MAX_TASKS {
            return Err(task
                .place
                .unreadable(format!("a plan may have at most {MAX_TASKS} tasks")));
        }
        if task.title.trim().is_empty() {
            return Err(task.place.unreadable("this task has no title"));
        }
        self.tasks.push(task);
        Ok(self.tasks.len() - 1)
    }

    /// Records that the task at position `task` waits for, or blocks, those that `names` names.
    pub(crate) fn add_statement(
        &mut self,
        task: usize,
        relation: Relation,
        names: String,
        certainty: Certainty,
        place: &Place,
    ) -> Result<(), Error> {
        references::limit_dependencies(self.statements.len() + 1, place)?;
        self.statements.push(Statement { task, relation, names, certainty, place: place.clone() });
        Ok(())
    }

    /// Adds a passage unless it is blank, and returns its position.
    pub(crate) fn add_passage(&mut self, text: &str) -> Option<usize> {
        let text = text.trim_matches('\n').trim_end();
        (!text.is_empty()).then(|| {
            self.passages.push(text.to_owned());
            self.passages.len() - 1
        })
    }

    pub(crate) fn finish(mut self, file: &Place) -> Result<Plan, Error> {
        if self.tasks.is_empty() {
            let wanted = "lines such as \"- [ ] Build it\", or JSON with nothing before it";
            return Err(file.unreadable(format!("it holds no task: give {wanted}")));
        }
        self.refuse_repeated_ids()?;
        let names = Names::of(&self.tasks);
        self.find_parents(&names)?;
        self.join_parts_to_wholes();
        let rule = references::link(&mut self.tasks, &names, self.statements, self.rule)?;
        let Self { title, tasks, passages, warnings, .. } = self;
        Ok(Plan { title, tasks, passages, warnings, rule })
    }

    fn refuse_repeated_ids(&self) -> Result<(), Error> {
        let mut ids = HashSet::new();
        for task in &self.tasks {
            if let Some(id) = task.id.as_ref().filter(|id| !ids.insert(*id)) {
                let first = self.tasks.iter().find(|other| other.id == task.id).unwrap_or(task);
                return Err(task
                    .place
                    .unsound(format!("the id {id} is used at {} too", first.place)));
            }
        }
        Ok(())
    }

    /// A tracker's export may hold a part without its whole, which then stands alone.
    fn find_parents(&mut self, names: &Names) -> Result<(), Error> {
        for (part, id) in &self.parents {
            self.tasks[*part].layout.parent = names.by_id(id);
        }
        match (0..self.tasks.len()).find(|&at| ancestors(&self.tasks, at).nth(MAX_DEPTH).is_some())
        {
            Some(at) => {
                Err(self.tasks[at].place.unsound("it is a part of itself, or nests too deeply"))
            }
            None => Ok(()),
        }
    }

    /// A part is left out with its whole, and is given the whole's text. A whole is a group unless
    /// all its parts are left out.
    fn join_parts_to_wholes(&mut self) {
        let mut passage_of_whole = vec![None; self.tasks.len()];
        for at in 0..self.tasks.len() {
            let wholes: Vec<_> = ancestors(&self.tasks, at).collect();
            let Some(&parent) = wholes.first() else { continue };
            for &whole in wholes.iter().rev() {
                if self.tasks[whole].is_left_out() && self.tasks[at].is_open() {
                    self.tasks[at].state = self.tasks[whole].state;
                }
                if passage_of_whole[whole].is_none() {
                    let Task { title, text, .. } = &self.tasks[whole];
                    passage_of_whole[whole] = self.add_passage(&format!("### {title}\n\n{text}"));
                }
                // The section names the nearest whole already.
                if whole != parent || !self.tasks[whole].text.is_empty() {
                    self.tasks[at].context.extend(passage_of_whole[whole]);
                }
            }
            self.tasks[at].section = Some(abridge(&self.tasks[parent].title).to_owned());
            self.tasks[parent].is_group |=
                matches!(self.tasks[at].state, State::Open | State::Done);
        }
    }
}
