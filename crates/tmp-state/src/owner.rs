use std::time::{Duration, SystemTime};

use liveness::{Life, Process, host_name};
use serde::{Deserialize, Serialize};
use state_file::parse_json;

pub(crate) const OWNER_FILE: &str = "owner.json";

/// The process that a mutex's `owner.json` names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    /// Its process id.
    pub pid: u32,
    /// Its host, or nothing if the file gives none.
    pub host: String,
    identity: Identity,
}

/// The keys that shell hooks write, then ours.
#[derive(Serialize, Deserialize)]
struct Record {
    pid: u32,
    #[serde(default)]
    host: String,
    #[serde(skip_deserializing)]
    owner: String,
    #[serde(skip_deserializing)]
    created: u64,
    #[serde(default)]
    sidewire: Identity,
}

/// What tells more surely than a pid whether the owner lives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Identity {
    version: u32,
    /// The owner holds a kernel lock on this file for as long as it lives.
    kernel_lock: bool,
    /// The first release recorded this and `pid_namespace`, in place of `process`.
    #[serde(skip_serializing)]
    start: Option<u64>,
    #[serde(skip_serializing)]
    pid_namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    process: Option<Process>,
    /// For how many milliseconds the owner asks not to be taken for stale.
    #[serde(skip_serializing_if = "Option::is_none")]
    lease_ms: Option<u64>,
}

impl Owner {
    /// This process, as the holder of a guard.
    pub(crate) fn guard() -> Self {
        let identity = Identity { version: 1, kernel_lock: true, ..Identity::default() };
        Self { pid: std::process::id(), host: host_name(), identity }
    }

    /// A process that holds no kernel lock.
    pub(crate) fn process(process: Process, lease: Option<Duration>) -> Self {
        let pid = process.pid();
        let identity = Identity {
            version: 1,
            process: Some(process),
            lease_ms: lease.and_then(|lease| lease.as_millis().try_into().ok()),
            ..Identity::default()
        };
        Self { pid, host: host_name(), identity }
    }

    /// `written_at` is the file's mtime. A process that started after it is not the owner.
    pub(crate) fn parse(text: &str, written_at: Option<SystemTime>) -> Option<Self> {
        let record: Record = parse_json(text).ok()?;
        if record.pid == 0 {
            return None;
        }
        let process = record.process(written_at);
        let identity = Identity { process: Some(process), ..record.sidewire };
        Some(Self { pid: record.pid, host: record.host, identity })
    }

    pub(crate) fn to_line(&self, now: SystemTime) -> String {
        let record = Record {
            pid: self.pid,
            host: self.host.clone(),
            owner: format!("{}:{}", self.pid, self.host),
            created: now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs(),
            sidewire: self.identity.clone(),
        };
        serde_json::to_string(&record).unwrap_or_default() + "\n"
    }

    pub(crate) fn lease(&self) -> Option<Duration> {
        self.identity.lease_ms.filter(|&millis| millis > 0).map(Duration::from_millis)
    }

    /// Whether the owner lives, given that nobody has a lock on its file.
    pub(crate) fn life_if_unlocked(&self) -> Life {
        if self.identity.kernel_lock {
            return Life::Dead;
        }
        self.identity.process.as_ref().map_or(Life::Unknown, Process::life)
    }

    /// Whether the mutex was taken for the process that has `pid` here, or had it last. That is
    /// never so for a guard, which releases for itself.
    pub(crate) fn is_process(&self, pid: u32) -> bool {
        let Some(process) = &self.identity.process else { return false };
        if self.identity.kernel_lock || self.pid != pid || !process.is_here() {
            return false;
        }
        let is_pid_reused = process.life() == Life::Dead && Process::find(pid).is_some();
        !is_pid_reused
    }
}

impl Record {
    fn process(&self, written_at: Option<SystemTime>) -> Process {
        if let Some(process) = &self.sidewire.process {
            return process.clone();
        }
        let mut process = Process::with_pid(self.pid).on_host(&self.host);
        if let Some(namespace) = &self.sidewire.pid_namespace {
            process = process.in_namespace(namespace);
        }
        match (self.sidewire.start, written_at) {
            (Some(start), _) => process.started(start),
            (None, Some(time)) => process.seen_at(time),
            (None, None) => process,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_owner_is_read_back_and_a_torn_one_is_nobody(
            pid in 1_u32.., host: String, start: u64, cut: prop::sample::Index,
        ) {
            let process = Process::with_pid(pid).on_host(&host).started(start);
            let owner = Owner { host, ..Owner::process(process, None) };
            let line = owner.to_line(SystemTime::UNIX_EPOCH);
            let torn = &line.as_bytes()[..cut.index(line.len() - 1)];
            prop_assert_eq!(Owner::parse(&state_file::decode(torn), None), None);
            prop_assert_eq!(Owner::parse(&line, None), Some(owner));
        }

        #[test]
        fn arbitrary_bytes_are_nobody(bytes: Vec<u8>) {
            prop_assert_eq!(Owner::parse(&state_file::decode(&bytes), None), None);
        }
    }
}
