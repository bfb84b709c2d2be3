//! The reservations that have ended behind an agent's back, kept until it has been told.
//!
//! They are in a file beside the agent's record, one pattern a line, which goes when that does.

use std::path::PathBuf;

use agents::Agents;
use state_file::{Name, Reader, Writer};

use crate::{Error, Event};

/// Notes a loss, if its holder is an agent session. A script has no hook that could tell it.
pub(crate) fn note(agents: &Agents, lost: &Event) -> Result<(), Error> {
    let name = Name::parse(&lost.holder)?;
    if matches!(agents.get(&name), Ok(Some(_))) {
        Writer::unsynced()
            .private()
            .append_line(&path(agents, &name), &lost.patterns.join("\n"))?;
    }
    Ok(())
}

/// The patterns that were noted since the last call.
pub(crate) fn take(agents: &Agents, name: &Name) -> Result<Vec<String>, Error> {
    let path = path(agents, name);
    let Some(file) = Reader::bulk().read(&path)? else { return Ok(Vec::new()) };
    Writer::unsynced().remove(&path)?;
    Ok(String::from_utf8_lossy(&file.bytes).lines().map(str::to_owned).collect())
}

pub(crate) fn path(agents: &Agents, name: &Name) -> PathBuf {
    agents.file_of(name, "lost")
}
