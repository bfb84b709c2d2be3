//! Publishes a phase, reads it back, and shows how a contract refuses a bad one.

use std::io::Write;
use std::time::SystemTime;

use interband::{Key, Payload, Store};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = tempfile::tempdir()?;
    let channel = Store::at(root.path()).channel("interphase", "bead")?;
    let key = Key::parse("session-1")?;

    let mut payload = Payload::new();
    payload.set("id", "iv-1").set("phase", "executing").set("ts", 1_771_329_600);
    channel.write(&key, &channel.envelope("session-1", payload.clone(), SystemTime::now())?)?;
    if let Some(message) = channel.read(&key)? {
        writeln!(std::io::stdout(), "{}", message.envelope)?;
    }

    payload.set("phase", "napping");
    if let Err(refusal) = channel.envelope("session-1", payload, SystemTime::now()) {
        writeln!(std::io::stdout(), "{refusal}")?;
    }
    Ok(())
}
