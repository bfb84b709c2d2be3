//! Eight hooks fire at once, and one of them gets to nag.
#![allow(clippy::print_stdout)]

use std::thread;
use std::time::Duration;

use tmp_state::{Tmp, Turn};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let dir = tempfile::tempdir()?;
    let tmp = Tmp::at(dir.path()).with_session("s1".parse()?);
    let throttle = &tmp.throttle("nag-{session}", Duration::from_secs(300))?;

    thread::scope(|scope| {
        for hook in 1..=8 {
            scope.spawn(move || match throttle.pass() {
                Ok(Turn::Due) => println!("hook {hook}: time to write a handoff"),
                Ok(Turn::Throttled) => {}
                Err(error) => println!("hook {hook}: {error}"),
            });
        }
    });
    Ok(())
}
