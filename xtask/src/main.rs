//! The workspace's own chores, one module each. Run `cargo xtask --help`.
#![expect(clippy::print_stdout, reason = "this is a program for developers")]

mod bench;
mod build;
mod demo;
mod fixtures;
mod lab;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Time whole processes beside their baselines, against the targets
    Bench(bench::Args),
    /// Run a small real swarm with a failure, a false claim and a death
    Demo,
    /// Generate the test fixtures, or a large swarm session
    Fixtures(fixtures::Args),
    #[command(hide = true)]
    PeakMemory(bench::PeakMemory),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => args.run(),
        Task::Demo => demo::run(),
        Task::Fixtures(args) => args.run(),
        Task::PeakMemory(args) => args.run(),
    }
}
