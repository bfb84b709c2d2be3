//! Tries a command up to three times, backing off in between.
//!
//!     cargo run -p job-runner --example retry -- sh -c 'echo "HTTP 429" >&2; exit 1'
#![expect(clippy::print_stdout)]

use std::process::Command;
use std::time::Duration;

use job_runner::{Attempt, Cancel, Name, Pace, Slot, Take};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let (program, args) = words.split_first().ok_or("give a command")?;
    let dir = tempfile::tempdir()?;
    let Take::Taken(mut hold) = Slot::new(dir.path(), &Name::parse("job")?).try_take()? else {
        return Err("it is running already".into());
    };

    let (pace, cancel) = (Pace::new(Duration::from_millis(200)), Cancel::new());
    for number in 1..=3 {
        let mut command = Command::new(program);
        command.args(args);
        let outcome = hold.run(Attempt::new(command), &cancel)?;
        println!("attempt {number}: {}", outcome.cause());
        let delay = || pace.after_failure(number, outcome.is_rate_limited());
        if outcome.is_success() || hold.pause(delay(), &cancel).is_err() {
            break;
        }
    }
    Ok(hold.release()?)
}
