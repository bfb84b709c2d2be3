//! The text around the tasks of a plan. Many tasks share a passage, so each is stored once, in a file
//! that is named for its content and never changes.

use std::collections::HashSet;
use std::path::PathBuf;

use sha2::{Digest, Sha256};
use state_file::{Name, Reader};
use team_store::Damage;

use crate::Error;
use crate::folder::{Folder, names_in};
use crate::writes::{Step, Writes};

const PASSAGES: &str = "passages";

pub(crate) fn name(text: &str) -> String {
    Sha256::digest(text)[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn names(folder: Folder<'_>) -> Result<HashSet<String>, Error> {
    Ok(names_in(&folder.extra(PASSAGES))?.collect())
}

/// A passage that has gone is an error: it may be what tells a worker to keep off production.
pub(crate) fn read(folder: Folder<'_>, name: &str) -> Result<String, Error> {
    let path = folder.extra(PASSAGES).join(Name::parse(name)?);
    let gone = || Damage::unreadable(&path, "it has gone; import its plan again");
    Ok(Reader::bulk().text(&path)?.ok_or_else(gone)?)
}

pub(crate) fn files(folder: Folder<'_>, texts: Vec<String>) -> Vec<(PathBuf, Vec<u8>)> {
    let dir = folder.extra(PASSAGES);
    texts.into_iter().map(|text| (dir.join(name(&text)), text.into_bytes())).collect()
}

pub(crate) fn discard<'a>(folder: Folder<'_>, names: impl Iterator<Item = &'a String>) -> Writes {
    let dir = folder.extra(PASSAGES);
    names.map(|name| Step::Discard(dir.join(name))).fold(Writes::default(), Writes::then)
}
