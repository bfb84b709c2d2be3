//! The workspace's own chores, one module each. Run `cargo xtask --help`.
#![expect(clippy::print_stdout, reason = "this is a program for developers")]

mod bench;
mod build;
mod demo;
mod dist;
mod fixtures;
mod installs;
mod lab;
mod live;
mod picture;
mod scene;
mod stress;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Time whole processes beside their baselines, against the targets
    Bench(bench::Args),
    /// Run a small real swarm with a failure, a false claim and a death
    Demo,
    /// Build the archive to ship, in target/dist
    Dist,
    /// Generate the test fixtures, or a large swarm session
    Fixtures(fixtures::Args),
    /// Install in each supported way, and run the main job outside the checkout
    Installs,
    /// Run the real Claude Code and Codex against a scripted model
    Live(live::Args),
    /// Make docs/top.svg from a real run of `sidewire top`
    Picture,
    /// Race processes over every store, kill them at random, and check what is left
    Stress(stress::Args),
    #[command(hide = true)]
    PeakMemory(bench::PeakMemory),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => args.run(),
        Task::Demo => demo::run(),
        Task::Dist => dist::archive().map(|archive| println!("{}", archive.display())),
        Task::Fixtures(args) => args.run(),
        Task::Installs => installs::run(),
        Task::Live(args) => args.run(),
        Task::Picture => picture::run(),
        Task::Stress(args) => args.run(),
        Task::PeakMemory(args) => args.run(),
    }
}
