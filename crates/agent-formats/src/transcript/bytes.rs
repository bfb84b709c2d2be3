//! An open file, as long as it was when it was opened.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use state_file::{Lines, MAX_BULK_BYTES};

#[derive(Debug)]
pub(super) struct Bytes {
    pub(super) file: File,
    pub(super) size: u64,
}

impl Bytes {
    pub(super) fn lines(&self, range: Range<u64>) -> Lines<impl BufRead> {
        let start = range.start;
        let source = BufReader::with_capacity(64 << 10, Section { file: &self.file, range });
        Lines::new(source, MAX_BULK_BYTES).starting_at(start)
    }

    pub(super) fn with_first_line<T>(
        &self,
        range: Range<u64>,
        parse: fn(&[u8]) -> T,
    ) -> io::Result<T> {
        let mut line = Vec::new();
        BufReader::new(Section { file: &self.file, range }).read_until(b'\n', &mut line)?;
        Ok(parse(line.strip_suffix(b"\n").unwrap_or(&line)))
    }
}

/// Reads part of a file without moving its cursor, so that threads can share the file.
struct Section<'a> {
    file: &'a File,
    range: Range<u64>,
}

impl Read for Section<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.range.end - self.range.start).min(buffer.len() as u64);
        let read = self.file.read_at(&mut buffer[..wanted as usize], self.range.start)?;
        self.range.start += read as u64;
        Ok(read)
    }
}
