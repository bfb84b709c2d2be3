use std::time::Duration;

use state_file::Env;

use crate::contract::Contract;

/// What pruning leaves in a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retention {
    /// Older messages go.
    pub max_age: Duration,
    /// Only this many of the newest stay. Zero means any number.
    pub max_files: usize,
    /// The least time between two prunings.
    pub interval: Duration,
}

impl Retention {
    pub(crate) fn of(namespace: &str, channel: &str, env: &Env) -> Self {
        let whole = |name: &str| {
            let digits = env.text(name).filter(|text| text.bytes().all(|b| b.is_ascii_digit()));
            digits.map(|digits| digits.parse().unwrap_or(u64::MAX))
        };
        let scope: String = (namespace.chars().chain(['_']).chain(channel.chars()))
            .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' })
            .collect();
        let (hours, files) = Contract::of_channel(namespace, channel)
            .map_or((24, 256), |known| (known.keep_hours, known.keep_files));

        let seconds = whole(&format!("INTERBAND_RETENTION_{scope}_SECS"))
            .or_else(|| whole("INTERBAND_RETENTION_SECS"));
        let max_files =
            whole(&format!("INTERBAND_MAX_FILES_{scope}")).or_else(|| whole("INTERBAND_MAX_FILES"));
        Self {
            max_age: Duration::from_secs(seconds.unwrap_or(hours * 3600)),
            max_files: max_files.map_or(files, |n| usize::try_from(n).unwrap_or(usize::MAX)),
            interval: Duration::from_secs(whole("INTERBAND_PRUNE_INTERVAL_SECS").unwrap_or(300)),
        }
    }
}
