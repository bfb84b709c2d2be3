//! Waits for another thread to write into a directory that does not exist yet.
#![allow(clippy::print_stdout)]

use std::time::Duration;
use std::{fs, thread};

use dir_watch::{Until, Watcher};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scratch = tempfile::tempdir()?;
    let out = scratch.path().join("out");
    let report = out.join("report.md");
    let mut watcher = Watcher::new();
    watcher.add(&out);

    let path = report.clone();
    thread::spawn(move || fs::create_dir(&out).and_then(|()| fs::write(path, "done")));

    let until = Until::after(Duration::from_secs(10));
    while !report.exists() {
        watcher.wait(&until)?;
    }
    println!("the report is there");
    Ok(())
}
