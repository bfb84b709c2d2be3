//! Deciding what becomes of each task of a plan, and of those that it no longer has.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use plan_parser::{Graph, Place, State, Task as Planned};
use team_store::Timestamp;

use super::Imported;
use super::journal::Journal;
use super::matching::{Stored, StoredTask};
use crate::folder::Folder;
use crate::notes::Origin;
use crate::writes::Writes;
use crate::{Error, Priority, Refusal, Task, TaskId, cycle, passages};

/// An import while it is being worked out.
pub(super) struct Draft<'a> {
    folder: Folder<'a>,
    name: &'a str,
    graph: &'a Graph,
    ids: &'a [TaskId],
    stored: &'a Stored,
    /// The ids on the board, by their small letters.
    folded_ids: HashMap<String, &'a TaskId>,
    /// Those of the plan's tasks that are not left out, and are not on the board.
    new_ids: HashSet<&'a TaskId>,
    /// The name of each of the graph's passages.
    passage_names: Vec<String>,
    now: Timestamp,
    /// Tasks are taken oldest first, so each new one is dated a millisecond after the one before it.
    created_at: Timestamp,
    journal: Journal,
    imported: Imported,
    warnings: Vec<(Place, String)>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(
        folder: Folder<'a>,
        name: &'a str,
        graph: &'a Graph,
        ids: &'a [TaskId],
        stored: &'a Stored,
        now: Timestamp,
    ) -> Self {
        let earliest = now.plus_millis(-(graph.tasks.len() as i64));
        let latest_stored = stored
            .values()
            .map(|it| it.task.created_at)
            .filter(|time| *time <= now.plus_millis(60_000))
            .max();
        let imported = Imported {
            added: Vec::new(),
            existing: Vec::new(),
            updated: Vec::new(),
            completed: Vec::new(),
            dropped: Vec::new(),
            order: graph.rule,
            width: graph.width,
        };
        Self {
            folder,
            name,
            graph,
            ids,
            stored,
            folded_ids: stored.keys().map(|id| (id.as_str().to_lowercase(), id)).collect(),
            new_ids: ids
                .iter()
                .zip(&graph.tasks)
                .filter(|(id, task)| !task.is_left_out() && !stored.contains_key(*id))
                .map(|(id, _)| id)
                .collect(),
            passage_names: graph.passages.iter().map(|text| passages::name(text)).collect(),
            now,
            created_at: latest_stored.map_or(earliest, |time| time.max(earliest)),
            journal: Journal::default(),
            imported,
            warnings: Vec::new(),
        }
    }

    /// Takes in the plan's task at `position`, which is `found` on the board.
    pub(super) fn add_planned(
        &mut self,
        position: usize,
        found: Option<&StoredTask>,
    ) -> Result<(), Error> {
        let planned = &self.graph.tasks[position];
        let id = &self.ids[position];
        if planned.is_left_out() {
            let state = if planned.state == State::Deferred { "deferred" } else { "cancelled" };
            match found {
                None => self.warn(planned, format!("{id} is left out, as it is {state}")),
                Some(stored) if stored.is_editable() => self.journal.dropped.push(id.clone()),
                Some(_) => self.warn(planned, format!("{id} is {state}, but has been begun")),
            }
            return Ok(());
        }
        let Some(stored) = found else {
            self.created_at = self.created_at.plus_millis(1);
            let task =
                self.as_planned(Task::new(id.clone(), self.created_at), planned, self.created_at)?;
            self.journal.tasks.push(task);
            return self.place_in_plan(position, None);
        };

        self.imported.existing.push(id.clone());
        let has_new_parts =
            planned.is_group && planned.state == State::Open && stored.task.is_completed();
        if stored.is_editable() || has_new_parts {
            let mut task = self.as_planned(stored.task.clone(), planned, self.now)?;
            let links_before = self.journal.edges.len() + self.journal.cut_edges.len();
            self.place_in_plan(position, found)?;
            let has_new_order =
                self.journal.edges.len() + self.journal.cut_edges.len() > links_before;
            let has_new_context = stored
                .notes
                .origin()
                .zip(self.journal.origins.get(id))
                .is_some_and(|(old, new)| old.context != new.context);
            if task.is_completed() {
                self.imported.completed.push(id.clone());
            } else if task != stored.task || has_new_order || has_new_context {
                self.imported.updated.push(id.clone());
            }
            if task != stored.task {
                task.updated_at = Some(self.now);
                self.journal.edits.push((stored.task.clone(), task));
            }
        } else {
            if planned.state == State::Done && !stored.task.is_completed() {
                self.warn(
                    planned,
                    format!("{id} is ticked, but is being worked on, so it is left as it is"),
                );
            }
            let origin = stored.notes.origin().cloned().unwrap_or_default();
            self.set_origin(
                stored,
                Origin { plan: self.name.to_owned(), key: planned.id.clone(), ..origin },
            );
        }
        Ok(())
    }

    /// Drops a task that the plan no longer has. One that has been begun stays, and if the plan was
    /// rewritten it no longer counts as a task of that plan.
    pub(super) fn drop_unplanned(&mut self, stored: &StoredTask, is_rewritten: bool) {
        if stored.is_editable() {
            self.journal.dropped.push(stored.task.id.clone());
        } else if let Some(origin) = stored.notes.origin().filter(|_| is_rewritten) {
            self.set_origin(
                stored,
                Origin { plan: format!("{}, as it once was", origin.plan), ..origin.clone() },
            );
        }
    }

    /// Returns the journal, the outcome but for the added tasks, and the steps that remove the
    /// passages that no task has any more.
    pub(super) fn finish(
        mut self,
        warnings: &mut Vec<(Place, String)>,
    ) -> Result<(Journal, Imported, Writes), Error> {
        self.release_dropped()?;
        self.refuse_cycle()?;
        let origins = &self.journal.origins;
        let dropped: HashSet<_> = self.journal.dropped.iter().collect();
        let unchanged = self
            .stored
            .iter()
            .filter(|(id, _)| !origins.contains_key(*id) && !dropped.contains(id));
        let origins = unchanged.filter_map(|(_, it)| it.notes.origin()).chain(origins.values());
        let needed: HashSet<_> =
            origins.flat_map(|origin| &origin.context).map(String::as_str).collect();
        let present = passages::names(self.folder)?;
        let new = self.graph.passages.iter().zip(&self.passage_names);
        let new =
            new.filter(|(_, name)| needed.contains(name.as_str()) && !present.contains(*name));
        let new: IndexSet<_> = new.map(|(text, _)| text.clone()).collect();
        let sweep = passages::discard(
            self.folder,
            present.iter().filter(|name| !needed.contains(name.as_str())),
        );

        self.journal.passages = new.into_iter().collect();
        self.imported.dropped.clone_from(&self.journal.dropped);
        warnings.append(&mut self.warnings);
        Ok((self.journal, self.imported, sweep))
    }

    fn as_planned(
        &self,
        mut task: Task,
        planned: &Planned,
        time: Timestamp,
    ) -> Result<Task, Error> {
        task.title.clone_from(&planned.title);
        task.description = Some(planned.text.clone()).filter(|text| !text.is_empty());
        task.priority = match planned.priority {
            plan_parser::Priority::High => Priority::High,
            plan_parser::Priority::Normal => Priority::Normal,
            plan_parser::Priority::Low => Priority::Low,
        };
        if planned.state == State::Done {
            task.mark_completed(time);
        } else if task.is_completed() {
            task.mark_pending(time);
        }
        task.encode().map_err(|cause| Error::unreadable_plan(&planned.place, cause))?;
        Ok(task)
    }

    /// Gives a task its section, its context and its dependencies. Those that were added by hand stay.
    fn place_in_plan(&mut self, position: usize, found: Option<&StoredTask>) -> Result<(), Error> {
        let planned = &self.graph.tasks[position];
        let id = &self.ids[position];
        let after = self.dependencies_of(planned)?;
        let mut present = HashSet::new();
        if let Some(StoredTask { task, notes }) = found {
            // A deferred task that is taken up must learn who waits for it.
            present.extend(task.dependencies.iter().filter(|other| !self.new_ids.contains(other)));
            // A completed dependency has left that list, and goes on giving its result.
            let is_met =
                |other: &TaskId| self.stored.get(other).is_some_and(|it| it.task.is_completed());
            present.extend(
                notes
                    .inputs()
                    .iter()
                    .filter(|other| is_met(other) && !self.stored[*other].notes.is_group()),
            );
            let former = notes.origin().into_iter().flat_map(|origin| &origin.after);
            let unwanted = former.filter(|other| !after.contains(*other) && !is_met(other));
            self.journal.cut_edges.extend(unwanted.map(|other| (id.clone(), other.clone())));
            let is_done = |other: &&usize| self.graph.tasks[**other].state == State::Done;
            let inputs: HashSet<_> = notes.inputs().iter().collect();
            present.extend(
                planned
                    .after
                    .iter()
                    .filter(is_done)
                    .map(|&other| &self.ids[other])
                    .filter(|it| inputs.contains(it)),
            );
        }
        let lacking = after.iter().filter(|other| !present.contains(other));
        self.journal.edges.extend(lacking.map(|other| (id.clone(), other.clone())));

        if found.and_then(|it| it.notes.section()) != planned.section.as_deref() {
            self.journal.sections.insert(id.clone(), planned.section.clone());
        }
        let origin = Origin {
            plan: self.name.to_owned(),
            key: planned.id.clone(),
            context: planned.context.iter().map(|&at| self.passage_names[at].clone()).collect(),
            after: after.into_iter().collect(),
            is_group: planned.is_group,
        };
        if found.and_then(|it| it.notes.origin()) != Some(&origin) {
            self.journal.origins.insert(id.clone(), origin);
        }
        Ok(())
    }

    fn dependencies_of(&mut self, planned: &Planned) -> Result<IndexSet<TaskId>, Error> {
        let mut after = IndexSet::new();
        for &other in &planned.after {
            let id = &self.ids[other];
            if self.graph.tasks[other].state == State::Deferred {
                self.warn(planned, format!("this cannot start for as long as {id} is deferred"));
            }
            after.insert(id.clone());
        }
        for (name, place) in planned.after_outside.iter().filter(|_| planned.state == State::Open) {
            let exact = name.parse().ok().filter(|id: &TaskId| self.stored.contains_key(id));
            let id = exact.or_else(|| self.folded_ids.get(&name.to_lowercase()).copied().cloned());
            let Some(id) = id else {
                let problem = format!("there is no task \"{name}\", in the plan or on the board");
                return Err(Error::unsound_plan(place, problem));
            };
            after.insert(id);
        }
        Ok(after)
    }

    fn set_origin(&mut self, stored: &StoredTask, origin: Origin) {
        if stored.notes.origin() != Some(&origin) {
            self.journal.origins.insert(stored.task.id.clone(), origin);
        }
    }

    /// Takes the dropped tasks out of the lists of others. Only the plan's own order may go on
    /// waiting for one.
    fn release_dropped(&mut self) -> Result<(), Error> {
        let dropped: HashSet<_> = self.journal.dropped.iter().collect();
        let mut cut = Vec::new();
        for (id, StoredTask { task, notes }) in
            self.stored.iter().filter(|(_, it)| it.is_editable())
        {
            if dropped.contains(id) {
                cut.extend(task.dependencies.iter().map(|other| (id.clone(), other.clone())));
                continue;
            }
            let from_plan =
                notes.origin().filter(|it| it.plan == self.name).map_or(&[][..], |it| &it.after);
            if let Some(needed) =
                task.dependencies.iter().find(|it| dropped.contains(it) && !from_plan.contains(it))
            {
                let problem = format!(
                    "the plan drops {needed}, but {id} waits for it: run `sidewire task update {id} --not-after {needed}`"
                );
                return Err(Error::unsound_plan(self.name, problem));
            }
        }
        self.journal.cut_edges.append(&mut cut);
        Ok(())
    }

    /// The plan has no cycle, but may close one with dependencies that were added by hand.
    fn refuse_cycle(&self) -> Result<(), Error> {
        let cut: HashSet<_> = self.journal.cut_edges.iter().map(|(a, b)| (a, b)).collect();
        let mut added = HashMap::<_, Vec<_>>::new();
        self.journal.edges.iter().for_each(|(a, b)| added.entry(a).or_default().push(b));
        let dependencies_of = |id: &TaskId| {
            let stored = self.stored.get(id).into_iter().flat_map(|it| &it.task.dependencies);
            let kept = stored.filter(|other| !cut.contains(&(id, other)));
            kept.chain(added.get(id).into_iter().flatten().copied()).cloned().collect()
        };
        let Some(path) =
            cycle::find(self.journal.edges.iter().map(|(id, _)| id.clone()), dependencies_of)
        else {
            return Ok(());
        };
        Err(Error::unsound_plan(self.name, Refusal::Cycle(path)))
    }

    fn warn(&mut self, planned: &Planned, warning: String) {
        self.warnings.push((planned.place.clone(), warning));
    }
}
