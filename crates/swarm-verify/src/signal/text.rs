use std::fmt::Write;
use std::time::SystemTime;

use chrono::{DateTime, SecondsFormat, Utc};

use super::{EXTRA_KEYS, QUOTES, STANDARD_KEYS, is_blank};
use crate::Error;

/// What a worker has to say, ready to be [written](Self::write).
#[derive(Clone, Debug, Default)]
pub struct Signal {
    /// Whether it failed.
    pub failed: bool,
    /// The path of what it made.
    pub output: Option<String>,
    /// The size of that, if it is not to be measured.
    pub size: Option<u64>,
    /// What went wrong.
    pub error: Option<String>,
    /// The trace that it is part of, if not the one in the swarm's `.trace` file.
    pub trace_id: Option<String>,
    /// The version of the output.
    pub version: Option<String>,
    /// The path of the version before.
    pub previous: Option<String>,
    extra: Vec<(String, String)>,
}

impl Signal {
    /// The worker has made `output`.
    pub fn success(output: impl Into<String>) -> Self {
        Self { output: Some(output.into()), ..Self::default() }
    }

    /// The worker has failed.
    pub fn failure(error: impl Into<String>) -> Self {
        Self { failed: true, error: Some(error.into()), ..Self::default() }
    }

    /// Sets an extra field, which [`Fields::get`](crate::Fields::get) reads back. Refuses a
    /// standard key, and one with characters outside `A-Z a-z 0-9 . _ -`.
    ///
    /// # Errors
    ///
    /// [`Error::Key`] for such a key.
    pub fn set_extra(&mut self, key: &str, value: impl Into<String>) -> Result<(), Error> {
        let refuse = |why| Err(Error::Key { key: state_file::shorten(key, 60).into(), why });
        if key.is_empty() || state_file::file_safe(key) != key.trim_matches('-') {
            return refuse("use letters, digits, \".\", \"_\" and, between them, \"-\"");
        }
        if STANDARD_KEYS.iter().any(|standard| standard.eq_ignore_ascii_case(key)) {
            return refuse("it is a standard key");
        }
        self.extra.retain(|(known, _)| !known.eq_ignore_ascii_case(key));
        self.extra.push((key.to_owned(), value.into()));
        Ok(())
    }

    pub(super) fn text(&self, now: SystemTime) -> String {
        let size = self.size.unwrap_or(0).to_string();
        let created_at = DateTime::<Utc>::from(now).to_rfc3339_opts(SecondsFormat::Micros, false);
        let extra_keys: Vec<_> = self.extra.iter().map(|(key, _)| key.as_str()).collect();
        let extra_keys = extra_keys.join(" ");
        let values = [
            self.output.as_deref(),
            Some(&size),
            Some(if self.failed { "fail" } else { "success" }),
            Some(&created_at),
            self.error.as_deref(),
            self.trace_id.as_deref(),
            self.version.as_deref(),
            self.previous.as_deref(),
        ];
        let given = STANDARD_KEYS.into_iter().zip(values).filter_map(|(k, v)| Some((k, v?)));
        let mut lines: Vec<_> = given.collect();
        if !self.extra.is_empty() && lines.last().is_some_and(|(key, _)| *key == "error") {
            lines.push((EXTRA_KEYS, &extra_keys));
        }
        lines.extend(self.extra.iter().map(|(key, value)| (key.as_str(), value.as_str())));

        let mut text = String::new();
        for (key, value) in lines {
            let _ = if needs_quotes(value) {
                writeln!(text, "{key}: {}", serde_json::Value::from(value))
            } else {
                writeln!(text, "{key}: {value}")
            };
        }
        text
    }
}

/// Whether a reader would change the value, or take part of it for another field.
fn needs_quotes(value: &str) -> bool {
    value.contains(char::is_control)
        || value.trim_matches(is_blank) != value
        || value.starts_with(QUOTES.map(|(open, _)| open))
}
