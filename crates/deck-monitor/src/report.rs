use std::io::Read;
use std::time::{Duration, SystemTime};

use state_file::{Reader, decode, shorten};

use crate::project::report_in_project;
use crate::{Deck, Error, Project};

const TERMINAL: [&str; 5] = ["SUCCESS", "FAIL", "FAILED", "ERROR", "EXIT"];
const FAILURES: [&str; 3] = ["FAIL", "FAILED", "ERROR"];

/// Front matter lies within this much of a report.
const HEAD_BYTES: u64 = 64 << 10;

/// File times come from a coarser clock than ours, on some filesystems by this much.
const FILE_TIME_SLACK: Duration = Duration::from_secs(2);

/// What a deck's report says of its work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    /// There is none, or it has no status.
    Missing,
    /// Its status is this one, which does not end the work.
    Other(String),
    /// Its status is `SUCCESS`, `FAIL`, `FAILED`, `ERROR` or `EXIT`.
    Terminal {
        /// When the report was last written.
        written: SystemTime,
    },
}

impl Report {
    /// Finds `status:` in the front matter. Case, quotes, bold and a comment make no difference.
    ///
    /// ```
    /// use deck_monitor::Report;
    ///
    /// let written = std::time::SystemTime::now();
    /// let text = "---\nStatus: 'success' # all green\n---\nDone.";
    /// assert_eq!(Report::parse(text, written), Report::Terminal { written });
    /// ```
    pub fn parse(text: &str, written: SystemTime) -> Self {
        match status(text) {
            Some(status) if TERMINAL.iter().any(|known| known.eq_ignore_ascii_case(status)) => {
                Self::Terminal { written }
            }
            None | Some("") => Self::Missing,
            Some(status) => Self::Other(status.to_owned()),
        }
    }

    pub(crate) fn other_status(&self) -> Option<&str> {
        match self {
            Self::Other(status) => Some(status),
            _ => None,
        }
    }
}

/// A deck's report as it is on disk.
#[derive(Debug)]
pub(crate) struct ReportFile {
    pub(crate) report: Report,
    /// Its status, if that is one which says that the work failed.
    pub(crate) failure: Option<&'static str>,
}

impl ReportFile {
    pub(crate) const MISSING: Self = Self { report: Report::Missing, failure: None };

    /// Reads the deck's report. One from before its registration belongs to an earlier deck of the
    /// same name, and counts as missing.
    pub(crate) fn read(project: &Project, deck: &Deck) -> Result<Self, Error> {
        let path = project.report(&deck.name);
        let Some((file, metadata)) = Reader::record().open(&path)? else {
            return Ok(Self::MISSING);
        };
        let failed = |cause| state_file::Error::io("read", &path, cause);
        let written = metadata.modified().map_err(failed)?;
        let older_by = SystemTime::from(deck.added).duration_since(written).unwrap_or_default();
        if older_by > FILE_TIME_SLACK || deck.earlier_report == Some(written) {
            return Ok(Self::MISSING);
        }
        let mut head = Vec::new();
        file.take(HEAD_BYTES).read_to_end(&mut head).map_err(failed)?;
        let text = decode(&head);
        let status = status(&text).unwrap_or_default();
        let failure = FAILURES.into_iter().find(|known| known.eq_ignore_ascii_case(status));
        Ok(Self { report: Report::parse(&text, written), failure })
    }

    /// Says why the report does not count, if it has a status that we do not know.
    pub(crate) fn hint(&self, deck: &Deck) -> Option<String> {
        Some(format!(
            "{} does not count: its status \"{}\" is none of {}",
            report_in_project(&deck.name),
            shorten(self.report.other_status()?, 60),
            TERMINAL.join(", ")
        ))
    }
}

fn status(text: &str) -> Option<&str> {
    let mut lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    lines.next().filter(|first| first.trim() == "---")?;
    let entries = lines
        .take_while(|line| !matches!(line.trim(), "---" | "..."))
        .filter(|line| !line.trim_start().starts_with('#'))
        .filter_map(|line| line.split_once(':'));
    // The least indented key wins, so that the status of a nested item is not the report's.
    let indent = |key: &str| key.len() - key.trim_start().len();
    let top = entries.clone().map(|(key, _)| indent(key)).min()?;
    let mut top_level = entries.filter(|(key, _)| indent(key) <= top + 1);
    let (_, value) = top_level.find(|(key, _)| unquoted(key).eq_ignore_ascii_case("status"))?;
    value.split('#').next().map(unquoted)
}

fn unquoted(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "\"'`*“”‘’".contains(c))
}
