//! Which kind of line a Markdown plan uses for its tasks.

use super::markup::{Heading, lines};
use super::mentions::speaks_of_order;
use super::references::References;
use super::settings::{has_dependency, starts_with_dependency};

/// How a document marks its tasks. If it does not, they are the outermost items of its lists.
#[derive(Clone, Copy, Default)]
pub(super) struct Style {
    has_boxes: bool,
    /// Whether headings such as `Task 2: API` are tasks.
    has_task_headings: bool,
    /// Whether headings such as `Phase 2` and `2. API` are, because one of them has dependencies.
    has_ordered_sections: bool,
}

impl Style {
    pub(super) fn of(text: &str) -> Self {
        let mut style = Self::default();
        let nothing_known = References::of(&[]);
        let (mut task_headings, mut sections, mut is_atop_section) = (0, 0, false);
        for line in lines(text, 1).filter(|line| line.code_block.is_none()) {
            if let Some(heading) = line.heading() {
                task_headings += usize::from(heading.is_of_task());
                is_atop_section = !heading.is_of_task() && heading.numbering().is_some();
                sections += usize::from(is_atop_section);
                style.has_ordered_sections |= is_atop_section
                    && speaks_of_order(heading.text)
                    && has_dependency(heading.text, &nothing_known);
                continue;
            }
            let listed = line.listed();
            style.has_boxes |= listed.is_some_and(|it| it.is_ticked.is_some());
            is_atop_section &=
                listed.is_none_or(|it| it.is_ticked.is_none() && it.number.is_none());
            style.has_ordered_sections |= is_atop_section
                && line.indent == 0
                && starts_with_dependency(listed.map_or(line.text, |it| it.text));
        }
        // One alone is the title of the document.
        style.has_task_headings = task_headings > 1;
        style.has_ordered_sections &= sections > 1;
        style
    }

    pub(super) fn marks_tasks(self) -> bool {
        self.has_boxes || self.has_task_headings || self.has_ordered_sections
    }

    pub(super) fn is_task(self, heading: &Heading<'_>) -> bool {
        self.has_task_headings && heading.is_of_task()
            || self.has_ordered_sections && heading.numbering().is_some()
    }
}
