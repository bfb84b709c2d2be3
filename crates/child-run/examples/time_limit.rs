//! Gives a program that hangs a tenth of a second, and reports its last words.
#![allow(clippy::print_stdout)]

use std::process::Command;
use std::time::Duration;

use child_run::{Error, Interrupts, Run};

fn main() -> Result<(), Error> {
    let mut command = Command::new("sh");
    command.args(["-c", "echo connecting >&2; sleep 60"]);

    let finished = Run::new(command)
        .forward(&mut Interrupts::catch()?)
        .time_limit(Duration::from_millis(100))
        .capture_stderr(200)
        .finish()?;
    let last_words = String::from_utf8_lossy(&finished.stderr_tail);
    println!("{}: {}", finished.ending, last_words.trim());
    Ok(())
}
