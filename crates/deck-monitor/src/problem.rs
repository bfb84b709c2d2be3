//! What keeps a project's decks from being supervised.

use serde::Serialize;
use state_file::Name;

use crate::daemon::waiting_texts;
use crate::report::ReportFile;
use crate::{Daemon, Error, HookSettings, Project};

/// Something that a person should put right. None can be fixed without one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// What kind of problem it is.
    pub kind: ProblemKind,
    /// The deck that it is about, if it is about one.
    pub deck: Option<Name>,
    /// What is wrong.
    pub text: String,
    /// What to do about it.
    pub remedy: String,
}

/// The kinds of [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ProblemKind {
    /// No settings file has the hooks that decks need.
    MissingHooks,
    /// No daemon is running.
    NoDaemon,
    /// A check or an alert cannot be delivered.
    TextWaiting,
    /// A report has a status that we do not know.
    ReportIgnored,
}

pub(crate) fn find(project: &Project) -> Result<Vec<Problem>, Error> {
    let decks = project.decks()?;
    let mut problems = Vec::new();
    if decks.is_empty() {
        return Ok(problems);
    }
    let mut add = |kind, deck: Option<&Name>, text: String, remedy: &str| {
        problems.push(Problem { kind, deck: deck.cloned(), text, remedy: remedy.to_owned() });
    };
    let settings = HookSettings::read(project)?;
    if !settings.missing().is_empty() {
        let (path, events) = (settings.path().display(), settings.missing().join(" or "));
        let text = format!("there are decks, and {path} has no {events} hook of ours");
        add(ProblemKind::MissingHooks, None, text, "sidewire hook install");
    }
    if !Daemon::is_running(project)? {
        let text = "there are decks, and no daemon to raise their alerts".to_owned();
        add(ProblemKind::NoDaemon, None, text, "sidewire deck daemon");
    }
    let waiting = waiting_texts(project, &decks);
    for deck in &decks {
        if let Some(why) = waiting.get(&deck.name) {
            let (what, remedy) = if deck.dj {
                ("alerts wait for the DJ", "free its prompt, or run sidewire deck alerts")
            } else {
                ("a check waits for deck", "free its prompt")
            };
            let text = format!("{what} \"{}\": {why}", deck.name);
            add(ProblemKind::TextWaiting, Some(&deck.name), text, remedy);
        }
        if let Some(hint) = ReportFile::read(project, deck).ok().and_then(|file| file.hint(deck)) {
            add(ProblemKind::ReportIgnored, Some(&deck.name), hint, "correct that status");
        }
    }
    Ok(problems)
}
