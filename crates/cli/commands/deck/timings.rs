//! The flags that override [`Timings`].

use std::time::Duration;

use clap::Args;
use deck_monitor::Timings;

use crate::frame::duration;

#[derive(Args, Debug)]
pub(super) struct Settling {
    /// The silence after which a final answer counts as the end of a turn [default: 5s]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    quiet: Option<Duration>,
    /// How long an agent may retry before that counts as an error [default: 30s]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    retry_grace: Option<Duration>,
}

#[derive(Args, Debug)]
pub(super) struct Stalling {
    /// The silence after which an agent that should be writing is stalled [default: 10m]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    stall: Option<Duration>,
}

#[derive(Args, Debug)]
pub(super) struct Typing {
    /// The wait before an idle DJ is reminded of working decks (a beat); doubles each time [default: 5m]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    beat: Option<Duration>,
    /// The longest wait between beats [default: 60m]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    beat_max: Option<Duration>,
    /// The pause between pasting a text and pressing Enter [default: 300ms]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    enter_delay: Option<Duration>,
    /// How often a deck is asked for its report (a booth check) before the DJ is told [default: 3]
    #[arg(long, value_name = "N")]
    max_checks: Option<u32>,
}

impl Settling {
    pub(super) fn apply_to(&self, timings: &mut Timings) {
        timings.quiet = self.quiet.unwrap_or(timings.quiet);
        timings.retry_grace = self.retry_grace.unwrap_or(timings.retry_grace);
    }
}

impl Stalling {
    pub(super) fn limit(&self) -> Duration {
        self.stall.unwrap_or(agents::DEFAULT_STALL)
    }
}

impl Typing {
    pub(super) fn apply_to(&self, timings: &mut Timings) {
        timings.beat = self.beat.unwrap_or(timings.beat);
        timings.beat_max = self.beat_max.unwrap_or(timings.beat_max);
        timings.enter_delay = self.enter_delay.unwrap_or(timings.enter_delay);
        timings.max_checks = self.max_checks.unwrap_or(timings.max_checks);
    }
}
