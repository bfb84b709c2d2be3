//! A task together with the results of its dependencies.

use std::fmt;

use indexmap::IndexSet;
use serde::Serialize;
use state_file::{MAX_BULK_BYTES, printable};

use crate::folder::Folder;
use crate::notes::Notes;
use crate::{Card, Error, State, Task, TaskId, passages};

/// A group gives the results of its parts, unless it has more than this.
const MAX_PARTS: usize = 100;

/// What a worker needs to do a task. It displays as text that is fit for a prompt, and its JSON is
/// that of the card with an `inputs` array added.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Briefing {
    /// The task.
    #[serde(flatten)]
    pub card: Card,
    /// The heading or the larger task that it is under, in the plan that it was imported from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// The path or the name of that plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    /// What that plan says around it: its introduction and constraints, and the goal of its section.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context: Vec<String>,
    /// Its dependencies, in the order in which they were given.
    pub inputs: Vec<Input>,
    /// Why the last attempt at it went wrong, and what people have said for the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feedback: Option<String>,
}

/// A dependency, with what it produced.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Input {
    /// Its id.
    pub id: TaskId,
    /// Its title.
    pub title: String,
    /// Where it stands.
    pub state: State,
    /// What it was completed with, if anything.
    pub result: Option<String>,
}

pub(crate) fn read(folder: Folder<'_>, task: Task) -> Result<Briefing, Error> {
    let notes = Notes::read(folder, &task)?;
    let mut inputs = Vec::new();
    let mut bytes = 0;
    let mut ids: IndexSet<_> = notes.inputs().iter().chain(&task.dependencies).cloned().collect();
    let mut next = 0;
    while let Some(id) = &ids.get_index(next).cloned() {
        next += 1;
        // A completed dependency may be deleted, and its result goes with it.
        let Some(dependency) = folder.read(id)? else { continue };
        if !dependency.is_completed() && !task.dependencies.contains(id) {
            // Another program has ended this dependency.
            continue;
        }
        let theirs = Notes::read(folder, &dependency)?;
        if theirs.is_group() && dependency.is_completed() && theirs.inputs().len() <= MAX_PARTS {
            ids.extend(theirs.inputs().iter().cloned());
            continue;
        }
        let result = theirs.result(&dependency).map(str::to_owned);
        bytes += dependency.title.len() + result.as_ref().map_or(0, String::len);
        if bytes > MAX_BULK_BYTES {
            return Err(Error::TooLarge { what: "task's inputs", limit: MAX_BULK_BYTES });
        }
        let card = folder.card(dependency);
        inputs.push(Input { id: id.clone(), state: card.state(), title: card.task.title, result });
    }
    let past = folder.history(&task.id).read().map_err(|problem| folder.warn(problem));
    let feedback = past.ok().and_then(|past| past.feedback()).filter(|_| !task.is_completed());
    let mut card = folder.card(task);
    card.add_notes(&notes);
    let plan = notes.origin().map(|origin| origin.plan.clone());
    let names = notes.origin().into_iter().flat_map(|origin| &origin.context);
    let context = names.map(|name| passages::read(folder, name)).collect::<Result<_, _>>()?;
    Ok(Briefing {
        card,
        section: notes.section().map(str::to_owned),
        plan,
        context,
        inputs,
        feedback,
    })
}

/// Any part may have been written by an agent, so none may carry a client's tags to the model.
impl fmt::Display for Briefing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text)?;
        f.write_str(&agent_formats::escape_tags(&text))
    }
}

impl Briefing {
    /// Results are quoted line by line, so that no result can pass for a part of the task.
    fn write(&self, f: &mut impl fmt::Write) -> fmt::Result {
        let task = &self.card.task;
        write!(f, "# Task {}: {}", task.id, printable(&task.title))?;
        if let Some(section) = &self.section {
            write!(f, "\n\nPart of: {}", printable(section))?;
        }
        if let Some(description) = &task.description {
            write!(f, "\n\n{}", description.trim_end())?;
        }
        if let Some(plan) =
            self.plan.as_deref().filter(|it| *it != "stdin" || !self.context.is_empty())
        {
            let rule = "Others do its other tasks. Do only the one above.";
            write!(f, "\n\n## From the plan {}\n\n{rule}", printable(plan))?;
            self.context.iter().try_for_each(|passage| write!(f, "\n\n{passage}"))?;
        }
        if !self.inputs.is_empty() {
            f.write_str("\n\n## Results of the tasks that this one depends on")?;
        }
        for Input { id, title, state, result } in &self.inputs {
            write!(f, "\n\n### {id}: {}\n", printable(title))?;
            match (result, state) {
                (Some(result), _) => result.lines().try_for_each(|line| write!(f, "\n> {line}"))?,
                (None, State::Completed) => {
                    f.write_str("\nIt was completed, and gave no result.")?
                }
                (None, state) => write!(f, "\nIt is not completed yet: it is {state}.")?,
            }
        }
        if let Some(feedback) = &self.feedback {
            write!(f, "\n\n## Feedback\n\n{}", feedback.trim_end())?;
        }
        Ok(())
    }
}
