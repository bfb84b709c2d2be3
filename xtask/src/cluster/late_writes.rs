//! A host is lost between reading a store and writing it, and comes back after another has written.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;

use super::network;
use super::project::{Project, eventually, finish};
use crate::host::Host;

const SURVIVOR: usize = 0;
const LOST: usize = 1;

/// Stops a command at its first sync: it holds the lock, has read, and has yet to rename.
const STOPPING: &str = "strace -f -o $NOTES/trace --trace=fsync --inject=fsync:signal=STOP:when=1";

pub(super) struct Write {
    pub(super) name: &'static str,
    setup: &'static str,
    /// Both hosts run it.
    command: &'static str,
    /// Prints the name of each host whose write is in the store.
    look: &'static str,
}

pub(super) const WRITES: [Write; 4] = [
    Write {
        name: "checkpoint write",
        setup: "sidewire checkpoint write --bead b --phase p --step first",
        command: "sidewire checkpoint write --bead b --phase p --step $HOST",
        look: "sidewire checkpoint show",
    },
    Write {
        name: "inbox send",
        setup: "sidewire team create t --as ann; sidewire inbox send ann first",
        command: "sidewire inbox send ann hello",
        look: "sidewire inbox read --as ann --json | jq -r '.[1:][].from'",
    },
    Write {
        name: "task claim",
        setup: "sidewire team create t --as ann; sidewire task add Job --id job",
        command: "sidewire task claim job",
        look: "sidewire task show job --json | jq -r .owner",
    },
    Write {
        name: "files reserve",
        setup: "sidewire files reserve docs --as ann",
        command: "sidewire files reserve src",
        look: "sidewire files list",
    },
];

impl Write {
    /// Fails if a write that was acknowledged, on either host, is not in the store at the end.
    pub(super) fn interrupt(&self, lost: &Arc<Host>, survivor: &Arc<Host>) -> Result<()> {
        let project = Project::new(&[survivor.clone(), lost.clone()])?;
        project.sh(SURVIVOR, self.setup)?;
        let late = project.start(LOST, &format!("{STOPPING} {}", self.command))?;
        eventually("the write stops", || Ok(project.note("trace").contains("stopped by")))
            .with_context(|| project.log(LOST))?;

        network::unplug(lost)?;
        let write = || Ok(finish(project.start(SURVIVOR, self.command)?)?.success());
        eventually("the survivor can write", write).with_context(|| project.log(SURVIVOR))?;
        network::plug_in(lost)?;
        lost.signal(Signal::CONT)?;
        let was_acknowledged = finish(late)?.success();

        project
            .expect(SURVIVOR, self.look, &survivor.name)
            .context("the survivor's write is lost")?;
        let is_stored = project.sh(SURVIVOR, self.look)?.contains(&lost.name);
        ensure!(is_stored || !was_acknowledged, "the late write was acknowledged, and is lost");
        Ok(())
    }
}
