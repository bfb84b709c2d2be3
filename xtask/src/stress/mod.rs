//! `cargo xtask stress`: racing processes over every store, killed at random.
//!
//! Stores take turns. A turn is a [`Round`] in a fresh [`Lab`]: the store's module makes its
//! racers call the real programs, and returns an error if an invariant is broken.

mod checks;
mod plan;
mod racer;
mod round;
mod stores;

use anyhow::Result;

use crate::build::{Build, Programs};
use crate::lab::Lab;
pub(crate) use plan::Plan;
use racer::{Outcome, Racer};
use round::Round;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    plan: Plan,
    #[command(flatten)]
    programs: Programs,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let programs = self.programs.or_build(Build::Release)?;
        self.plan.run(|_| true, |_| Lab::new(&programs))
    }
}
