//! The text of a plan's file.

use crate::Place;

/// A file's text, which knows the place of each of its parts.
pub(crate) struct Source<'a> {
    pub(crate) text: &'a str,
    pub(crate) file: Place,
    line_ends: Vec<usize>,
}

impl<'a> Source<'a> {
    pub(crate) fn new(file: &Place, text: &'a str) -> Self {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        Self { text, file: file.clone(), line_ends }
    }

    pub(crate) fn place_at(&self, offset: usize) -> Place {
        self.line(self.line_ends.partition_point(|end| *end < offset) + 1)
    }

    /// `part` must be a slice of the text.
    pub(crate) fn place_of(&self, part: &str) -> Place {
        self.place_at(part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr()))
    }

    pub(crate) fn line(&self, number: usize) -> Place {
        self.file.at_line(number)
    }

    /// The offset at which the line that holds `offset` begins.
    pub(crate) fn line_start(&self, offset: usize) -> usize {
        let lines_before = self.line_ends.partition_point(|end| *end < offset);
        lines_before.checked_sub(1).map_or(0, |line| self.line_ends[line] + 1)
    }

    /// The offset at which that line ends.
    pub(crate) fn line_end(&self, offset: usize) -> usize {
        let line = self.line_ends.partition_point(|end| *end < offset);
        self.line_ends.get(line).copied().unwrap_or(self.text.len())
    }
}
