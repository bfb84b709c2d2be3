//! A person's Markdown file, of which one line is ours.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use state_file::Reader;

use super::{Phase, markdown};
use crate::workflow::DURABLE;
use crate::{Error, time};

const FOLDERS: [&str; 2] = ["docs/brainstorms", "docs/plans"];

pub(super) struct Artifact(PathBuf);

/// How a file stores an ASCII character. That is all we need to know to edit it.
#[derive(Clone, Copy)]
enum Encoding {
    Bytes,
    Utf16Le,
    Utf16Be,
}

impl Artifact {
    pub(super) fn at(path: PathBuf) -> Result<Self, Error> {
        if is_artifact(&path) || path.canonicalize().is_ok_and(|real| is_artifact(&real)) {
            Ok(Self(path))
        } else {
            Err(Error::NotArtifact(path))
        }
    }

    /// What the phase line says, if there is one.
    pub(super) fn phase(&self) -> Result<Option<String>, Error> {
        Ok(phase_in(&self.read()?))
    }

    pub(super) fn set_phase(&self, phase: Phase, now: SystemTime) -> Result<(), Error> {
        let value = format!("{phase} (as of {})", time::iso(now));
        Ok(DURABLE.edit(&self.0, &with_phase(self.read()?, &value))?)
    }

    fn read(&self) -> Result<Vec<u8>, Error> {
        let missing = io::Error::new(ErrorKind::NotFound, "there is no such file");
        let file = Reader::bulk().read(&self.0)?;
        Ok(file.ok_or_else(|| state_file::Error::io("read", &self.0, missing))?.bytes)
    }
}

fn is_artifact(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    // A folder that the path leaves again does not count.
    let mut above = path.ancestors().skip(1).take_while(|dir| !dir.ends_with(Component::ParentDir));
    (extension == "md" || extension == "markdown")
        && above.any(|dir| FOLDERS.iter().any(|folder| dir.ends_with(folder)))
}

fn phase_in(file: &[u8]) -> Option<String> {
    let (encoding, start) = Encoding::of(file);
    markdown::phase(&encoding.outline(&file[start..])).map(str::to_owned)
}

fn with_phase(mut file: Vec<u8>, value: &str) -> Vec<u8> {
    let (encoding, start) = Encoding::of(&file);
    let (range, text) = markdown::set_phase(&encoding.outline(&file[start..]), value);
    let offset = |unit| start + unit * encoding.width();
    file.splice(offset(range.start)..offset(range.end), encoding.encode(&text));
    file
}

impl Encoding {
    /// The encoding, and the length of its byte order mark.
    fn of(file: &[u8]) -> (Self, usize) {
        match file {
            [0xEF, 0xBB, 0xBF, ..] => (Self::Bytes, 3),
            [0xFF, 0xFE, ..] => (Self::Utf16Le, 2),
            [0xFE, 0xFF, ..] => (Self::Utf16Be, 2),
            [1..=127, 0, ..] => (Self::Utf16Le, 0),
            [0, 1..=127, ..] => (Self::Utf16Be, 0),
            _ => (Self::Bytes, 0),
        }
    }

    fn width(self) -> usize {
        if matches!(self, Self::Bytes) { 1 } else { 2 }
    }

    /// One ASCII character for each code unit, so that a position in it is one in the file.
    fn outline(self, body: &[u8]) -> String {
        let ascii = |unit: &[u8]| match (self, unit) {
            (Self::Bytes, &[c]) | (Self::Utf16Le, &[c, 0]) | (Self::Utf16Be, &[0, c])
                if c.is_ascii() =>
            {
                char::from(c)
            }
            _ => '?',
        };
        body.chunks_exact(self.width()).map(ascii).collect()
    }

    fn encode(self, ascii: &str) -> Vec<u8> {
        match self {
            Self::Bytes => ascii.into(),
            Self::Utf16Le => ascii.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => ascii.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const MARKDOWN: &str =
        r"((---|\+\+\+|```|~~~~|# é|\*\*Bead:\*\*|\*\*Phase:\*\* x| |a)?(\n|\r\n|\r)?){0,12}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn a_phase_is_read_back_from_any_bytes(file: Vec<u8>) {
            prop_assert_eq!(phase_in(&with_phase(file, "done")), Some("done".into()));
        }

        #[test]
        fn a_second_phase_takes_the_place_of_the_first_in_any_encoding(text in MARKDOWN) {
            let once = String::from_utf8(with_phase(text.clone().into(), "done")).unwrap();
            prop_assert_eq!(phase_in(once.as_bytes()), Some("done".into()));
            for encoding in [Encoding::Bytes, Encoding::Utf16Le, Encoding::Utf16Be] {
                let saved = |text: &str| encoding.encode(&format!("\u{feff}{text}"));
                prop_assert_eq!(with_phase(with_phase(saved(&text), "planned"), "done"), saved(&once));
            }
        }
    }
}
