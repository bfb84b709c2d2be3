use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use state_file::parse_json;

use crate::process::{Process, host_name, pid_namespace};

pub(super) const OWNER_FILE: &str = "owner.json";

/// The process that a mutex's `owner.json` names.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Owner {
    /// Its process id.
    pub pid: u32,
    /// Its host, or nothing if the file gives none.
    pub host: String,
    proof: Proof,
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
    sidewire: Proof,
}

/// What tells more surely than an id whether the owner lives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Proof {
    version: u32,
    /// The owner holds a kernel lock on this file for as long as it lives.
    kernel_lock: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pid_namespace: Option<String>,
}

impl Owner {
    /// This process, as the holder of a guard.
    pub(super) fn guard() -> Self {
        let proof = Proof { version: 1, kernel_lock: true, ..Proof::default() };
        Self { pid: std::process::id(), host: host_name(), proof }
    }

    /// `None` if there is no such process.
    pub(super) fn process(pid: u32) -> Option<Self> {
        let start = Process::find(pid)?.start;
        let proof = Proof { version: 1, kernel_lock: false, start, pid_namespace: pid_namespace() };
        Some(Self { pid, host: host_name(), proof })
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let Record { pid, host, sidewire: proof, .. } = parse_json(text).ok()?;
        (pid > 0).then_some(Self { pid, host, proof })
    }

    pub(super) fn to_line(&self, now: SystemTime) -> String {
        let record = Record {
            pid: self.pid,
            host: self.host.clone(),
            owner: format!("{}:{}", self.pid, self.host),
            created: now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs(),
            sidewire: self.proof.clone(),
        };
        serde_json::to_string(&record).unwrap_or_default() + "\n"
    }

    /// Whether the owner lives, given that nobody has its file locked. `None` if there is no
    /// telling from here.
    pub(super) fn lives_without_pulse(&self) -> Option<bool> {
        if self.proof.kernel_lock {
            return Some(false);
        }
        self.is_local().then(|| Process::find(self.pid).is_some_and(|now| !self.predates(&now)))
    }

    /// Whether this names the process `pid` here, and is not a guard, which releases for itself.
    pub(super) fn is(&self, pid: u32) -> bool {
        let is_reused = || Process::find(pid).is_some_and(|now| self.predates(&now));
        self.pid == pid && !self.proof.kernel_lock && self.is_local() && !is_reused()
    }

    fn predates(&self, namesake: &Process) -> bool {
        self.proof.start.zip(namesake.start).is_some_and(|(ours, theirs)| ours != theirs)
    }

    fn is_local(&self) -> bool {
        let here = host_name();
        // A hook may have recorded `hostname -s`.
        let same_host = here == self.host || here.split('.').next() == Some(&self.host);
        let namespace = &self.proof.pid_namespace;
        same_host && (namespace.is_none() || *namespace == pid_namespace())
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
            pid in 1_u32.., host: String, start: Option<u64>, cut: prop::sample::Index,
        ) {
            let owner = Owner { pid, host, proof: Proof { start, ..Proof::default() } };
            let line = owner.to_line(SystemTime::UNIX_EPOCH);
            let torn = &line.as_bytes()[..cut.index(line.len() - 1)];
            prop_assert_eq!(Owner::parse(&state_file::decode(torn)), None);
            prop_assert_eq!(Owner::parse(&line), Some(owner));
        }

        #[test]
        fn arbitrary_bytes_are_nobody(bytes: Vec<u8>) {
            prop_assert_eq!(Owner::parse(&state_file::decode(&bytes)), None);
        }
    }
}
