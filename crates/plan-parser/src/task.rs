//! One task of a plan.

use crate::Place;

/// One task of a plan. Tasks name each other by their positions in its list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Task {
    /// Where it is written.
    pub place: Place,
    /// The id that its author gave it, which no other task of the plan has.
    pub id: Option<String>,
    /// What is to be done, in one line.
    pub title: String,
    /// The rest of what its author wrote about it.
    pub text: String,
    /// How urgent it is.
    pub priority: Priority,
    /// Whether it is still to be done.
    pub state: State,
    /// The heading above it, or the title of the task that it is a part of.
    pub section: Option<String>,
    /// The positions of the passages that whoever does it should read, the most general first.
    pub context: Vec<usize>,
    /// Whether it only stands for the tasks that it waits for, and so is done when they are.
    pub is_group: bool,
    /// The tasks that it waits for.
    pub after: Vec<usize>,
    /// What it waits for that is not in the plan, with the place that says so.
    pub after_outside: Vec<(String, Place)>,
    pub(crate) layout: Layout,
}

/// Whether a task is still to be done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    /// It is to be done, or has been begun.
    #[default]
    Open,
    /// It has been done.
    Done,
    /// It is not to be done now. A task that is said to need it cannot start.
    Deferred,
    /// It will never be done. A task that is said to need it goes on without it.
    Cancelled,
}

/// How urgent a task is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Priority {
    /// Before the others.
    High,
    /// The default.
    #[default]
    Normal,
    /// After the others.
    Low,
}

/// How a task is written, from which its place in the order follows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Layout {
    /// The task that it is a part of.
    pub(crate) parent: Option<usize>,
    /// What others may call it besides its id and its title, as in "after step 2".
    pub(crate) number: Option<String>,
    /// The same for all the tasks of one section.
    pub(crate) section: usize,
    /// Whether it is numbered and has no `[P]`, so that it runs beside none of its neighbours.
    pub(crate) is_sequential: bool,
    /// Whether it is called the final task.
    pub(crate) is_final: bool,
    /// In the written order, a task waits for all those of lower stages.
    pub(crate) stage: usize,
    /// The numbered part before it, where the stage is that of the whole.
    pub(crate) follows: Option<usize>,
    /// The earlier tasks whose ids are in its text.
    pub(crate) mentions: Vec<usize>,
    /// Whether it says what it waits for, if only that it is nothing.
    pub(crate) states_dependencies: bool,
}

impl Task {
    /// Whether it is deferred or cancelled.
    pub fn is_left_out(&self) -> bool {
        matches!(self.state, State::Deferred | State::Cancelled)
    }

    pub(crate) fn is_open(&self) -> bool {
        self.state == State::Open
    }

    /// What a message calls it.
    pub(crate) fn name(&self) -> String {
        self.id.clone().unwrap_or_else(|| format!("\"{}\"", abridge(&self.title)))
    }
}

/// The tasks that the one at `position` is a part of, the nearest first.
pub(crate) fn ancestors(tasks: &[Task], position: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(tasks[position].layout.parent, |&parent| tasks[parent].layout.parent)
}

/// Cuts a text that is repeated for many tasks, or quoted in a message, to a line's length.
pub(crate) fn abridge(text: &str) -> &str {
    &text[..text.floor_char_boundary(200)]
}
