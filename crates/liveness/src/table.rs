//! Looking processes up in the system's table. Nothing else in sidewire reads that.

use std::path::Path;

use crate::{Descriptor, ProcessInfo, system};

impl ProcessInfo {
    /// `None` if there is no such process, or if the system hides it.
    pub fn of(pid: u32) -> Option<Self> {
        system::info(pid)
    }

    /// Every process that can be seen. `None` if they cannot be listed, as in a sandbox that has
    /// kept the `/proc` of another PID namespace. The list is not of one instant.
    pub fn all() -> Option<Vec<Self>> {
        Some(system::all_pids()?.into_iter().filter_map(Self::of).collect())
    }

    /// Those that hold a kernel lock on `file`, as far as [`descriptors`](Self::descriptors) can
    /// tell. It is slow.
    pub fn holding_lock_on(file: &Path) -> Vec<Self> {
        let mut all = Self::all().unwrap_or_default();
        all.retain(|process| process.descriptors(file).iter().any(|it| it.holds_lock));
        all
    }

    /// Its descriptors of `file`. Only Linux tells, and only to a user who may look.
    pub fn descriptors(&self, file: &Path) -> Vec<Descriptor> {
        file.canonicalize().map_or(Vec::new(), |file| system::descriptors(self.pid, &file))
    }
}
