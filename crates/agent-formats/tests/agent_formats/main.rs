//! Events, status files and settings, through the public interface.
#![allow(clippy::unwrap_used)]

mod activity;
mod events;
mod headless;
mod settings;
mod status;

use agent_formats::Event;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

fn event(json: Value) -> Event {
    Event::parse(json.to_string().as_bytes()).unwrap()
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
