//! The invariants that several stores share.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::Outcome;

/// A text of several pages that names its writer at both ends, so that a part is not taken for it.
pub(super) fn page(mark: &str) -> String {
    format!("{mark}:{}:{mark}", "x".repeat(20_000))
}

/// No partial file is read. Returns the mark of the [`page`].
pub(super) fn whole(text: &str) -> Result<&str> {
    let mark = text.split(':').next().unwrap_or_default();
    ensure!(text.trim_end() == page(mark), "partial file read: {} bytes of {mark:?}", text.len());
    Ok(mark)
}

/// A value that only one racer writes.
pub(super) struct Latest(pub(super) String);

impl Latest {
    /// No acknowledged write is lost, and a killed one leaves the old value or the new.
    pub(super) fn check(&mut self, write: &Outcome, written: &str, found: &str) -> Result<()> {
        let is_right = found == written || (write.is_killed() && found == self.0);
        ensure!(is_right, "write lost: found {found:?} after {written:?} over {:?}", self.0);
        found.clone_into(&mut self.0);
        Ok(())
    }
}

/// No acknowledged write is lost, and no write is there twice.
pub(super) fn each_once<'a>(
    writes: &[(String, Outcome)],
    found: impl IntoIterator<Item = &'a str>,
) -> Result<()> {
    let counts = count(found);
    for (mark, write) in writes {
        let times = counts.get(mark.as_str()).copied().unwrap_or(0);
        ensure!(times > 0 || write.is_killed(), "write lost: {mark} ended as {write:?}");
        ensure!(times <= 1, "write repeated: {mark} is there {times} times");
    }
    Ok(())
}

/// Exactly one racer wins, unless that was one who was killed.
pub(super) fn one_winner(calls: &[Outcome]) -> Result<()> {
    let winners = calls.iter().filter(|call| call.is_yes()).count();
    ensure!(winners <= 1, "two holders: {winners} racers won");
    ensure!(winners == 1 || calls.iter().any(Outcome::is_killed), "nobody won");
    Ok(())
}

/// Each of `marks` is printed by some reader, and again only if that reader was killed.
pub(super) fn delivered<'a>(
    marks: impl IntoIterator<Item = &'a str>,
    reads: &[Outcome],
) -> Result<()> {
    for mark in marks {
        let readers: Vec<_> = reads.iter().filter(|read| read.output().contains(mark)).collect();
        ensure!(!readers.is_empty(), "lost: nobody was given {mark}");
        let finished = readers.iter().filter(|read| read.is_yes()).count();
        ensure!(finished <= 1, "delivered twice: {finished} readers were given {mark}");
    }
    Ok(())
}

/// A shell script that notes in `holders.log` when it starts and when it ends.
pub(super) fn holder(mark: &str) -> String {
    format!("echo {mark} >>holders.log; sleep 0.001; echo {mark} >>holders.log")
}

/// No two holders: nothing is noted between the start of a [`holder`] and its end.
pub(super) fn one_at_a_time<'a>(notes: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let mut notes: Vec<_> = notes.into_iter().collect();
    notes.dedup();
    for (mark, stretches) in count(notes) {
        ensure!(stretches == 1, "two holders: another came in while {mark} was inside");
    }
    Ok(())
}

fn count<'a>(marks: impl IntoIterator<Item = &'a str>) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    marks.into_iter().for_each(|mark| *counts.entry(mark).or_default() += 1);
    counts
}
