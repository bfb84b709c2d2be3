//! The file that says who holds what.
//!
//! It is a journal, so that a grant costs one append and one sync however much is held. After the
//! header, each line is a grant or an ending, with tabs between its fields:
//!
//! ```text
//! sidewire-reservations 1
//! + LINE AGENT MARK exclusive|shared GRANTED_AT_MS TTL_MS REASON PATTERN... /
//! - LINE AGENT PATTERN... /
//! ```
//!
//! The last line about an agent and a pattern is the one that counts. No pattern is `/`, so a line
//! that does not end in that field was torn by a kill, and none of it counts. That is what makes a
//! grant whole or nothing. No field has a control character, so none needs escaping.
//!
//! `LINE` is the number that the writer expected the line to have, and a line that is anywhere else
//! counts for nothing. A host that is cut off from a shared mount loses its lock without knowing.
//! Others then grant what it was about to, and when it comes back its write still goes through.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use state_file::{Reader, Writer};

use crate::Error;

const HEADER: &str = "sidewire-reservations ";
const VERSION: u64 = 1;
const END_OF_LINE: &str = "\t/";

/// Room for about 100,000 reservations.
const MAX_BYTES: usize = 8 << 20;

/// The journal is rewritten once it has this many outdated entries, and more of them than current.
const TOLERATED_OUTDATED: usize = 256;

/// The journal as it was when it was read.
#[derive(Debug)]
pub(crate) struct Journal {
    path: PathBuf,
    /// With its header, or empty if there is no journal yet.
    text: String,
    /// The file's size, which differs from the text's if a character was torn.
    size: usize,
}

/// One agent's reservation of one pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry<'a> {
    pub(crate) agent: &'a str,
    /// Which process had the agent's name at the grant: see [`HolderRecord`](crate::holder::HolderRecord).
    pub(crate) mark: &'a str,
    pub(crate) pattern: &'a str,
    pub(crate) shared: bool,
    /// Since the epoch, by the file system's clock.
    pub(crate) granted_at: Duration,
    pub(crate) ttl: Duration,
    pub(crate) reason: &'a str,
}

/// What the journal's lines add up to.
#[derive(Debug, Default)]
pub(crate) struct Replay<'a> {
    /// In no order.
    pub(crate) entries: Vec<Entry<'a>>,
    /// Whole lines that cannot be read, each with its number.
    pub(crate) damaged: Vec<(usize, &'a str)>,
    outdated: usize,
    lines: usize,
}

/// What one call does to the journal.
#[derive(Debug, Default)]
pub(crate) struct Change<'a> {
    pub(crate) ended: Vec<Entry<'a>>,
    /// These differ only in their patterns.
    pub(crate) granted: Vec<Entry<'a>>,
}

enum Line<'a> {
    /// The entry's pattern is all of the line's patterns, with the tabs between them.
    Grant(Entry<'a>),
    End {
        agent: &'a str,
        patterns: &'a str,
    },
    /// Torn, or not where its writer meant it to be.
    Void,
}

impl Journal {
    pub(crate) fn read(path: PathBuf) -> Result<Self, Error> {
        let found = Reader::up_to(MAX_BYTES).read(&path)?;
        let bytes = found.map(|file| file.bytes).unwrap_or_default();
        let size = bytes.len();
        // A kill can tear a line in the middle of a character.
        let text = String::from_utf8_lossy(&bytes).into_owned();
        if let Some(header) = text.lines().next() {
            match header.strip_prefix(HEADER).and_then(|version| version.parse().ok()) {
                Some(VERSION) => {}
                Some(version) if version > VERSION => {
                    return Err(Error::NewerVersion { path, version });
                }
                _ => return Err(Error::NotAJournal(path)),
            }
        }
        Ok(Self { path, text, size })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn is_absent(&self) -> bool {
        self.text.is_empty()
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        self.text.as_bytes()
    }

    /// The entries whose patterns are `wanted`.
    pub(crate) fn replay(&self, wanted: impl Fn(&str) -> bool) -> Replay<'_> {
        // From the end, so that the first line met about an entry is the one that counts.
        let mut seen = HashSet::new();
        let lines: Vec<&str> = self.text.lines().collect();
        let mut replay = Replay { lines: lines.len(), ..Replay::default() };
        for (index, &line) in lines.iter().enumerate().skip(1).rev() {
            let (agent, patterns, grant) = match Line::parse(line, index + 1) {
                Some(Line::Grant(grant)) => (grant.agent, grant.pattern, Some(grant)),
                Some(Line::End { agent, patterns }) => (agent, patterns, None),
                Some(Line::Void) => continue,
                None => {
                    replay.damaged.push((index + 1, line));
                    continue;
                }
            };
            for pattern in patterns.split('\t').filter(|pattern| wanted(pattern)) {
                let is_latest = seen.insert((agent, pattern));
                match grant {
                    Some(grant) if is_latest => replay.entries.push(Entry { pattern, ..grant }),
                    _ => replay.outdated += 1,
                }
            }
        }
        replay.damaged.reverse();
        replay
    }

    /// Puts a change on disk. The caller holds the store's lock, which gave it `fence`, and `all`
    /// is the whole journal.
    pub(crate) fn commit(
        &self,
        all: &Replay,
        change: &Change,
        fence: Option<&Path>,
    ) -> Result<(), Error> {
        // Endings come first: whichever lines a kill leaves, no two entries conflict.
        let mut lines = String::new();
        for (number, Entry { agent, pattern, .. }) in (all.lines + 1..).zip(&change.ended) {
            let _ = writeln!(lines, "-\t{number}\t{agent}\t{pattern}{END_OF_LINE}");
        }
        write_grant(&mut lines, all.lines + change.ended.len() + 1, &change.granted);
        if lines.is_empty() {
            return Ok(());
        }

        let is_wasteful = all.outdated > TOLERATED_OUTDATED.max(all.entries.len());
        if self.is_absent() || is_wasteful || self.size + lines.len() >= MAX_BYTES {
            return self.rewrite(all, change, fence);
        }
        // An empty last line marks a rewritten file. Its writer may have been killed before the new
        // file's name was on disk, and a power loss would then take our line away with it.
        if self.text.ends_with("\n\n") {
            Writer::synced().private().sync(&self.path)?;
        }
        Writer::synced().private().append_line(&self.path, lines.trim_end_matches('\n'))?;

        // If someone else has written too, one of us had lost the lock, and our lines may be void.
        let expected = self.size + usize::from(!self.text.ends_with('\n')) + lines.len();
        if self.path.metadata().is_ok_and(|file| file.len() == expected as u64) {
            return Ok(());
        }
        Err(Error::Overtaken(self.path.clone()))
    }

    /// Replaces the journal with one that has only what still counts, and the damaged lines.
    pub(crate) fn rewrite(
        &self,
        all: &Replay,
        change: &Change,
        fence: Option<&Path>,
    ) -> Result<(), Error> {
        let mut kept = change.applied_to(&all.entries);
        kept.sort_by_key(|entry| (entry.agent, entry.granted_at));
        let mut text = format!("{HEADER}{VERSION}\n");
        let grants = kept.chunk_by(|a, b| *a == Entry { pattern: a.pattern, ..*b });
        for (number, grant) in (2..).zip(grants) {
            write_grant(&mut text, number, grant);
        }
        text.extend(all.damaged.iter().flat_map(|(_, line)| [line, "\n"]));
        text.push('\n');
        if text.len() > MAX_BYTES {
            return Err(Error::Request("the journal would be over its limit of 8 MiB"));
        }
        Ok(Writer::synced().private().fenced(fence).replace(&self.path, text.as_bytes())?)
    }
}

impl<'a> Change<'a> {
    /// What is left of `entries` after this change, and what it adds.
    pub(crate) fn applied_to(&self, entries: &[Entry<'a>]) -> Vec<Entry<'a>> {
        let key = |entry: &Entry<'a>| (entry.agent, entry.pattern);
        let mut replaced: Vec<_> = self.ended.iter().chain(&self.granted).map(key).collect();
        replaced.sort_unstable();
        let kept = entries.iter().filter(|entry| replaced.binary_search(&key(entry)).is_err());
        kept.chain(&self.granted).copied().collect()
    }
}

impl<'a> Line<'a> {
    /// `None` if the line is damaged.
    fn parse(line: &'a str, number: usize) -> Option<Self> {
        let Some(whole) = line.strip_suffix(END_OF_LINE) else {
            // After a power loss, the end of a file may read as zeros.
            let is_torn = line.is_empty() || line.starts_with(['+', '-', '\0']);
            return is_torn.then_some(Self::Void);
        };
        let mut rest = whole;
        let mut field = || {
            let length = rest.bytes().position(|byte| byte == b'\t')?;
            let field = &rest[..length];
            rest = &rest[length + 1..];
            Some(field)
        };
        let sign = field()?;
        let meant = field()?;
        let agent = field()?;
        if meant.parse::<usize>().ok()? != number {
            return Some(Self::Void);
        }
        if sign == "-" {
            return Some(Self::End { agent, patterns: rest });
        }
        let mark = field()?;
        let shared = match (sign, field()?) {
            ("+", "shared") => true,
            ("+", "exclusive") => false,
            _ => return None,
        };
        let (granted_at, Some(ttl), Some(reason)) = (field()?, field(), field()) else {
            // What looked like the end of the line is the start of a reason such as `/review`.
            return Some(Self::Void);
        };
        let millis = |text: &str| text.parse().ok().map(Duration::from_millis);
        let (granted_at, ttl) = (millis(granted_at)?, millis(ttl)?);
        Some(Self::Grant(Entry { agent, mark, pattern: rest, shared, granted_at, ttl, reason }))
    }
}

fn write_grant(text: &mut String, number: usize, entries: &[Entry]) {
    let Some(Entry { agent, mark, shared, granted_at, ttl, reason, .. }) = entries.first() else {
        return;
    };
    let mode = if *shared { "shared" } else { "exclusive" };
    let (granted_at, ttl) = (granted_at.as_millis(), ttl.as_millis());
    let _ = write!(text, "+\t{number}\t{agent}\t{mark}\t{mode}\t{granted_at}\t{ttl}\t{reason}");
    text.extend(entries.iter().flat_map(|entry| ["\t", entry.pattern]));
    text.extend([END_OF_LINE, "\n"]);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn journal(lines: &str) -> Journal {
        Journal { path: PathBuf::new(), text: format!("{HEADER}{VERSION}\n{lines}"), size: 0 }
    }

    #[test]
    fn a_writer_that_was_overtaken_fails_and_its_grant_counts_for_nothing() {
        let dir = tempfile::tempdir().unwrap();
        let read = || Journal::read(dir.path().join("journal")).unwrap();
        let grant = |journal: Journal, agent| {
            let (granted_at, ttl) = Default::default();
            let entry =
                Entry { agent, mark: "", pattern: "a", shared: false, granted_at, ttl, reason: "" };
            let change = Change { ended: Vec::new(), granted: vec![entry] };
            journal.commit(&journal.replay(|_| true), &change, None)
        };
        grant(read(), "ann").unwrap();
        let stale = read();
        grant(read(), "ann").unwrap();
        assert!(matches!(grant(stale, "bob"), Err(Error::Overtaken(_))));
        let journal = read();
        let agents: Vec<_> = journal.replay(|_| true).entries.iter().map(|it| it.agent).collect();
        assert_eq!(agents, ["ann"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_grant_cut_anywhere_counts_whole_or_not_at_all(
            reason in "[/a +-]{0,4}",
            patterns in prop::collection::btree_set("[a*+-][a/]{0,3}", 1..4),
            shared: bool,
        ) {
            let (granted_at, ttl) = (Duration::from_millis(17), Duration::from_secs(9));
            let entry = |pattern| Entry { agent: "a", mark: "", pattern, shared, granted_at, ttl, reason: &reason };
            let entries: Vec<_> = patterns.iter().map(|pattern| entry(pattern)).collect();
            let mut line = String::new();
            write_grant(&mut line, 2, &entries);
            for length in 0..=line.len() {
                let journal = journal(&line[..length]);
                let replay = journal.replay(|_| true);
                let is_whole = length >= line.len() - 1;
                prop_assert_eq!(&replay.entries[..], if is_whole { &entries[..] } else { &[] });
                prop_assert!(replay.damaged.is_empty());
            }
        }

        #[test]
        fn noise_hides_no_line_after_it(noise in "([-+/a1é\t\n\0]|shared){0,30}") {
            let number = noise.matches('\n').count() + 3;
            let journal = journal(&format!("{noise}\n+\t{number}\tz\t\tshared\t1\t2\t\tkept\t/\n"));
            let replay = journal.replay(|_| true);
            prop_assert!(replay.entries.iter().any(|entry| entry.pattern == "kept"));
        }
    }
}
