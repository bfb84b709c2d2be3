use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// Replaces each placeholder in one argument or path by its value, byte for byte.
///
/// A value is never searched for placeholders itself, and other braces stay as they are.
///
/// ```
/// use std::ffi::OsStr;
///
/// let values = [("{}", OsStr::new("a {name}")), ("{name}", OsStr::new("a"))];
/// assert_eq!(job_runner::fill("{name}: {} ${HOME}", &values), "a: a {name} ${HOME}");
/// ```
pub fn fill(template: impl AsRef<OsStr>, values: &[(&str, &OsStr)]) -> OsString {
    let mut rest = template.as_ref().as_bytes();
    let mut filled = Vec::with_capacity(rest.len());
    while let Some((first, after_first)) = rest.split_first() {
        let mut placeholders = values.iter().filter(|(key, _)| !key.is_empty());
        match placeholders.find(|(key, _)| rest.starts_with(key.as_bytes())) {
            Some((key, value)) => {
                filled.extend_from_slice(value.as_bytes());
                rest = &rest[key.len()..];
            }
            None => {
                filled.push(*first);
                rest = after_first;
            }
        }
    }
    OsString::from_vec(filled)
}
