//! The cues in a stretch of a transcript. A cue needs no context, so long stretches are shared out
//! among threads, and only the cheap fold is done in order.

use std::io;
use std::ops::Range;
use std::panic::resume_unwind;
use std::thread;

use super::cue::Cue;
use super::{NotARecord, Transcript};
use crate::Error;

/// Far more work than starting a thread, and few enough cues to keep in memory.
const PIECE_BYTES: u64 = 4 << 20;

const MAX_THREADS: usize = 8;

/// What some consecutive lines hold.
#[derive(Default)]
pub(super) struct Piece {
    /// Each with its line's number within the piece, and that line's offset in the file.
    pub(super) cues: Vec<(Cue, u64, u64)>,
    pub(super) lines: u64,
    pub(super) skipped: u64,
}

impl Transcript {
    /// Passes on everything from the line at `start` to the end, in order.
    pub(super) fn scan(&self, mut start: u64, mut take: impl FnMut(Piece)) -> Result<(), Error> {
        let threads = match self.len() - start {
            ..=PIECE_BYTES => 1,
            _ => thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS)),
        };
        let mut next_range = || -> io::Result<_> {
            let end = self.line_start_after(start + PIECE_BYTES)?;
            Ok(std::mem::replace(&mut start, end)..end)
        };
        let mut batch = || {
            thread::scope(|scope| -> io::Result<bool> {
                let (ours, mut helpers) = (next_range()?, Vec::new());
                if ours.is_empty() {
                    return Ok(false);
                }
                for _ in 1..threads {
                    let range = next_range()?;
                    // One that ends in a huge line waits for us, so only one such is in memory.
                    let is_usual = (1..=2 * PIECE_BYTES).contains(&(range.end - range.start));
                    let theirs = range.clone();
                    let spawn =
                        || thread::Builder::new().spawn_scoped(scope, || self.piece(theirs));
                    helpers.push((range, is_usual.then(spawn).transpose()?));
                }
                take(self.piece(ours)?);
                for (range, helper) in helpers {
                    take(match helper {
                        Some(helper) => helper.join().unwrap_or_else(|panic| resume_unwind(panic)),
                        None => self.piece(range),
                    }?);
                }
                Ok(true)
            })
        };
        while batch().map_err(|cause| self.failed(cause))? {}
        Ok(())
    }

    fn line_start_after(&self, offset: u64) -> io::Result<u64> {
        let mut lines = self.lines(offset.min(self.len())..self.len());
        Ok(if lines.next_line()?.is_some() { lines.offset() } else { self.len() })
    }

    fn piece(&self, range: Range<u64>) -> io::Result<Piece> {
        let (mut piece, mut lines) = (Piece::default(), self.lines(range));
        while let Some(line) = lines.next_line()? {
            piece.add(Cue::of_line(line), line.offset);
        }
        if let Some(line) = lines.unfinished() {
            piece.add(Cue::of_unfinished(line), line.offset);
        }
        Ok(piece)
    }
}

impl Piece {
    fn add(&mut self, line: Result<Option<Cue>, NotARecord>, offset: u64) {
        self.lines += 1;
        match line {
            Ok(cue) => self.cues.extend(cue.map(|cue| (cue, self.lines, offset))),
            Err(NotARecord) => self.skipped += 1,
        }
    }
}
