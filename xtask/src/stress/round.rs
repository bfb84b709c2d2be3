//! One turn of one store.

use std::collections::HashMap;
use std::panic::Location;
use std::sync::{Barrier, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use walkdir::WalkDir;

use super::Racer;
use crate::lab::Lab;

/// How many processes run at once, unless a store asks for another number.
pub(super) const RACERS: usize = 4;

/// Each round picks one of these as the share of its risky calls that get a SIGKILL. The high
/// ones make many kills for their time, and the low one leaves more calls to race to their end.
const KILL_SHARES: [f64; 3] = [0.5, 0.85, 0.95];

/// What a store's module does with its round.
pub(super) type Play = fn(&mut Round) -> Result<()>;

pub(super) struct Round<'a> {
    pub(super) lab: &'a Lab,
    rng: Rng,
    kill_share: f64,
    tally: &'a SharedTally,
}

/// What is kept of a store from round to round.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) rounds: usize,
    pub(super) calls: usize,
    /// Only those that ended a live process.
    pub(super) kills: usize,
    /// Temporary files left behind, each of which shows a kill in the middle of a write.
    pub(super) litter: usize,
    /// For each call in the source, the longest delay before its kill.
    pub(super) longest_delay: HashMap<&'static Location<'static>, Duration>,
}

#[derive(Default)]
pub(super) struct SharedTally(Mutex<Tally>);

impl<'a> Round<'a> {
    pub(super) fn play(
        lab: &'a Lab,
        mut rng: Rng,
        tally: &'a SharedTally,
        play: Play,
    ) -> Result<()> {
        let kill_share = KILL_SHARES[rng.usize(..KILL_SHARES.len())];
        lab.visit(|| {
            play(&mut Self { lab, rng, kill_share, tally })?;
            let files = WalkDir::new(lab.path("..")).into_iter().flatten();
            let litter = files.filter(|file| file.file_name().to_string_lossy().contains("-tmp."));
            let litter = litter.count();
            let mut tally = tally.get();
            tally.litter += litter;
            tally.rounds += 1;
            Ok(())
        })
    }

    /// A caller with no rival, for setting up and for the last look.
    pub(super) fn alone(&mut self) -> Racer<'a> {
        self.racer(0)
    }

    /// Lets the racers go together, and returns what each of them returned.
    pub(super) fn race<T: Send>(
        &mut self,
        run: impl Fn(&mut Racer) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.race_of(RACERS, run)
    }

    /// A [`race`](Self::race) of any number of racers.
    pub(super) fn race_of<T: Send>(
        &mut self,
        racers: usize,
        run: impl Fn(&mut Racer) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (start, run) = (&Barrier::new(racers), &run);
        let racers: Vec<_> = (0..racers).map(|id| self.racer(id)).collect();
        self.lab.at_once(racers.into_iter().map(|mut racer| {
            move || {
                start.wait();
                run(&mut racer)
            }
        }))
    }

    /// A race in which each racer takes `steps` steps, each under a mark of its own. Returns every
    /// mark, with what its step returned.
    pub(super) fn steps<T: Send>(
        &mut self,
        steps: usize,
        step: impl Fn(&mut Racer, &str) -> Result<T> + Sync,
    ) -> Result<Vec<(String, T)>> {
        let by_racer = self.race(|racer| {
            let take = |number| {
                let mark = racer.mark(number);
                step(racer, &mark).map(|result| (mark, result))
            };
            (0..steps).map(take).collect::<Result<Vec<_>>>()
        })?;
        Ok(by_racer.into_iter().flatten().collect())
    }

    fn racer(&mut self, id: usize) -> Racer<'a> {
        Racer::new(id, self.lab, self.rng.fork(), self.kill_share, self.tally)
    }
}

impl SharedTally {
    pub(super) fn get(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
