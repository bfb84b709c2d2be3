use std::io::{self, BufRead, ErrorKind};

/// One line of a log, without its newline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    /// Where the line starts, in bytes.
    pub offset: u64,
    /// Its bytes, or `None` if it is over the limit.
    pub bytes: Option<&'a [u8]>,
}

/// Reads lines of bounded length from a log that may still be growing.
///
/// A line is held back until its newline arrives, so [`next_line`](Self::next_line) can be called
/// again after it has returned `None`.
///
/// ```
/// let mut lines = state_file::Lines::new(&b"one\ntoo long\nhalf"[..], 5);
/// assert_eq!(lines.next_line()?.unwrap().bytes, Some(&b"one"[..]));
/// assert_eq!(lines.next_line()?.unwrap().bytes, None);
/// assert_eq!(lines.next_line()?, None);
/// assert_eq!(lines.unfinished().unwrap().bytes, Some(&b"half"[..]));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Lines<R> {
    source: R,
    limit: usize,
    /// The current line so far; empty once it is over the limit.
    held: Vec<u8>,
    start: u64,
    position: u64,
}

impl<R: BufRead> Lines<R> {
    /// Reads `source`, keeping at most `limit` bytes of a line.
    pub fn new(source: R, limit: usize) -> Self {
        Self { source, limit, held: Vec::new(), start: 0, position: 0 }
    }

    /// Counts offsets from `offset`, for a source that was positioned there.
    #[must_use]
    pub fn starting_at(mut self, offset: u64) -> Self {
        self.start = offset;
        self.position = offset;
        self
    }

    /// The next finished line, or `None` if there is none yet.
    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        if self.start == self.position {
            self.held.clear();
            // One huge line must not cost its memory for good.
            self.held.shrink_to(1 << 16);
        }
        loop {
            let chunk = match self.source.fill_buf() {
                Ok([]) => return Ok(None),
                Ok(chunk) => chunk,
                Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                Err(cause) => return Err(cause),
            };
            let newline = memchr::memchr(b'\n', chunk);
            let text = &chunk[..newline.unwrap_or(chunk.len())];
            let length = self.position - self.start + text.len() as u64;
            let fits = length <= self.limit as u64;
            if fits {
                self.held.extend_from_slice(text);
            } else {
                self.held = Vec::new();
            }
            let used = text.len() + usize::from(newline.is_some());
            self.source.consume(used);
            self.position += used as u64;
            if newline.is_some() {
                let offset = std::mem::replace(&mut self.start, self.position);
                let bytes = fits.then_some(self.held.as_slice());
                return Ok(Some(Line { offset, bytes }));
            }
        }
    }

    /// The line that is being held back for want of a newline.
    pub fn unfinished(&self) -> Option<Line<'_>> {
        let length = self.position - self.start;
        (length > 0).then(|| Line {
            offset: self.start,
            bytes: (length <= self.limit as u64).then_some(self.held.as_slice()),
        })
    }

    /// Where the first line that has not been returned starts: the place to resume from.
    pub fn offset(&self) -> u64 {
        self.start
    }
}
