//! A *guest* is a person or a script that has written to a team without joining it. It gets an
//! inbox, so that it can be answered, and no broadcasts.

use liveness::Life;
use team_store::files::FolderLock;
use team_store::{AgentId, Config, Team};

use crate::file::InboxFile;
use crate::{Error, Filter, Inbox, Message};

/// A guest for whom mail waits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Guest {
    /// The name under which it wrote.
    pub name: AgentId,
    /// Its unread messages, oldest first.
    pub unread: Vec<Message>,
}

/// Those with unread mail who have written to the team without joining it. Changes nothing.
///
/// # Errors
/// If the roster or the folder of the inboxes cannot be read.
pub fn guests(team: &Team) -> Result<Vec<Guest>, Error> {
    let _lock = team.lock_to_read(team.dir())?;
    let config = team.read_config()?;
    let mut guests = Vec::new();
    for entry in state_file::list_dir(&team.inboxes_dir())? {
        let file = entry.file_name();
        let name = file.to_str().and_then(|file| file.strip_suffix(".json")?.parse().ok());
        let Some(name) = name.filter(|name: &AgentId| !config.has_member(name.as_str())) else {
            continue;
        };
        let inbox = Inbox::of(team, &name);
        if inbox.has_direct_mail() && is_guest(team, &name) {
            guests.push(Guest { unread: inbox.select(Filter::unread())?.messages, name });
        }
    }
    Ok(guests)
}

/// Whether someone who is not on the roster is a guest. A former member has an inbox too.
pub(crate) fn is_guest(team: &Team, name: &AgentId) -> bool {
    Inbox::of(team, name).exists()
        && team.store().life_of(name.as_str()) != Life::Dead
        && !team.has_left_since(name.as_str(), None)
}

/// Gives a sender who is not a member an inbox.
pub(crate) fn admit(
    team: &Team,
    lock: &FolderLock,
    config: &Config,
    sender: &AgentId,
) -> Result<(), Error> {
    let inbox = Inbox::of(team, sender);
    if config.has_member(sender.as_str()) || inbox.exists() {
        return Ok(());
    }
    InboxFile::read(&inbox.path)?.rewrite(|message| Ok(Some(message)), None)?.write(lock)
}
