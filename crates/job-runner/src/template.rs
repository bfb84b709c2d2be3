//! Filling in `{}` and its kin, with no shell in between.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use state_file::shorten;

/// Programs that take the words after them for code. `ssh` hands them to a shell.
const SHELLS: [&str; 11] =
    ["ash", "bash", "csh", "dash", "fish", "ksh", "mksh", "sh", "ssh", "tcsh", "zsh"];

/// A placeholder such as `{id}`, and what it stands for.
pub type Placeholder = (&'static str, OsString);

/// A program and its arguments, in which there may be placeholders.
#[derive(Clone, Debug)]
pub struct CommandTemplate(Vec<OsString>);

impl CommandTemplate {
    /// The program comes first.
    pub fn new(words: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self(words.into_iter().map(Into::into).collect())
    }

    /// Its words, as they were given.
    pub fn words(&self) -> &[OsString] {
        &self.0
    }

    /// Whether any of its words has `text` in it.
    pub fn mentions(&self, text: &str) -> bool {
        self.0.iter().any(|word| word.to_string_lossy().contains(text))
    }

    /// The command for one job.
    ///
    /// ```
    /// use job_runner::CommandTemplate;
    ///
    /// let input = [("{}", "a (1).md".into())];
    /// assert!(CommandTemplate::new(["sh", "-c", "cat '{}'"]).fill(&input).is_err());
    /// assert!(CommandTemplate::new(["sh", "-c", "cat \"$1\"", "sh", "{}"]).fill(&input).is_ok());
    /// ```
    ///
    /// # Errors
    ///
    /// If a value could become code. Where a placeholder is part of a longer word that is given to a
    /// shell, or that follows `-c`, only plain characters pass. No quoting is trusted, because no
    /// two shells agree on it. A word that is nothing but the placeholder is meant to be what it is.
    pub fn fill(&self, placeholders: &[Placeholder]) -> Result<Vec<OsString>, String> {
        for (key, value) in placeholders.iter().filter(|(_, value)| !is_plain(value)) {
            if self.scripts().iter().any(|script| script != key && script.contains(key)) {
                let value = value.to_string_lossy();
                let advice = format!("pass it as an argument: sh -c '... \"$1\"' sh {key}");
                let value = shorten(&value, 100);
                return Err(format!("the shell would run \"{value}\" as code; {advice}"));
            }
        }
        Ok(self.0.iter().map(|word| fill(word, placeholders)).collect())
    }

    /// The words that may be code.
    fn scripts(&self) -> Vec<String> {
        let mut scripts = Vec::new();
        let mut is_after_shell = false;
        let mut is_after_script_flag = false;
        for word in self.0.iter().map(|word| word.to_string_lossy()) {
            if is_after_shell || is_after_script_flag || word.starts_with("--command=") {
                scripts.push(word.to_string());
            }
            is_after_shell |= SHELLS.contains(&word.rsplit('/').next().unwrap_or_default());
            is_after_script_flag =
                is_script_flag(&word) || is_after_script_flag && word.starts_with('-');
        }
        scripts
    }
}

/// Replaces each placeholder in one argument or path by its value, byte for byte.
///
/// A value is never searched for placeholders itself, and other braces stay as they are.
///
/// ```
/// let values = [("{}", "a {name}".into()), ("{name}", "a".into())];
/// assert_eq!(job_runner::fill("{name}: {} ${HOME}", &values), "a: a {name} ${HOME}");
/// ```
pub fn fill(template: impl AsRef<OsStr>, placeholders: &[Placeholder]) -> OsString {
    let mut rest = template.as_ref().as_bytes();
    let mut filled = Vec::with_capacity(rest.len());
    while let Some((first, after_first)) = rest.split_first() {
        let mut placeholders = placeholders.iter().filter(|(key, _)| !key.is_empty());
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

/// `-c`, alone or among other letters as in `-lc`.
fn is_script_flag(word: &str) -> bool {
    let letters = word.strip_prefix('-').unwrap_or_default();
    let is_cluster = letters.len() <= 4 && letters.chars().all(|c| c.is_ascii_alphabetic());
    word == "--command" || is_cluster && letters.ends_with('c') && letters != "exec"
}

fn is_plain(value: &OsStr) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./=:,@%+".contains(c);
    value.to_str().is_some_and(|value| value.chars().all(is_plain))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn passes(command: &str, value: &str) -> bool {
        CommandTemplate::new(command.split('|')).fill(&[("{}", value.into())]).is_ok()
    }

    #[test]
    fn only_a_plain_value_goes_into_a_script() {
        let scripts = [
            "sh|-c|echo \"$(basename {})\"",
            "/bin/bash|-c|-e|echo {}",
            "env|bash|-c|--|echo '{}'",
            "flock|lock|-c|echo {}",
            "su|-lc|echo {}",
            "su|--command=echo {}",
            "python3|-c|print('{}')",
        ];
        for command in scripts {
            assert!(passes(command, "src/größe-1.md"), "{command}");
            assert!(!passes(command, "a b") && !passes(command, "$(id)"), "{command}");
        }
    }

    #[test]
    fn any_value_goes_into_an_argument() {
        let arguments =
            ["sh|-c|cat \"$1\"|sh|{}", "sh|-c|{}", "echo|read {}", "codex|exec|-c|a=b|read {}"];
        assert_eq!(arguments.map(|command| passes(command, "$(id) x")), [true; 4]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_value_is_filled_in_unchanged(value: Vec<u8>, around in "[^{]*") {
            let filled = fill(format!("{around}{{}}{around}"), &[("{}", OsString::from_vec(value.clone()))]);
            prop_assert_eq!(filled.as_bytes(), [around.as_bytes(), &value, around.as_bytes()].concat());
        }
    }
}
