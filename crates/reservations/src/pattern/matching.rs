//! Whether a path matches a pattern.

use super::syntax::{CharSet, Glob, Readings, Step};

pub(super) fn matches(glob: &Glob, names: &[Vec<char>]) -> bool {
    let char_fits = |set: &CharSet, c: &char| set.contains(*c);
    let name_fits = |readings: &Readings, name: &Vec<char>| {
        readings.iter().any(|glob| sequence_matches(glob, name, char_fits))
    };
    sequence_matches(glob, names, name_fits)
}

/// After a mismatch, the latest wildcard takes one more item and matching resumes behind it. An
/// earlier wildcard never has to take more, so the time is at most the product of the lengths.
fn sequence_matches<T, I>(steps: &[Step<T>], items: &[I], fits: impl Fn(&T, &I) -> bool) -> bool {
    let (mut step, mut item) = (0, 0);
    let mut after_wildcard = None;
    loop {
        match (steps.get(step), items.get(item)) {
            (None, None) => return true,
            (Some(Step::Any), _) => {
                step += 1;
                after_wildcard = Some((step, item));
            }
            (Some(Step::One(wanted)), Some(found)) if fits(wanted, found) => {
                (step, item) = (step + 1, item + 1);
            }
            _ => match after_wildcard {
                Some((next_step, next_item)) if next_item < items.len() => {
                    (step, item) = (next_step, next_item + 1);
                    after_wildcard = Some((step, item));
                }
                _ => return false,
            },
        }
    }
}
