//! `{session}`, `{project}` and `{repo}` in the name of a guard.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use state_file::file_safe;

use crate::Error;

const SESSION: &str = "{session}";
const PROJECT: &str = "{project}";
const REPO: &str = "{repo}";

/// How much of a directory's path goes into a name, leaving room for the text around it.
const PATH_KEY_CHARS: usize = 120;

/// What each placeholder stands for, already safe as a part of a file name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Placeholders {
    pub(crate) session: Option<String>,
    pub(crate) project: Option<String>,
    pub(crate) repo: Option<String>,
}

impl Placeholders {
    pub(crate) fn fill(&self, name: &str) -> Result<String, Error> {
        // With `{sesion}` left in the name, callers who meant to have a guard each would share one.
        if let Some(typo) = unknown_placeholder(name) {
            let why = format!("{typo} is none of {SESSION}, {PROJECT} and {REPO}");
            return Err(Error::name(name, why));
        }
        let mut filled = name.to_owned();
        for (placeholder, value, what) in [
            (PROJECT, &self.project, "project"),
            (REPO, &self.repo, "repository"),
            (SESSION, &self.session, "session id"),
        ] {
            if !name.contains(placeholder) {
                continue;
            }
            let Some(value) = value else {
                return Err(Error::name(name, format!("there is no {what} for {placeholder}")));
            };
            filled = filled.replace(placeholder, value);
        }
        Ok(filled)
    }
}

/// `dir` with `_` for each `/`. A hash is added if another path could give the same text.
pub(crate) fn path_key(dir: &Path) -> String {
    let text = dir.to_string_lossy();
    let safe = file_safe(&text);
    if safe.len() <= PATH_KEY_CHARS && safe.replace('_', "/") == text {
        return safe;
    }
    // FNV-1a. The standard library's hasher may change between releases, and names must not.
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    let hash = dir.as_os_str().as_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step);
    format!("{}-{hash:016x}", &safe[safe.len().saturating_sub(PATH_KEY_CHARS)..])
}

/// The first word in braces that stands for nothing. A wildcard such as `{a,b}` is not one.
fn unknown_placeholder(name: &str) -> Option<&str> {
    let mut words = name.match_indices('{').filter_map(|(start, _)| word_in_braces(&name[start..]));
    words.find(|word| ![SESSION, PROJECT, REPO].contains(word))
}

/// The `{word}` that `text` starts with.
fn word_in_braces(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('{')?;
    let length = inside.find(|c: char| !c.is_alphanumeric() && !"_- ".contains(c))?;
    (length > 0 && inside[length..].starts_with('}')).then(|| &text[..length + 2])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_typo_is_found_among_any_other_text(
            before in r"(\{a,b\}|\{session\}|\{\}|\{|[é/*]){0,4}",
            word in "[a-zé_]{1,3}",
            after in r"(\{repo\}|\}|[é/*]){0,4}",
        ) {
            let (typo, name) = (format!("{{{word}}}"), format!("{before}{{{word}}}{after}"));
            prop_assert_eq!(unknown_placeholder(&name), Some(typo.as_str()));
        }
    }
}
