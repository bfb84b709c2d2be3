use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

/// Environment variables as a value, so that callers and tests can supply their own.
///
/// An empty variable counts as unset.
///
/// ```
/// let env = state_file::Env::from_iter([("HOME", "/home/a"), ("EMPTY", "")]);
/// assert_eq!(env.path("HOME"), Some("/home/a".into()));
/// assert_eq!(env.text("EMPTY"), None);
/// ```
#[derive(Clone, Debug)]
pub struct Env(Source);

#[derive(Clone, Debug)]
enum Source {
    Process,
    Fixed(BTreeMap<String, OsString>),
}

impl Env {
    /// The environment of this process, read on demand.
    pub fn process() -> Self {
        Self(Source::Process)
    }

    /// No variables at all.
    pub fn empty() -> Self {
        Self(Source::Fixed(BTreeMap::new()))
    }

    /// The variable as text; bytes that are not UTF-8 become U+FFFD.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.get(name)?.to_string_lossy().into_owned())
    }

    /// The variable as a path.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from)
    }

    fn get(&self, name: &str) -> Option<OsString> {
        let value = match &self.0 {
            Source::Process => std::env::var_os(name),
            Source::Fixed(variables) => variables.get(name).cloned(),
        };
        value.filter(|value| !value.is_empty())
    }
}

impl<K: Into<String>, V: Into<OsString>> FromIterator<(K, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let pairs = pairs.into_iter().map(|(k, v)| (k.into(), v.into()));
        Self(Source::Fixed(pairs.collect()))
    }
}
