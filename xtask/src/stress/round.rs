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

/// How many processes run at once.
pub(super) const RACERS: usize = 4;

/// What a store's module does with its round.
pub(super) type Play = fn(&mut Round) -> Result<()>;

pub(super) struct Round<'a> {
    pub(super) lab: &'a Lab,
    rng: Rng,
    tally: Shared<'a>,
}

/// What is kept of a store from round to round.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) calls: usize,
    /// Only those that ended a live process.
    pub(super) kills: usize,
    /// Temporary files left behind, each of which shows a kill in the middle of a write.
    pub(super) litter: usize,
    /// For each call in the source, the longest delay before its kill.
    pub(super) reach: HashMap<&'static Location<'static>, Duration>,
}

/// The tally, while racers share it.
pub(super) struct Shared<'a>(Mutex<&'a mut Tally>);

impl<'a> Round<'a> {
    pub(super) fn play(lab: &'a Lab, rng: Rng, tally: &'a mut Tally, play: Play) -> Result<()> {
        let mut round = Self { lab, rng, tally: Shared(Mutex::new(tally)) };
        play(&mut round)?;
        let files = WalkDir::new(lab.path("..")).into_iter().flatten();
        let litter = files.filter(|file| file.file_name().to_string_lossy().contains("-tmp."));
        round.tally.get().litter += litter.count();
        Ok(())
    }

    /// A caller with no rival, for setting up and for the last look.
    pub(super) fn alone(&mut self) -> Racer<'_, 'a> {
        Racer::new(0, self.lab, self.rng.fork(), &self.tally)
    }

    /// Lets the racers go together, and returns what each of them returned.
    pub(super) fn race<T: Send>(
        &mut self,
        run: impl Fn(&mut Racer) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (start, run) = (&Barrier::new(RACERS), &run);
        std::thread::scope(|scope| {
            let spawn = |id| {
                let mut racer = Racer::new(id, self.lab, self.rng.fork(), &self.tally);
                scope.spawn(move || {
                    start.wait();
                    run(&mut racer)
                })
            };
            let threads: Vec<_> = (0..RACERS).map(spawn).collect();
            let results = threads.into_iter().map(|thread| thread.join());
            results
                .map(|result| result.unwrap_or_else(|it| std::panic::resume_unwind(it)))
                .collect()
        })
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
}

impl<'a> Shared<'a> {
    pub(super) fn get(&self) -> MutexGuard<'_, &'a mut Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
