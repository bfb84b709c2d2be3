//! Which stores are stressed, for how long, and whose turn is next.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use fastrand::Rng;

use super::round::{Play, Round, SharedTally, Tally};
use super::stores::STORES;
use crate::host::join;
use crate::lab::Lab;

#[derive(clap::Args)]
pub(crate) struct Plan {
    /// Only these stores
    stores: Vec<String>,
    /// Decides the calls, the victims and the delays, though not the scheduler [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this long, once each store has had a round [default: 1m without --kills]
    #[arg(long, value_name = "DUR", value_parser = humantime::parse_duration)]
    duration: Option<Duration>,
    /// Stop after this many kills, in the same way
    #[arg(long, value_name = "N")]
    kills: Option<usize>,
    /// Play this many rounds at a time, each in a project of its own
    #[arg(long, short, value_name = "N", default_value = "2")]
    jobs: NonZeroUsize,
}

struct Store {
    name: &'static str,
    play: Play,
    tally: SharedTally,
    turns: Mutex<Turns>,
}

struct Turns {
    rng: Rng,
    begun: usize,
    playing: usize,
    spent: Duration,
}

impl Plan {
    /// Plays the stores that were named, or else those for which `is_usual` holds. Each round
    /// gets a lab from `new_lab`. Both are given the store's name.
    pub(crate) fn run(
        &self,
        is_usual: impl Fn(&str) -> bool,
        new_lab: impl Fn(&str) -> Result<Lab> + Sync,
    ) -> Result<()> {
        let seed = self.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
        let stores = self.chosen_stores(is_usual, seed)?;
        let (started, has_failed) = (Instant::now(), AtomicBool::new(false));
        let play_until_enough = || {
            while !has_failed.load(Ordering::Relaxed) && !self.is_enough(&stores, started) {
                let store = next_store(&stores).context("there is no store to stress")?;
                store
                    .play_round(&new_lab, seed)
                    .inspect_err(|_| has_failed.store(true, Ordering::Relaxed))?;
            }
            anyhow::Ok(())
        };
        std::thread::scope(|scope| {
            let players: Vec<_> =
                (0..self.jobs.get()).map(|_| scope.spawn(play_until_enough)).collect();
            players.into_iter().try_for_each(join)
        })?;
        print_table(&stores);
        println!("\nEvery invariant held: seed {seed}, {} s.", started.elapsed().as_secs());
        Ok(())
    }

    fn chosen_stores(&self, is_usual: impl Fn(&str) -> bool, seed: u64) -> Result<Vec<Store>> {
        let names: Vec<_> = STORES.iter().map(|(name, _)| *name).collect();
        if let Some(unknown) = self.stores.iter().find(|store| !names.contains(&store.as_str())) {
            bail!("there is no store {unknown}: choose from {}", names.join(", "));
        }
        let is_chosen = |name: &str| match self.stores.as_slice() {
            [] => is_usual(name),
            named => named.iter().any(|store| store == name),
        };
        let mut rng = Rng::with_seed(seed);
        let store = |&(name, play): &(&'static str, Play)| {
            let turns = Turns { rng: rng.fork(), begun: 0, playing: 0, spent: Duration::ZERO };
            Store { name, play, tally: SharedTally::default(), turns: Mutex::new(turns) }
        };
        Ok(STORES.iter().map(store).filter(|store| is_chosen(store.name)).collect())
    }

    fn is_enough(&self, stores: &[Store], started: Instant) -> bool {
        if stores.iter().any(|store| store.turns().begun == 0) {
            return false;
        }
        let kills: usize = stores.iter().map(|store| store.tally.get().kills).sum();
        let duration = self.duration.or(self.kills.is_none().then_some(Duration::from_mins(1)));
        duration.is_some_and(|limit| started.elapsed() >= limit)
            || self.kills.is_some_and(|enough| kills >= enough)
    }
}

/// Each store gets the same time, so that one with slow rounds does not hold up the rest.
fn next_store(stores: &[Store]) -> Option<&Store> {
    stores.iter().min_by_key(|store| {
        let turns = store.turns();
        (turns.playing, turns.spent)
    })
}

impl Store {
    fn play_round(&self, new_lab: impl Fn(&str) -> Result<Lab>, seed: u64) -> Result<()> {
        let (number, rng) = {
            let mut turns = self.turns();
            turns.begun += 1;
            turns.playing += 1;
            (turns.begun, turns.rng.fork())
        };
        let (started, lab) = (Instant::now(), new_lab(self.name)?);
        if let Err(broken) = Round::play(&lab, rng, &self.tally, self.play) {
            let files = match lab.keep() {
                Ok(files) => format!("see {}", files.display()),
                Err(error) => format!("its files were not kept: {error}"),
            };
            return Err(
                broken.context(format!("{}, round {number} of seed {seed}; {files}", self.name))
            );
        }
        let mut turns = self.turns();
        turns.playing -= 1;
        turns.spent += started.elapsed();
        Ok(())
    }

    fn turns(&self) -> MutexGuard<'_, Turns> {
        self.turns.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn print_table(stores: &[Store]) {
    let print_row = |name: &str, stores: &[Store]| {
        let sum = |of: fn(&Tally) -> usize| -> usize {
            stores.iter().map(|store| of(&store.tally.get())).sum()
        };
        let (rounds, calls) = (sum(|tally| tally.rounds), sum(|tally| tally.calls));
        let (kills, litter) = (sum(|tally| tally.kills), sum(|tally| tally.litter));
        println!("| {name:12} | {rounds:6} | {calls:9} | {kills:6} | {litter:20} |");
    };
    println!("| Store        | Rounds | Processes | Killed | Temporary files left |");
    println!("|--------------|-------:|----------:|-------:|---------------------:|");
    for store in stores {
        print_row(store.name, std::slice::from_ref(store));
    }
    print_row("all", stores);
}
