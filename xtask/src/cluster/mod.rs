//! `cargo xtask cluster`: the stores on several hosts that share a MooseFS mount.
//!
//! The task first starts itself again in new network, mount and PID namespaces. All that it makes
//! is inside those, so no packet leaves them, and the kernel clears up however the task ends.

mod late_writes;
mod network;
mod outages;
mod project;
mod sharing;
mod speed;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::build::{Build, Programs};
use crate::host::Host;
use crate::lab::Sharing;
use crate::stress::Plan;
use network::Cluster;

/// Each program that the cluster needs, and its Debian package.
const NEEDED: [(&str, &str); 8] = [
    ("mfsmaster", "moosefs-master"),
    ("mfschunkserver", "moosefs-chunkserver"),
    ("mfsmount", "moosefs-client"),
    ("ip", "iproute2"),
    ("unshare", "util-linux"),
    ("jq", "jq"),
    ("strace", "strace"),
    ("faketime", "faketime"),
];

/// What these stores keep stays on its host. They are stressed only if they are named, and then
/// with the home and the signal directory on the mount.
const LOCAL_STORES: [&str; 4] = ["interband", "signals", "telemetry", "decks"];

/// Names the directory of the programs to the process that runs inside the namespaces.
const PROGRAMS_VARIABLE: &str = "XTASK_CLUSTER_PROGRAMS";

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    plan: Plan,
    /// Which parts to run
    #[arg(long, value_delimiter = ',', default_value = "stress,sharing,speed,outages")]
    parts: Vec<Part>,
    #[command(flatten)]
    programs: Programs,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Part {
    /// The stress test, with its racers on three hosts
    Stress,
    /// Work that is shared, seen and cancelled across hosts, and clocks that differ
    Sharing,
    /// Waits, a fan-out and calls a second, against their targets
    Speed,
    /// A host that is killed, frozen or cut off in the middle of a job
    Outages,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        match std::env::var_os(PROGRAMS_VARIABLE) {
            // Only the first process of a new PID namespace has this id.
            Some(programs) if std::process::id() == 1 => self.run_inside(Path::new(&programs)),
            _ => {
                check_machine()?;
                restart_in_namespaces(&self.programs.or_build(Build::Release)?)
            }
        }
    }

    fn run_inside(&self, programs: &Path) -> Result<()> {
        let cluster = Cluster::start(programs)?;
        let hosts = ["host1", "host2", "host3"].iter().map(|name| cluster.add_host(name));
        let hosts = hosts.collect::<Result<Vec<_>>>()?;
        for part in &self.parts {
            println!("\n{part:?}\n");
            match part {
                Part::Stress => self.stress(&hosts)?,
                Part::Sharing => sharing::run(&hosts)?,
                Part::Speed => speed::run(&hosts)?,
                Part::Outages => outages::run(&cluster, &hosts[0])?,
            }
        }
        Ok(())
    }

    fn stress(&self, hosts: &[Arc<Host>]) -> Result<()> {
        let new_lab = |store: &str| {
            let is_in_project = !LOCAL_STORES.contains(&store);
            network::lab(hosts, if is_in_project { Sharing::Project } else { Sharing::Everything })
        };
        self.plan.run(|store| !LOCAL_STORES.contains(&store), new_lab)
    }
}

fn check_machine() -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the cluster needs Linux, for its namespaces");
    ensure!(rustix::process::geteuid().is_root(), "the cluster needs root, to make its hosts");
    ensure!(Path::new("/dev/fuse").exists(), "the cluster needs /dev/fuse, to mount MooseFS");
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    for (program, package) in NEEDED {
        let is_installed =
            std::env::split_paths(&search_path).any(|dir| dir.join(program).is_file());
        ensure!(is_installed, "the cluster needs {program}: install Debian's package {package}");
    }
    Ok(())
}

fn restart_in_namespaces(programs: &Path) -> Result<()> {
    // If we die, so does `unshare`, then its child, and with that one the whole PID namespace.
    let mut inside = Command::new("setpriv");
    inside.args([
        "--pdeathsig",
        "KILL",
        "unshare",
        "--net",
        "--pid",
        "--mount-proc",
        "--kill-child",
    ]);
    inside.arg(std::env::current_exe()?).args(std::env::args_os().skip(1));
    let status = inside.env(PROGRAMS_VARIABLE, programs).status().context("cannot run setpriv")?;
    ensure!(status.success(), "the cluster's run ended with {status}");
    Ok(())
}
