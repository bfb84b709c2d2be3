//! Finds the cues in a stretch of a transcript.
//!
//! A line's cue does not depend on the lines before it, so a long stretch is cut into pieces that
//! several threads parse. Only the cheap step of folding the cues is done in order.

use std::io;
use std::ops::Range;
use std::panic::resume_unwind;
use std::thread;

use super::NotARecord;
use super::bytes::Bytes;
use super::cue::{Cue, Subject};

/// Parsing this much takes far longer than starting a thread, and its cues fit in memory.
const PIECE_BYTES: u64 = 4 << 20;

const MAX_THREADS: usize = 8;

/// What some consecutive lines hold.
#[derive(Default)]
pub(super) struct Piece {
    pub(super) cues: Vec<FoundCue>,
    pub(super) lines: u64,
    pub(super) skipped: u64,
}

pub(super) struct FoundCue {
    pub(super) cue: Cue,
    /// The number of its line within the piece.
    pub(super) line: u64,
    /// Where that line starts in the file.
    pub(super) offset: u64,
}

/// Passes on everything from the line at `start` to the end of the transcript, in order.
pub(super) fn scan(
    transcript: &Bytes,
    subject: Subject,
    mut start: u64,
    mut take: impl FnMut(Piece),
) -> io::Result<()> {
    let threads = match transcript.size - start {
        ..=PIECE_BYTES => 1,
        _ => thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS)),
    };
    while start < transcript.size {
        let mut ranges = Vec::new();
        while ranges.len() < threads && start < transcript.size {
            let end = next_line_start(transcript, start + PIECE_BYTES)?;
            ranges.push(start..end);
            start = end;
        }
        parse_in_parallel(transcript, subject, ranges, &mut take)?;
    }
    Ok(())
}

fn parse_in_parallel(
    transcript: &Bytes,
    subject: Subject,
    ranges: Vec<Range<u64>>,
    take: &mut impl FnMut(Piece),
) -> io::Result<()> {
    let parse = |range| Piece::parse(transcript, subject, range);
    thread::scope(|scope| {
        let mut helpers = Vec::new();
        for (index, range) in ranges.iter().cloned().enumerate() {
            // This thread parses the first range itself. It also takes each range that ends in a
            // huge line, so that only one such line is in memory at a time.
            let is_ours = index == 0 || range.end - range.start > 2 * PIECE_BYTES;
            helpers.push(if is_ours {
                None
            } else {
                Some(thread::Builder::new().spawn_scoped(scope, move || parse(range))?)
            });
        }
        for (range, helper) in ranges.into_iter().zip(helpers) {
            take(match helper {
                Some(helper) => helper.join().unwrap_or_else(|panic| resume_unwind(panic))?,
                None => parse(range)?,
            });
        }
        Ok(())
    })
}

fn next_line_start(transcript: &Bytes, offset: u64) -> io::Result<u64> {
    let end = transcript.size;
    let mut lines = transcript.lines(offset.min(end)..end);
    Ok(if lines.next_line()?.is_some() { lines.offset() } else { end })
}

impl Piece {
    fn parse(transcript: &Bytes, subject: Subject, range: Range<u64>) -> io::Result<Self> {
        let mut piece = Self::default();
        let mut lines = transcript.lines(range);
        while let Some(line) = lines.next_line()? {
            piece.add(Cue::of_line(line, subject), line.offset);
        }
        if let Some(line) = lines.unfinished() {
            piece.add(Cue::of_unfinished(line, subject), line.offset);
        }
        Ok(piece)
    }

    fn add(&mut self, parsed: Result<Option<Cue>, NotARecord>, offset: u64) {
        self.lines += 1;
        match parsed {
            Ok(Some(cue)) => self.cues.push(FoundCue { cue, line: self.lines, offset }),
            Ok(None) => {}
            Err(NotARecord) => self.skipped += 1,
        }
    }
}
