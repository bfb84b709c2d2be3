//! Finds how little of a transcript must be replayed to learn the state at its end.
//!
//! The start of the last turn is always enough, and is found by parsing lines backwards. In a very
//! long turn that is slow, and there is a shorter way. The last record of plain work decides the
//! state by itself, unless a `[NEEDS ATTENTION]` marker from earlier in the turn still holds. A
//! search for those bytes is far faster than parsing, but cannot tell where the turn began, and so
//! must go on to the start of the file. The two take turns, and whichever ends first gives the
//! answer.

use std::io;
use std::os::unix::fs::FileExt;

use memchr::memmem::Finder;
use state_file::{LinesFromEnd, MAX_BULK_BYTES};

use super::bytes::Bytes;
use super::cue::{Cue, Subject};

/// Most turns are shorter than this, so the search does not begin until this much is parsed.
const USUAL_TURN_BYTES: u64 = 512 << 10;

/// How many bytes are searched for each byte that is parsed.
const SEARCHED_PER_PARSED: u64 = 48;

const BLOCK_BYTES: u64 = 128 << 10;

/// The marker without its brackets, which some JSON writers escape.
const MARKER_WORDS: &str = "NEEDS ATTENTION";

/// The words also occur in prompts and tool results, and each occurrence costs a read and a parse.
/// After this many the search is no longer the shorter way.
const MAX_OCCURRENCES: u32 = 1000;

/// A place before `end` from which a new classifier reaches the right state at `end`.
pub(super) fn replay_start(transcript: &Bytes, subject: Subject, end: u64) -> io::Result<u64> {
    let mut lines = LinesFromEnd::new(&transcript.file, 0..end, MAX_BULK_BYTES);
    let mut following: Option<Cue> = None;
    let mut search: Option<MarkerSearch<'_>> = None;
    while let Some(line) = lines.next_line()? {
        let Ok(Some(cue)) = Cue::of_line(line, subject) else {
            continue;
        };
        let command_started_turn =
            cue == Cue::Command && following.is_some_and(Cue::involves_model);
        if cue.resets_state() || command_started_turn {
            return Ok(line.offset);
        }
        following = Some(cue);

        if search.is_none() && cue.is_work() {
            search = Some(MarkerSearch::new(transcript, subject, line.offset));
        }
        let allowance = (end - line.offset).saturating_sub(USUAL_TURN_BYTES) * SEARCHED_PER_PARSED;
        if let Some(search) = &mut search
            && allowance > 0
            && search.rules_out_marker(allowance)?
        {
            return Ok(search.end);
        }
    }
    Ok(0)
}

/// A search for a marker, backwards from `end`, that is done a little at a time.
struct MarkerSearch<'a> {
    transcript: &'a Bytes,
    subject: Subject,
    end: u64,
    /// Everything from here to `end` has been searched.
    position: u64,
    block: Vec<u8>,
    occurrences: u32,
    has_given_up: bool,
}

impl<'a> MarkerSearch<'a> {
    fn new(transcript: &'a Bytes, subject: Subject, end: u64) -> Self {
        let block = Vec::new();
        Self { transcript, subject, end, position: end, block, occurrences: 0, has_given_up: false }
    }

    /// Goes on until `allowance` bytes have been searched in all. Returns whether it has reached
    /// the start of the file without finding a marker.
    fn rules_out_marker(&mut self, allowance: u64) -> io::Result<bool> {
        while !self.has_given_up && self.position > 0 && self.end - self.position < allowance {
            self.has_given_up = self.previous_block_may_have_marker()?;
        }
        Ok(!self.has_given_up && self.position == 0)
    }

    fn previous_block_may_have_marker(&mut self) -> io::Result<bool> {
        // Blocks overlap, so that words which lie across a boundary are found.
        let block_end = self.end.min(self.position + MARKER_WORDS.len() as u64);
        self.position = self.position.saturating_sub(BLOCK_BYTES);
        self.block.resize((block_end - self.position) as usize, 0);
        self.transcript.file.read_exact_at(&mut self.block, self.position)?;

        for found in Finder::new(MARKER_WORDS).find_iter(&self.block) {
            self.occurrences += 1;
            if self.occurrences > MAX_OCCURRENCES || self.is_marker(self.position + found as u64)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the line that contains the byte at `offset` is a marker from the model.
    fn is_marker(&self, offset: u64) -> io::Result<bool> {
        let mut before = LinesFromEnd::new(&self.transcript.file, 0..offset + 1, 0);
        let start = before.next_line()?.map_or(0, |line| line.offset);
        let mut lines = self.transcript.lines(start..self.end);
        let cue = lines.next_line()?.map(|line| Cue::of_line(line, self.subject));
        Ok(cue == Some(Ok(Some(Cue::Marker))))
    }
}
