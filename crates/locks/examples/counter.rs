//! Eight threads add to one counter file under a lock, and no update is lost.
#![allow(clippy::print_stdout)]

use std::{error::Error, fs, path::Path, thread};

use locks::{Lock, Until};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

fn increment(counter: &Path) -> Result<()> {
    let _guard = Lock::flock(counter).acquire(&Until::forever())?;
    let count: u32 = fs::read_to_string(counter)?.parse().unwrap_or(0);
    Ok(fs::write(counter, (count + 1).to_string())?)
}

fn main() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let counter = dir.path().join("counter");
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| increment(&counter));
        }
    });
    println!("counter: {}", fs::read_to_string(&counter)?);
    Ok(())
}
