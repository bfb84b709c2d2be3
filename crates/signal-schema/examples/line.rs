//! Prints the line of a signal whose text is too long for it.

use std::io::Write;
use std::time::SystemTime;

use signal_schema::{Event, Signal};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let signal = Signal::new(Event::Message, &"a long story, ".repeat(20), SystemTime::now())?;
    Ok(writeln!(std::io::stdout(), "{signal}")?)
}
