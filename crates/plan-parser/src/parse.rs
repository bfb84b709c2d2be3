//! The ways in: from one text, or from a file for each task.

use std::collections::HashSet;

use crate::reading::Reading;
use crate::source::Source;
use crate::{Error, Place, Plan, Rule, backlog, json, markdown};

/// The size of the largest plan that is read.
pub const MAX_BYTES: usize = 8 << 20;

/// The memory that parsing takes grows with the marks in a text, rather than with its length.
const MAX_MARKS: usize = 600_000;

impl Plan {
    /// Reads Markdown or JSON, whichever `text` is. Errors call it `name`.
    ///
    /// # Errors
    /// If it holds no task, is unclear, or is over a limit.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        let file = Place::of_file(name);
        let text = tidy(&file, text)?;
        let source = Source::new(&file, &text);
        let mut reading = Reading::default();
        if json::is_json(&text) {
            json::read(&source, &mut reading)?;
        } else if backlog::is_task(&text) {
            backlog::read(&source, &HashSet::new(), &mut reading)?;
        } else {
            markdown::read(&source, &mut reading)?;
        }
        reading.finish(&file)
    }

    /// Reads a tracker's folder, given as the name and the text of each file. A file is one task: a
    /// JSON object as Claude Code writes it, or Markdown with front matter as Backlog.md does.
    ///
    /// # Errors
    /// As [`parse`](Self::parse), and if a file is neither.
    pub fn parse_folder(name: &str, files: &[(String, String)]) -> Result<Self, Error> {
        let mut reading = Reading::default();
        let ids = files
            .iter()
            .filter_map(|(_, text)| backlog::id_of(text.trim_start_matches('\u{feff}')))
            .collect();
        for (name, text) in files {
            let file = Place::of_file(name);
            let text = tidy(&file, text)?;
            let source = Source::new(&file, &text);
            if json::is_json(&text) {
                json::read_one(&source, &mut reading)?;
            } else {
                backlog::read(&source, &ids, &mut reading)?;
            }
        }
        reading.rule = Some(Rule::Graph);
        reading.finish(&Place::of_file(name))
    }
}

/// Gives every line the same ending, and takes away an indent that all lines have.
fn tidy(file: &Place, text: &str) -> Result<String, Error> {
    if text.len() > MAX_BYTES {
        return Err(file.unreadable("it is over the limit of 8 MiB"));
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let is_json = json::is_json(&text);
    let is_mark = |pair: &&[u8]| match pair[0] {
        b'\n' => true,
        byte if is_json => byte == b',',
        b'-' | b'+' | b'.' | b')' => pair[1] == b' ' || pair[1] == b'\t',
        byte => b"*_`[]<>&\\!|".contains(&byte),
    };
    let limit = if is_json { 2 * MAX_MARKS } else { MAX_MARKS };
    if text.as_bytes().windows(2).filter(is_mark).count() > limit {
        return Err(file.unreadable(format!("it is over the limit of {limit} lines and marks")));
    }
    let is_indented = text.lines().all(|line| line.is_empty() || line.starts_with([' ', '\t']));
    Ok(if is_indented { textwrap::dedent(&text) } else { text })
}
