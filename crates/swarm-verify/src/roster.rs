//! Who is expected: `.signals/.roster`, a name a line.

use std::collections::BTreeSet;
use std::path::PathBuf;

use state_file::{Name, Reader};

use crate::claims::file_names;
use crate::session::WRITER;
use crate::{Error, Session, Warning};

impl Session {
    /// Adds workers to the roster, creating the session if need be. Adding one twice is harmless.
    pub fn expect(&self, names: &[Name]) -> Result<(), Error> {
        let mut roster = self.read_roster(&mut Vec::new())?;
        let mut new = Vec::new();
        for name in names {
            if roster.insert(Name::parse_visible(name.as_str())?) {
                new.push(name.as_str());
            }
        }
        WRITER.create_dir(self.signals_dir())?;
        if !new.is_empty() {
            WRITER.append_line(&self.roster_path(), &new.join("\n"))?;
        }
        Ok(())
    }

    /// As [`expect`](Self::expect), and forgets their earlier attempts, so that a wait which
    /// starts before they are relaunched cannot see those. A running worker is left alone.
    pub fn expect_fresh(&self, names: &[Name]) -> Result<(), Error> {
        self.expect(names)?;
        let mut idle = BTreeSet::new();
        for name in names {
            if self.wrapper(name).forget_if_gone()? {
                idle.insert(name);
            }
        }
        self.set_aside(&idle)
    }

    /// Hides each signal of these workers as `.NAME.done.earlier` or `.NAME.fail.earlier`.
    pub(crate) fn set_aside(&self, names: &BTreeSet<&Name>) -> Result<(), Error> {
        let places = self.places(&mut Vec::new());
        for name in names {
            for place in places.of(name) {
                for file in file_names(name) {
                    let hidden = place.dir.join(format!(".{file}.earlier"));
                    let file = place.dir.join(file);
                    if file.symlink_metadata().is_ok() {
                        WRITER.rename(&file, &hidden)?;
                    }
                }
            }
        }
        Ok(())
    }

    pub(crate) fn read_roster(&self, warnings: &mut Vec<Warning>) -> Result<BTreeSet<Name>, Error> {
        let path = self.roster_path();
        let text = Reader::bulk().text(&path)?.unwrap_or_default();
        let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        let mut refuse = |cause| warnings.push(Warning::about(&path, cause));
        Ok(lines.filter_map(|line| Name::parse_visible(line).map_err(&mut refuse).ok()).collect())
    }

    pub(crate) fn roster_path(&self) -> PathBuf {
        self.signals_dir().join(".roster")
    }
}
