//! The longer things that the store says.

use state_file::printable;

use crate::Conflict;
use crate::journal::{Journal, Replay};

/// How many conflicts a model is shown, and how many damaged lines are named.
const MAX_SHOWN: usize = 5;

pub(crate) const PERSON_COMMITS: &str =
    "this commit changes files that an agent has reserved; you are no agent, so it goes ahead";

/// The reason for refusing an edit, or `None` if no conflict is exclusive.
pub(crate) fn refused_edit(conflicts: &[Conflict]) -> Option<String> {
    let exclusive: Vec<_> = conflicts.iter().filter(|conflict| !conflict.held.shared).collect();
    let first = exclusive.first()?;
    let mut lines = vec!["sidewire refused this edit, and nothing was changed:".to_owned()];
    let line = |conflict: &&Conflict| format!("- {}", printable(&conflict.to_string()));
    lines.extend(exclusive.iter().take(MAX_SHOWN).map(line));
    if exclusive.len() > MAX_SHOWN {
        lines.push(format!("- and {} more", exclusive.len() - MAX_SHOWN));
    }
    lines.push(format!(
        "Do not make the change through a shell instead: its commit would be refused too. \
         Work on something else, or ask the holder with `sidewire inbox send {} TEXT`, \
         or wait for the file with `sidewire files reserve PATH --wait 5m`.",
        shlex::try_quote(&first.held.agent).unwrap_or_default(),
    ));
    Some(lines.join("\n"))
}

/// A warning for each of the first damaged lines.
pub(crate) fn damage(journal: &Journal, replay: &Replay) -> Vec<String> {
    let path = journal.path().display();
    let warning =
        |(number, _): &(usize, _)| format!("line {number} of {path} is damaged, and is ignored");
    replay.damaged.iter().take(MAX_SHOWN).map(warning).collect()
}
