//! Tests of the public API.
#![cfg(test)]

mod envelopes;
mod pruning;
#[cfg(feature = "watch")]
mod watching;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use interband::{Channel, Key, Payload};

fn noon() -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_771_329_600)
}

fn write(channel: &Channel, key: &str, json: &str) {
    let envelope = channel.envelope("s1", Payload::parse(json).unwrap(), noon()).unwrap();
    channel.write(&Key::parse(key).unwrap(), &envelope).unwrap();
}
