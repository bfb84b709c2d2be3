//! A person's Markdown file, of which one line is ours.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use state_file::{Reader, Writer, decode, decode_strict, splice_text};

use super::{Phase, markdown};
use crate::{Error, time};

const FOLDERS: [&str; 2] = ["docs/brainstorms", "docs/plans"];

pub(super) struct Artifact(PathBuf);

/// What an artifact says of itself.
pub(super) struct Header {
    /// What its phase line says, which need not be a phase.
    pub(super) phase: Option<String>,
    /// The bead that it is about, if that is not the one that was asked for.
    pub(super) other_bead: Option<String>,
}

impl Artifact {
    pub(super) fn at(path: PathBuf) -> Result<Self, Error> {
        if !is_artifact(&path) && !path.canonicalize().is_ok_and(|real| is_artifact(&real)) {
            return Err(Error::NotArtifact(path));
        }
        if matches!(path.try_exists(), Ok(false)) {
            return Err(missing(&path));
        }
        Ok(Self(path))
    }

    pub(super) fn header(&self, bead: &str) -> Result<Header, Error> {
        let bytes = self.read()?;
        let text = decode(&bytes);
        Ok(Header {
            phase: markdown::phase(&text).map(str::to_owned),
            other_bead: markdown::other_bead(&text, bead).map(str::to_owned),
        })
    }

    pub(super) fn set_phase(&self, phase: Phase, now: SystemTime) -> Result<(), Error> {
        let value = format!("{phase} (as of {})", time::iso(now));
        Ok(Writer::synced().edit(&self.0, &with_phase(&self.read()?, &value))?)
    }

    /// Its bytes, which are valid text.
    fn read(&self) -> Result<Vec<u8>, Error> {
        let file = Reader::bulk().read(&self.0)?.ok_or_else(|| missing(&self.0))?;
        decode_strict(&file.bytes, &self.0)?;
        Ok(file.bytes)
    }
}

fn missing(path: &Path) -> Error {
    let cause = io::Error::new(ErrorKind::NotFound, "there is no such file");
    state_file::Error::io("read", path, cause).into()
}

fn is_artifact(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    // A folder that the path leaves again does not count.
    let mut above = path.ancestors().skip(1).take_while(|dir| !dir.ends_with(Component::ParentDir));
    (extension == "md" || extension == "markdown")
        && above.any(|dir| FOLDERS.iter().any(|folder| dir.ends_with(folder)))
}

fn with_phase(file: &[u8], value: &str) -> Vec<u8> {
    let (range, new) = markdown::set_phase(&decode(file), value);
    splice_text(file, range, &new)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const MARKDOWN: &str = r"((---|\+\+\+|```|~~~~|# é|\*\*Bead:\*\*|\*\*Phase:\*\* x|- \*\*Phase:\*\* `done`| — 😀| |a)?(\n|\r\n|\r)?){0,12}";

    fn phase_in(file: &[u8]) -> Option<String> {
        markdown::phase(&decode(file)).map(str::to_owned)
    }

    const ENCODINGS: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn a_phase_is_read_back_from_any_bytes(file: Vec<u8>) {
            prop_assert_eq!(phase_in(&with_phase(&file, "done")), Some("done".into()));
        }

        #[test]
        fn a_second_phase_takes_the_place_of_the_first_in_any_encoding(text in MARKDOWN) {
            let (first, second) = ("planned (as of then)", "done (as of now)");
            let once = String::from_utf8(with_phase(text.as_bytes(), second)).unwrap();
            prop_assert_eq!(phase_in(once.as_bytes()), Some("done".into()));
            for encode in ENCODINGS {
                let saved = |text: &str| encode(&format!("\u{feff}{text}"));
                prop_assert_eq!(with_phase(&with_phase(&saved(&text), first), second), saved(&once));
            }
        }
    }
}
