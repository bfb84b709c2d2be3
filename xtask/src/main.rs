//! The workspace's own chores, one module each. Run `cargo xtask --help`.
#![expect(clippy::print_stdout, reason = "this is a program for developers")]

mod bench;
mod build;
mod cluster;
mod demo;
mod dist;
mod fixtures;
mod host;
mod installs;
mod lab;
mod live;
mod picture;
mod scene;
mod stress;
mod syscalls;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Time whole processes beside their baselines, against the targets
    Bench(bench::Args),
    /// Run the stores on several hosts that share a MooseFS mount; needs root
    Cluster(cluster::Args),
    /// Land a small plan with stand-in agents that lie, break the check and conflict
    Demo(demo::Args),
    /// Build the archive to ship, in target/dist
    Dist,
    /// Generate the test fixtures, or a large swarm session
    Fixtures(fixtures::Args),
    /// Install in each supported way, and run the main job outside the checkout
    Installs,
    /// Run the real clients against a scripted model
    Live(live::Args),
    /// Make docs/top.svg from `sidewire top` during the demo's run
    Picture(picture::Args),
    /// Race processes over every store, kill them at random, and check what is left
    Stress(stress::Args),
    /// Kill each command that writes, and fail it, at each system call in turn; check its syncs
    Syscalls(syscalls::Args),
    #[command(hide = true)]
    PeakMemory(bench::PeakMemory),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => args.run(),
        Task::Cluster(args) => args.run(),
        Task::Demo(args) => args.run(),
        Task::Dist => dist::run(),
        Task::Fixtures(args) => args.run(),
        Task::Installs => installs::run(),
        Task::Live(args) => args.run(),
        Task::Picture(args) => args.run(),
        Task::Stress(args) => args.run(),
        Task::Syscalls(args) => args.run(),
        Task::PeakMemory(args) => args.run(),
    }
}
