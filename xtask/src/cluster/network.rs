//! The cluster itself: a MooseFS master and a chunk server, and hosts that mount their files.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use anyhow::{Context, Result, ensure};

use crate::host::Host;
use crate::lab::{Lab, Sharing, stdout_of};

/// Where each host mounts the shared files.
const SHARED: &str = "/run/cluster/shared";
const PROGRAMS: &str = "/run/cluster/bin";

/// Every host sees this directory, whatever befalls its network, as it is not on MooseFS. Jobs
/// note there what really happened.
pub(super) const NOTES: &str = "/run/cluster/notes";

pub(super) struct Cluster {
    /// The last part of the next host's address.
    next_address: AtomicU8,
}

impl Cluster {
    /// This process must be in network, mount and PID namespaces that were made for the purpose.
    pub(super) fn start(programs: &Path) -> Result<Self> {
        stdout_of(Command::new("mount").args(["-t", "tmpfs", "tmpfs", "/run"]))?;
        let servers = "/run/cluster/servers";
        [SHARED, PROGRAMS, NOTES, servers].iter().try_for_each(fs::create_dir_all)?;
        // Copied, because a host would not see them if they were under `/tmp`.
        for name in sidewire::programs().iter().map(clap::Command::get_name) {
            let program = programs.join(name);
            fs::copy(&program, Path::new(PROGRAMS).join(name))
                .with_context(|| format!("cannot copy {}", program.display()))?;
        }
        run_script(include_str!("servers.sh"), &[servers])?;
        Ok(Self { next_address: AtomicU8::new(2) })
    }

    pub(super) fn add_host(&self, name: &str) -> Result<Arc<Host>> {
        let host = Host::new(name.to_owned())?;
        let address = self.next_address.fetch_add(1, Ordering::Relaxed).to_string();
        ip(&format!("link add {name} type veth peer name eth0 netns {}", host.pid()))?;
        plug_in(&host)?;
        host.run(|| run_script(include_str!("boot.sh"), &[name, &address, SHARED]))?;
        Ok(Arc::new(host))
    }
}

/// A fresh project on the shared mount.
pub(super) fn lab(hosts: &[Arc<Host>], sharing: Sharing) -> Result<Lab> {
    Lab::on_hosts(Path::new(PROGRAMS), Path::new(SHARED), hosts, sharing)
}

pub(super) fn plug_in(host: &Host) -> Result<()> {
    ip(&format!("link set {} master switch up", host.name))
}

/// From now on the host's packets are lost. Nobody is told, as when a switch fails.
pub(super) fn unplug(host: &Host) -> Result<()> {
    ip(&format!("link set {} nomaster", host.name))
}

fn ip(line: &str) -> Result<()> {
    stdout_of(Command::new("ip").args(line.split(' '))).map(drop)
}

fn run_script(script: &str, arguments: &[&str]) -> Result<()> {
    let status = Command::new("bash").args(["-c", script, "bash"]).args(arguments).status()?;
    ensure!(status.success(), "the cluster did not start: its script ended with {status}");
    Ok(())
}
