use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::Line;

const FIRST_BLOCK: u64 = 4 << 10;
/// To a short-lived process, the page faults of a larger block cost more than the reads it saves.
const LARGEST_BLOCK: u64 = 16 << 10;

/// Reads a file's lines last to first, at a cost that does not depend on what lies before them.
///
/// A last line without a newline is a line.
#[derive(Debug)]
pub struct LinesFromEnd<'f> {
    file: &'f File,
    limit: usize,
    /// The part of the file whose lines have not been returned.
    unread: Range<u64>,
    block: Vec<u8>,
    block_start: u64,
    /// A line that does not lie within one block.
    long_line: Vec<u8>,
}

impl<'f> LinesFromEnd<'f> {
    /// Reads the bytes of `file` in `range`, keeping at most `limit` bytes of a line. If the range
    /// starts within a line, the last line returned is the end of that one.
    pub fn new(file: &'f File, range: Range<u64>, limit: usize) -> Self {
        Self {
            file,
            limit,
            block_start: range.end,
            unread: range,
            block: Vec::new(),
            long_line: Vec::new(),
        }
    }

    /// The line before the one returned last.
    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        if self.unread.is_empty() {
            return Ok(None);
        }
        let mut end = self.unread.end;
        if self.before(end)?.ends_with(b"\n") {
            end -= 1;
        }
        let offset = self.line_start(end)?;
        self.unread.end = offset;

        let length = usize::try_from(end - offset).unwrap_or(usize::MAX);
        if length > self.limit {
            return Ok(Some(Line { offset, bytes: None }));
        }
        let within = (offset - self.block_start) as usize;
        let bytes = match self.block.get(within..within + length) {
            Some(bytes) => bytes,
            None => {
                self.long_line.resize(length, 0);
                self.file.read_exact_at(&mut self.long_line, offset)?;
                &self.long_line
            }
        };
        let bytes = Some(bytes);
        Ok(Some(Line { offset, bytes }))
    }

    fn line_start(&mut self, mut end: u64) -> io::Result<u64> {
        while end > self.unread.start {
            if let Some(newline) = memchr::memrchr(b'\n', self.before(end)?) {
                return Ok(self.block_start + newline as u64 + 1);
            }
            end = self.block_start;
        }
        Ok(end)
    }

    /// Some bytes that end at `end`, reading the previous block if the current one has none.
    fn before(&mut self, end: u64) -> io::Result<&[u8]> {
        if end == self.block_start {
            let size = (self.block.len() as u64 * 2).clamp(FIRST_BLOCK, LARGEST_BLOCK);
            self.block_start = end.saturating_sub(size).max(self.unread.start);
            self.block.resize((end - self.block_start) as usize, 0);
            self.file.read_exact_at(&mut self.block, self.block_start)?;
        }
        Ok(&self.block[..(end - self.block_start) as usize])
    }
}
