//! Waits for another thread to write into a directory that does not exist yet.
#![allow(clippy::print_stdout)]

use std::time::{Duration, Instant};
use std::{fs, thread};

use dir_watch::{Wake, Watcher};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scratch = tempfile::tempdir()?;
    let out = scratch.path().join("out");
    let report = out.join("report.md");
    let mut watcher = Watcher::new();
    watcher.add(&out);

    let path = report.clone();
    thread::spawn(move || fs::create_dir(&out).and_then(|()| fs::write(path, "done")));

    let deadline = Instant::now() + Duration::from_secs(10);
    while !report.exists() {
        if watcher.wait(Some(deadline)) == Wake::Deadline {
            return Err("no report came".into());
        }
    }
    println!("the report is there");
    Ok(())
}
