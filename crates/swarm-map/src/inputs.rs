//! The inputs of a `map`: reading a list of them, and naming a worker after each.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use state_file::{Name, decode_strict};
use swarm_verify::witness::Digest;

use crate::Error;

const MAX_INPUTS: usize = 200_000;

/// The longest name that is made from text, before any suffix.
const MAX_TEXT_BYTES: usize = 60;

/// The longest stem that is kept whole. With a suffix it is still a valid name.
const MAX_STEM_BYTES: usize = 160;

/// The inputs in a list, which `source` names in errors.
///
/// A list is text with an input a line, whose blank lines and outer spaces are dropped. If it has a
/// NUL byte, as from `find -print0`, there is an input before each of those, and every byte counts.
///
/// ```
/// let inputs = swarm_map::parse_inputs(b"\xEF\xBB\xBFa b \r\n\r\n-c\r\n", "list".as_ref())?;
/// assert_eq!(inputs, ["a b", "-c"]);
/// # Ok::<(), swarm_map::Error>(())
/// ```
///
/// # Errors
///
/// If it is neither, or has over 200,000 inputs, which is what a swarm's roster is sure to hold.
pub fn parse_inputs(list: &[u8], source: &Path) -> Result<Vec<OsString>, Error> {
    let refuse = |why: &str| Err(Error::Input(format!("cannot read {}: {why}", source.display())));
    let inputs: Vec<OsString> = match decode_strict(list, source) {
        Ok(text) if !text.contains('\0') => {
            let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
            lines.take(MAX_INPUTS + 1).map(OsString::from).collect()
        }
        Err(not_text) if !list.contains(&0) => return Err(not_text.into()),
        _ => {
            let items = list.split(|byte| *byte == 0).filter(|item| !item.is_empty());
            items.take(MAX_INPUTS + 1).map(|item| OsStr::from_bytes(item).to_owned()).collect()
        }
    };
    if inputs.iter().any(|input| input == "\n" || input == "\r") {
        return refuse("it has both NUL bytes and lines; save it as UTF-8");
    }
    if inputs.len() > MAX_INPUTS {
        return refuse(&format!("it is over the limit of {MAX_INPUTS} inputs"));
    }
    Ok(inputs)
}

/// A name for each input, which must all differ. Each comes with whether it is a file.
///
/// Where several would have one name, or one that is `taken`, in any letter case, each gets a suffix
/// made from its whole input. So a name depends on which inputs there are, and never on their order.
pub(crate) fn names(
    inputs: &[(&OsStr, bool)],
    taken: &[&Name],
) -> Result<Vec<Name>, state_file::Error> {
    let mut names: Vec<_> =
        inputs.iter().map(|(input, is_file)| plain_name(input, *is_file)).collect();
    // A suffixed name may in turn equal another input's. The whole digest settles that.
    for digits in [6, 16] {
        let clashing =
            clashing(names.iter().map(String::as_str).chain(taken.iter().map(|it| it.as_str())));
        for (name, (input, _)) in names.iter_mut().zip(inputs) {
            if clashing.contains(&name.to_lowercase()) {
                *name = format!("{name}-{}", suffix(input, digits));
            }
        }
    }
    names.into_iter().map(Name::parse_visible).collect()
}

fn clashing<'a>(names: impl Iterator<Item = &'a str>) -> HashSet<String> {
    let mut counts: HashMap<_, usize> = HashMap::new();
    names.for_each(|name| *counts.entry(name.to_lowercase()).or_default() += 1);
    counts.into_iter().filter(|(_, count)| *count > 1).map(|(name, _)| name).collect()
}

fn plain_name(input: &OsStr, is_file: bool) -> String {
    let source = Path::new(input).file_stem().filter(|_| is_file).unwrap_or(input);
    if let Some(stem) = source.to_str().filter(|stem| is_file && is_usable(stem)) {
        return stem.to_owned();
    }
    let keep = |c: char| if c.is_alphanumeric() || matches!(c, '.' | '-') { c } else { '_' };
    let safe: String = source.to_string_lossy().chars().map(keep).collect();
    let safe = safe
        .trim_start_matches(['.', '-', '_'])
        .replace(".done", "_done")
        .replace(".fail", "_fail");
    match &safe[..safe.floor_char_boundary(MAX_TEXT_BYTES)] {
        "" => format!("input-{}", suffix(input, 6)),
        start if start.len() < safe.len() => format!("{start}-{}", suffix(input, 6)),
        _ => safe,
    }
}

/// Whether a stem can be a worker's name on the roster and on a command line, as it is.
fn is_usable(stem: &str) -> bool {
    Name::parse_visible(stem).is_ok()
        && stem.len() <= MAX_STEM_BYTES
        && stem.trim() == stem
        && !stem.starts_with(['-', '\u{feff}'])
        && !stem.ends_with(".done")
        && !stem.ends_with(".fail")
}

fn suffix(input: &OsStr, digits: usize) -> String {
    Digest::of(input.as_bytes()).hex().split_off(16 - digits)
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_file_is_named_by_its_stem_and_text_by_a_safe_form() {
        let inputs = [
            ("prompts/my notes.v2.md", true),
            ("src/.env", true),
            ("--fix the $(tests)", false),
            ("日本語", false),
            ("???", false),
            ("a/api.md", true),
            ("b/API.md", true),
        ];
        let names =
            names(&inputs.map(|(input, is_file)| (OsStr::new(input), is_file)), &[]).unwrap();
        let names: Vec<_> = names.iter().map(Name::as_str).collect();
        // A later release must give these very names, or it would not resume our swarms.
        assert_eq!(
            names.join("|"),
            "my notes.v2|env|fix_the___tests_|日本語|input-c376d4|api-f7604e|API-8f7b95"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_inputs_get_distinct_names_whatever_their_order(
            inputs in btree_set(r"(?s)([aA./ _-]|.){0,4}(x{70,220})?", 1..20),
            is_file: bool,
        ) {
            let mut inputs: Vec<_> = inputs.iter().map(|input| (OsStr::new(input), is_file)).collect();
            let forwards = names(&inputs, &[]).unwrap();
            let distinct: HashSet<_> = forwards.iter().map(|name| name.as_str().to_lowercase()).collect();
            prop_assert_eq!(distinct.len(), inputs.len());
            inputs.reverse();
            prop_assert!(names(&inputs, &[]).unwrap().iter().rev().eq(&forwards));
        }

        #[test]
        fn a_list_gives_the_same_inputs_however_it_was_saved(lines in vec(r"[^\x00\r\n\s\u{feff}]([^\x00\r\n]{0,9}[^\x00\s])?", 1..9)) {
            let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let saved: [Vec<u8>; 5] = [
                lines.join("\n").into(),
                format!("\u{feff}{}\r\n\r\n", lines.join("\r\n \r\n")).into(),
                lines.join("\r").into(),
                format!("{}\0", lines.join("\0")).into(),
                utf16(format!("\u{feff}{}", lines.join("\r\n"))),
            ];
            for list in saved {
                prop_assert_eq!(&parse_inputs(&list, "list".as_ref()).unwrap(), &lines.iter().map(OsString::from).collect::<Vec<_>>());
            }
        }
    }
}
