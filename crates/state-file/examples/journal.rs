//! Appends to a log and reads its last line without reading the rest.
#![allow(clippy::print_stdout)]

use state_file::{LinesFromEnd, MAX_RECORD_BYTES, Reader, Writer, decode};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let dir = tempfile::tempdir()?;
    let log = dir.path().join("journal.log");
    for step in ["plan", "build", "test"] {
        Writer::synced().append_line(&log, step)?;
    }

    let (file, metadata) = Reader::record().open(&log)?.ok_or("the log is gone")?;
    let mut lines = LinesFromEnd::new(&file, 0..metadata.len(), MAX_RECORD_BYTES);
    if let Some(last) = lines.next_line()?.and_then(|line| line.bytes) {
        println!("last step: {}", decode(last));
    }
    Ok(())
}
