//! Which input has which worker: `.signals/.inputs`.
//!
//! A name is made from what an input is when it is first seen, and from the inputs beside it. Both
//! may differ the next time, so the swarm remembers every name that it has given.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use state_file::{Name, Reader};
use swarm_verify::witness::Digest;
use swarm_verify::{Error, Session};

use crate::inputs;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Register {
    version: u32,
    /// By the [`key`] of the input, which may itself be long and need not be text.
    names: BTreeMap<String, Name>,
}

/// The name that each input has, or would be given now. Each comes with whether it is a file.
pub(crate) fn preview(session: &Session, inputs: &[(&OsStr, bool)]) -> Result<Vec<Name>, Error> {
    Register::read(session)?.name(inputs)
}

/// As [`preview`], and the names are then theirs for good. If another `map` has added inputs in
/// between, they may not be those of the preview.
pub(crate) fn assign(session: &Session, inputs: &[(&OsStr, bool)]) -> Result<Vec<Name>, Error> {
    let mut names = Vec::new();
    session.update_under_roster_lock(path(session), || {
        let mut register = Register::read(session)?;
        let known = register.names.len();
        names = register.name(inputs)?;
        Ok((register.names.len() > known).then(|| format!("{}\n", serde_json::json!(register))))
    })?;
    Ok(names)
}

/// What tells one input from another. `find .` and a glob list the same files, so a leading `./`
/// makes no difference.
pub(crate) fn key(input: &OsStr) -> String {
    Digest::of(input.as_bytes().strip_prefix(b"./").unwrap_or(input.as_bytes())).hex()
}

impl Register {
    fn read(session: &Session) -> Result<Self, Error> {
        let path = path(session);
        // A power loss may leave the file empty.
        let Some(file) = Reader::bulk().read(&path)?.filter(|file| file.metadata.len() > 0) else {
            return Ok(Self { version: VERSION, names: BTreeMap::new() });
        };
        Ok(file.versioned(&path, VERSION)?)
    }

    /// Adds the inputs that are new, and returns the names of them all.
    fn name(&mut self, inputs: &[(&OsStr, bool)]) -> Result<Vec<Name>, Error> {
        let is_new = |(input, _): &(&OsStr, bool)| !self.names.contains_key(&key(input));
        let new: Vec<_> = inputs.iter().copied().filter(is_new).collect();
        let names = inputs::names(&new, &self.names.values().collect::<Vec<_>>())?;
        self.names.extend(new.iter().map(|(input, _)| key(input)).zip(names));
        let name =
            |(input, _): &(&OsStr, bool)| Name::parse_visible(self.names[&key(input)].as_str());
        Ok(inputs.iter().map(name).collect::<Result<_, _>>()?)
    }
}

fn path(session: &Session) -> PathBuf {
    session.signals_dir().join(".inputs")
}
