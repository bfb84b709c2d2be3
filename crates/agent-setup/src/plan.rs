//! Changes to the user's files, worked out in memory before any is made.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry::{Occupied, Vacant};
use std::path::{Path, PathBuf};

use serde_json::Value;
use state_file::Reader;
use toml_edit::DocumentMut;

use crate::Error;
use crate::receipt::{Entry, Insertion, Receipt, WRITER};
use crate::settings::{Hook, Settings};
use crate::{Change, Summary};

/// The files of one receipt, as they will be.
pub(crate) struct Plan {
    receipt_path: PathBuf,
    stored: Option<Receipt>,
    pub(crate) receipt: Receipt,
    is_undoing: bool,
    settings: BTreeMap<PathBuf, Settings>,
    texts: BTreeMap<PathBuf, TextFile>,
    changes: Vec<Change>,
}

/// Bytes rather than text, so that a file keeps whatever encoding it has.
struct TextFile {
    stored: Vec<u8>,
    planned: Vec<u8>,
}

impl Plan {
    /// A plan that changes nothing yet. `base` is the folder that is set up, and holds the receipt.
    pub(crate) fn new(base: &Path, receipt_path: PathBuf) -> Result<Self, Error> {
        let stored = Receipt::read(&receipt_path)?;
        Ok(Self {
            receipt: stored.clone().unwrap_or_default().applied_to(base, &receipt_path),
            receipt_path,
            stored,
            is_undoing: false,
            settings: BTreeMap::new(),
            texts: BTreeMap::new(),
            changes: Vec::new(),
        })
    }

    /// A plan for hooks that run `program`. Those of a program that has since moved are taken out.
    pub(crate) fn installing(
        base: &Path,
        receipt_path: PathBuf,
        program: &str,
    ) -> Result<Self, Error> {
        let mut plan = Self::new(base, receipt_path)?;
        if shlex::split(&plan.receipt.program) != shlex::split(program) {
            plan.take_out_all(&mut Summary::default())?;
            plan.changes.clear();
            plan.receipt.program = program.to_owned();
        }
        Ok(plan)
    }

    /// A plan that takes out all that the receipt lists, and then removes the receipt.
    pub(crate) fn undoing(
        base: &Path,
        receipt_path: PathBuf,
        summary: &mut Summary,
    ) -> Result<Self, Error> {
        let mut plan = Self { is_undoing: true, ..Self::new(base, receipt_path)? };
        plan.take_out_all(summary)?;
        Ok(plan)
    }

    pub(crate) fn changes(&self) -> Vec<Change> {
        self.changes.clone()
    }

    pub(crate) fn settings(&mut self, file: &Path) -> Result<&mut Settings, Error> {
        Ok(match self.settings.entry(file.to_owned()) {
            Occupied(entry) => entry.into_mut(),
            Vacant(entry) => entry.insert(Settings::read(file)?),
        })
    }

    pub(crate) fn text(&mut self, file: &Path) -> Result<String, Error> {
        Ok(state_file::decode(self.bytes(file)?).into_owned())
    }

    pub(crate) fn add_hook(&mut self, file: &Path, what: &str, hook: &Hook) -> Result<(), Error> {
        if self.settings(file)?.has_hook(hook) {
            return Ok(());
        }
        for entry in self.receipt.entries.clone().iter().filter(|entry| entry.file == file) {
            if let Insertion::Json(addition) = &entry.insertion {
                self.settings(file)?.remove_earlier_form(hook, addition);
            }
        }
        let addition = self.settings(file)?.add_hook(hook)?;
        self.record_insertion(file, what, Insertion::Json(addition));
        Ok(())
    }

    pub(crate) fn add_value(
        &mut self,
        file: &Path,
        what: &str,
        keys: &[&str],
        value: Value,
    ) -> Result<(), Error> {
        if let Some(addition) = self.settings(file)?.add_value(keys, value)? {
            self.record_insertion(file, what, Insertion::Json(addition));
        }
        Ok(())
    }

    /// Takes out a hook that is in no receipt.
    pub(crate) fn remove_hook(
        &mut self,
        file: &Path,
        what: &str,
        hook: &Hook,
    ) -> Result<(), Error> {
        if self.settings(file)?.remove_hook(hook) {
            self.add_change(Change::removed(what, file));
        }
        Ok(())
    }

    /// Makes `text` the whole of a file that is ours alone, in place of what we put there before.
    /// Returns `false`, and changes nothing, if the file holds anything else.
    pub(crate) fn put_file(&mut self, file: &Path, what: &str, text: &str) -> Result<bool, Error> {
        let present = self.text(file)?;
        if present == text {
            return Ok(true);
        }
        let is_ours = |entry: &Entry| {
            entry.file == file && entry.insertion == Insertion::Text(present.clone())
        };
        if !present.is_empty() && !self.receipt.entries.iter().any(is_ours) {
            return Ok(false);
        }
        self.receipt.entries.retain(|entry| entry.file != file);
        self.bytes(file)?.clear();
        self.append(file, what, text).map(|()| true)
    }

    /// Appends whole lines.
    pub(crate) fn append(&mut self, file: &Path, what: &str, lines: &str) -> Result<(), Error> {
        let bytes = self.bytes(file)?;
        let is_at_line_start = bytes.last().is_none_or(|last| *last == b'\n');
        let text = if is_at_line_start { lines.to_owned() } else { format!("\n{lines}") };
        bytes.extend(text.as_bytes());
        self.record_insertion(file, what, Insertion::Text(text));
        Ok(())
    }

    /// The receipt is written before the files and removed after them, so that whenever this is
    /// killed, the receipt lists all that is in them.
    pub(crate) fn carry_out(self) -> Result<(), Error> {
        if !self.is_undoing && self.stored.as_ref() != Some(&self.receipt) {
            self.receipt.write(&self.receipt_path)?;
        }
        let is_ours = |file: &PathBuf| self.is_undoing && self.receipt.created.contains(file);
        for (file, settings) in &self.settings {
            if is_ours(file) && settings.is_empty() {
                WRITER.remove(file)?;
            } else {
                settings.save()?;
            }
        }
        for (file, text) in &self.texts {
            if is_ours(file) && text.planned.is_empty() {
                WRITER.remove(file)?;
            } else if text.planned != text.stored {
                WRITER.edit(file, &text.planned)?;
            }
        }
        if self.is_undoing {
            WRITER.remove(&self.receipt_path)?;
            let mut created = self.receipt.created;
            created.sort();
            for dir in created.iter().rev() {
                // This fails for a file, and for a folder that holds anything, as it should.
                let _ = std::fs::remove_dir(dir);
            }
        }
        Ok(())
    }

    fn bytes(&mut self, file: &Path) -> Result<&mut Vec<u8>, Error> {
        let text = match self.texts.entry(file.to_owned()) {
            Occupied(entry) => entry.into_mut(),
            Vacant(entry) => {
                let stored = Reader::record().read(file)?.map(|it| it.bytes).unwrap_or_default();
                entry.insert(TextFile { planned: stored.clone(), stored })
            }
        };
        Ok(&mut text.planned)
    }

    fn record_insertion(&mut self, file: &Path, what: &str, insertion: Insertion) {
        let missing = file.ancestors().take_while(|path| path.symlink_metadata().is_err());
        for path in missing.map(Path::to_owned) {
            if !self.receipt.created.contains(&path) {
                self.receipt.created.push(path);
            }
        }
        // The receipt lists it already if something, such as `git clean`, has taken it out since.
        let entries = self.receipt.entries.iter_mut().filter(|entry| entry.file == file);
        let listed =
            entries.map(|entry| &mut entry.insertion).find(|it| it.is_for_same(&insertion));
        match (listed, insertion) {
            (Some(Insertion::Json(listed)), Insertion::Json(newer)) => listed.renew(newer),
            (Some(_), _) => {}
            (None, insertion) => {
                self.receipt.entries.push(Entry {
                    file: file.into(),
                    what: what.into(),
                    insertion,
                });
            }
        }
        self.add_change(Change::added(what, file));
    }

    fn add_change(&mut self, change: Change) {
        if !self.changes.contains(&change) {
            self.changes.push(change);
        }
    }

    fn take_out_all(&mut self, summary: &mut Summary) -> Result<(), Error> {
        let entries = std::mem::take(&mut self.receipt.entries);
        for Entry { file, what, insertion } in entries.iter().rev() {
            if !file.starts_with(&self.receipt.base) && is_another_users(file) {
                let note = format!("Have the owner of {} take {what} out.", file.display());
                summary.left_to_do.push(note);
                continue;
            }
            let was_there = match insertion {
                Insertion::Json(addition) => self.settings(file)?.undo(addition),
                Insertion::Text(text) => remove_text(file, self.bytes(file)?, text),
            };
            if was_there {
                self.add_change(Change::removed(what, file));
                continue;
            }
            let note = format!("Look at {}: {what} had been changed or removed.", file.display());
            if file.exists() && !summary.left_to_do.contains(&note) {
                summary.left_to_do.push(note);
            }
        }
        Ok(())
    }
}

/// Each user who sets a shared project up adds to the one receipt, and to files in their own home.
fn is_another_users(file: &Path) -> bool {
    let opened = std::fs::File::options().read(true).write(true).open(file);
    opened.is_err_and(|cause| cause.kind() == std::io::ErrorKind::PermissionDenied)
}

/// Removes appended text, unless what follows it may depend on it.
fn remove_text(file: &Path, bytes: &mut Vec<u8>, text: &str) -> bool {
    let Some(start) = bytes.windows(text.len().max(1)).rposition(|it| it == text.as_bytes()) else {
        return false;
    };
    let (before, after) = (&bytes[..start], &bytes[start + text.len()..]);
    if file.extension().is_some_and(|it| it == "toml") && has_grown(text, bytes) {
        return false;
    }
    // The text may start by ending the line before it, which must not run into a later one.
    let needs_break = !after.is_empty() && before.last().is_some_and(|last| *last != b'\n');
    *bytes = [before, if needs_break { b"\n" } else { b"" }, after].concat();
    true
}

/// Whether the TOML table that we appended has gained a key in `file`. Without our lines that key
/// would fall to the table before, or be left in a server that has no command.
fn has_grown(appended: &str, file: &[u8]) -> bool {
    let keys = |text: &str| {
        let document = text.parse::<DocumentMut>().ok()?;
        Some(document.get("mcp_servers")?.get("sidewire")?.as_table_like()?.len())
    };
    keys(appended) != keys(&state_file::decode(file))
}
