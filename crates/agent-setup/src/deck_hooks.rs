use std::path::Path;

use agent_formats::{EventKind, Hook, Settings};
use serde::Serialize;

use crate::Error;
use crate::receipt::WRITER;

/// What [`uninstall_deck_hooks`] has done.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Uninstalled {
    /// The settings file.
    pub path: String,
    /// The events whose hook was taken out.
    pub removed: Vec<EventKind>,
    /// The events whose hook stays, because its command does something else as well.
    pub kept: Vec<EventKind>,
}

/// Takes the two hooks of `hook install` out of the settings file at `path`, and
/// removes the file if nothing else is in it.
///
/// # Errors
///
/// If the file cannot be understood or written.
pub fn uninstall_deck_hooks(path: &Path) -> Result<Uninstalled, Error> {
    let mut settings = Settings::read(path)?;
    let (mut removed, mut kept) = (Vec::new(), Vec::new());
    let hooks = [(EventKind::Stop, "hook stop"), (EventKind::SessionStart, "hook session-start")];
    for hook in hooks.map(|(event, arguments)| Hook::new(event, arguments)) {
        if settings.remove_hook(&hook) {
            removed.push(hook.event());
        }
        if settings.has_hook(&hook) {
            kept.push(hook.event());
        }
    }
    if !removed.is_empty() {
        if settings.is_empty() && !path.is_symlink() {
            WRITER.remove(path)?;
        } else {
            settings.save()?;
        }
    }
    Ok(Uninstalled { path: path.to_string_lossy().into_owned(), removed, kept })
}
