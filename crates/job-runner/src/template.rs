use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "ksh", "zsh"];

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

/// Whether [filling](fill) `command` would have a shell run `value` as code, as in
/// `sh -c 'echo {}'` with `a; rm b`. A script that is nothing but the placeholder is meant to.
///
/// ```
/// use job_runner::becomes_shell_code;
///
/// assert!(becomes_shell_code(&["sh", "-c", "cat {}"], "{}", "a (1).md".as_ref()));
/// assert!(!becomes_shell_code(&["sh", "-c", "cat '{}'"], "{}", "a (1).md".as_ref()));
/// assert!(!becomes_shell_code(&["sh", "-c", "cat \"$1\"", "sh", "{}"], "{}", "a; b".as_ref()));
/// ```
pub fn becomes_shell_code(command: &[impl AsRef<OsStr>], placeholder: &str, value: &OsStr) -> bool {
    let words: Vec<_> = command.iter().map(|word| word.as_ref().to_string_lossy()).collect();
    let is_shell = |word: &str| SHELLS.contains(&word.rsplit('/').next().unwrap_or(word));
    let is_script_flag =
        |word: &str| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    let from_shell = words.iter().skip_while(|word| !is_shell(word));
    let Some(script) = from_shell.skip_while(|word| !is_script_flag(word)).nth(1) else {
        return false;
    };
    let is_special_at = |(at, _): (usize, &str)| {
        let special: &[u8] = match open_quote(&script[..at]) {
            Some('\'') => b"'",
            Some(_) => b"\"$`\\",
            None => b"'\"$`\\;&|<>()\n",
        };
        value.as_bytes().iter().any(|byte| special.contains(byte))
    };
    script != placeholder && script.match_indices(placeholder).any(is_special_at)
}

/// The quotation mark that is open at the end of `script`.
fn open_quote(script: &str) -> Option<char> {
    let (mut open, mut chars) = (None, script.chars());
    while let Some(c) = chars.next() {
        match (open, c) {
            (None | Some('"'), '\\') => drop(chars.next()),
            (None, '\'' | '"') => open = Some(c),
            (Some(quote), _) if quote == c => open = None,
            _ => {}
        }
    }
    open
}
