//! `cargo xtask stress`: racing processes over every store, killed at random.
//!
//! Stores take turns. A turn is a [`Round`] in a fresh [`Lab`]: the store's module makes its
//! racers call the real programs, and returns an error if an invariant is broken.

mod checks;
mod racer;
mod round;
mod stores;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use fastrand::Rng;

use crate::build::Build;
use crate::lab::Lab;
use racer::{Outcome, Racer};
use round::{Round, Tally};
use stores::STORES;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only these stores
    stores: Vec<String>,
    /// Decides the calls, the victims and the delays, though not the scheduler [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this long, once each store has had as many rounds [default: 1m without --kills]
    #[arg(long, value_name = "DUR", value_parser = humantime::parse_duration)]
    duration: Option<Duration>,
    /// Stop after this many kills, in the same way
    #[arg(long, value_name = "N")]
    kills: Option<usize>,
    /// Use the programs in this directory, and build none
    #[arg(long, value_name = "DIR")]
    programs: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let names: Vec<_> = STORES.iter().map(|(name, _)| *name).collect();
        if let Some(unknown) = self.stores.iter().find(|store| !names.contains(&store.as_str())) {
            bail!("there is no store {unknown}: choose from {}", names.join(", "));
        }
        let is_wanted = |name| self.stores.is_empty() || self.stores.iter().any(|it| it == name);
        let wanted = STORES.iter().filter(|(name, _)| is_wanted(name));
        let mut stores: Vec<_> = wanted.map(|store| (store, Tally::default())).collect();
        let programs = match &self.programs {
            Some(dir) => dir.canonicalize()?,
            None => Build::Release.programs()?,
        };

        let seed = self.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
        let (mut rng, started) = (Rng::with_seed(seed), Instant::now());
        let mut rounds = 0;
        loop {
            rounds += 1;
            for ((name, play), tally) in &mut stores {
                let lab = Lab::new(&programs)?;
                if let Err(broken) = Round::play(&lab, rng.fork(), tally, *play) {
                    let files = lab.keep();
                    return Err(broken).with_context(|| {
                        format!("{name}, round {rounds} of seed {seed}; see {}", files.display())
                    });
                }
            }
            let kills = stores.iter().map(|(_, tally)| tally.kills).sum();
            if self.is_enough(started.elapsed(), kills) {
                break;
            }
        }
        print_table(&stores.iter().map(|((name, _), tally)| (*name, tally)).collect::<Vec<_>>());
        let took = started.elapsed().as_secs();
        println!("\nEvery invariant held: seed {seed}, {rounds} rounds of each store, {took} s.");
        Ok(())
    }

    fn is_enough(&self, elapsed: Duration, kills: usize) -> bool {
        let duration = self.duration.or(self.kills.is_none().then_some(Duration::from_mins(1)));
        duration.is_some_and(|limit| elapsed >= limit) || self.kills.is_some_and(|n| kills >= n)
    }
}

fn print_table(stores: &[(&str, &Tally)]) {
    let print_row = |name: &str, tallies: &[(&str, &Tally)]| {
        let sum = |of: fn(&Tally) -> usize| tallies.iter().map(|(_, it)| of(it)).sum::<usize>();
        let (calls, kills, litter) = (sum(|t| t.calls), sum(|t| t.kills), sum(|t| t.litter));
        println!("| {name:12} | {calls:9} | {kills:6} | {litter:20} |");
    };
    println!("| Store        | Processes | Killed | Temporary files left |");
    println!("|--------------|----------:|-------:|---------------------:|");
    stores.chunks(1).for_each(|store| print_row(store[0].0, store));
    print_row("all", stores);
}
