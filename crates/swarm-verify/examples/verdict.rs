//! Waits for a session's roster, and names the workers that need another go.
//!
//!     cargo run -p swarm-verify --example verdict -- tests/fixtures/swarm
#![expect(clippy::print_stdout)]

use std::time::Duration;

use swarm_verify::{Criteria, Patience, Session, Until};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let dir = std::env::args_os().nth(1).ok_or("give the swarm's directory")?;
    let until = Until::after(Duration::from_secs(1));

    let status =
        Session::new(dir).wait(&Criteria::default(), &Patience::default(), &until, |_| {})?.status;
    for worker in &status.workers {
        if let Some(reason) = &worker.reason {
            println!("{} is {}: {reason}", worker.name, worker.state);
        }
    }
    println!("{}", status.counts);
    Ok(())
}
