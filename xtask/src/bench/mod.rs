//! `cargo xtask bench`: a module for each topic, which adds its rows to the table.

mod harness;
mod measure;

mod agents;
mod board;
mod decks;
mod drain;
mod files;
mod guards;
mod landing;
mod mcp;
mod messages;
mod swarm;
mod teams;
mod workflow;

use anyhow::{Result, bail, ensure};

use crate::build::{Build, Programs};
use crate::lab::Lab;
pub(crate) use harness::Bench;
pub(crate) use measure::PeakMemory;

type Topic = fn(&mut Bench, &Lab) -> Result<()>;

const TOPICS: &[(&str, Topic)] = &[
    // Each gets a lab of its own.
    ("messages", messages::run),
    ("swarm", swarm::run),
    ("teams", teams::run),
    ("drain", drain::run),
    ("landing", landing::run),
    ("files", files::run),
    ("agents", agents::run),
    ("mcp", mcp::run),
    ("decks", decks::run),
    ("guards", guards::run),
    ("workflow", workflow::run),
    ("board", board::run),
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only these topics
    topics: Vec<String>,
    /// Measure the static programs that `dist` ships, against their tighter targets
    #[arg(long)]
    dist: bool,
    #[command(flatten)]
    programs: Programs,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let names: Vec<_> = TOPICS.iter().map(|(name, _)| *name).collect();
        if let Some(unknown) = self.topics.iter().find(|topic| !names.contains(&topic.as_str())) {
            bail!("there is no topic {unknown}: choose from {}", names.join(", "));
        }
        let build = if self.dist { Build::Dist } else { Build::Release };
        let programs = self.programs.or_build(build)?;
        // Installing copies them. As the linker leaves it, a file is cached in small pages, and is
        // slower to map.
        let installed = tempfile::tempdir()?;
        for name in sidewire::programs().iter().map(clap::Command::get_name) {
            std::fs::copy(programs.join(name), installed.path().join(name))?;
        }
        let mut bench = Bench::new(build);
        for (name, topic) in TOPICS {
            if self.topics.is_empty() || self.topics.iter().any(|wanted| wanted == name) {
                topic(&mut bench, &Lab::new(installed.path())?)?;
            }
        }
        ensure!(bench.missed() == 0, "{} of the targets were missed", bench.missed());
        Ok(())
    }
}
