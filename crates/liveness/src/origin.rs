//! Where a pid was given out, which is the only place where it means anything.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::system;

/// Linux gives its first PID namespace, the one outside any container, this fixed number.
const FIRST_NAMESPACE: &str = "pid:[4026531836]";

// A process cannot leave its boot or its PID namespace, so each is read once, when first needed.
static PID_NAMESPACE: LazyLock<Option<String>> = LazyLock::new(system::pid_namespace);
static BOOT: LazyLock<Option<String>> = LazyLock::new(system::boot_id);
static MACHINE: LazyLock<Option<String>> = LazyLock::new(system::machine_id);

/// Each field is absent if the system, or the tool that wrote the record, does not give it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Origin {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pid_namespace: Option<String>,
    /// Random for each start of a kernel, and the same in all its containers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) boot: Option<String>,
    /// Kept across restarts, but copied with a disk image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) machine: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) host: Option<String>,
}

/// This machine's host name, as it is now.
pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

impl Origin {
    pub(crate) fn here() -> Self {
        Self {
            pid_namespace: PID_NAMESPACE.clone(),
            boot: BOOT.clone(),
            machine: MACHINE.clone(),
            host: Some(host_name()),
        }
    }

    /// The host name is the last resort, as it can change while a process runs.
    pub(crate) fn is_here(&self) -> bool {
        if self.pid_namespace.is_some() && self.pid_namespace != *PID_NAMESPACE {
            return false;
        }
        let same_kernel = matches(&self.boot, &BOOT).or_else(|| matches(&self.machine, &MACHINE));
        same_kernel.unwrap_or_else(|| self.host.as_deref().is_none_or(is_our_host_name))
    }

    /// Whether this is our machine before its last restart. Copies of one image share a machine id,
    /// and containers often a host name too, so both must match, outside any container.
    pub(crate) fn is_earlier_boot(&self) -> bool {
        matches(&self.boot, &BOOT) == Some(false)
            && matches(&self.machine, &MACHINE) == Some(true)
            && self.host == Some(host_name())
            && self.pid_namespace == *PID_NAMESPACE
            && !is_in_container()
    }
}

/// Whether this process has a PID namespace other than the machine's first.
pub(crate) fn is_in_container() -> bool {
    PID_NAMESPACE.as_deref().is_some_and(|ours| ours != FIRST_NAMESPACE)
}

/// `None` if either side is not known.
fn matches(theirs: &Option<String>, ours: &LazyLock<Option<String>>) -> Option<bool> {
    Some(theirs.as_ref()? == ours.as_ref()?)
}

fn is_our_host_name(name: &str) -> bool {
    let ours = host_name();
    // A shell hook may have recorded `hostname -s`.
    ours == name || ours.split('.').next() == Some(name)
}
