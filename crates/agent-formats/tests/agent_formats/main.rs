//! Events, status files and transcripts, through the public interface.
#![allow(clippy::unwrap_used)]

mod activity;
mod classifying;
mod events;
mod following;
mod headless;
mod records;
mod status;

use std::io::Write;
use std::path::Path;

use agent_formats::HookEvent;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

fn event(json: Value) -> HookEvent {
    HookEvent::parse(json.to_string().as_bytes()).unwrap()
}

fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    let mut file = std::fs::File::options().create(true).append(true).open(path).unwrap();
    file.write_all(bytes.as_ref()).unwrap();
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
