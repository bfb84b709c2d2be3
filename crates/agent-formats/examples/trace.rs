//! Prints each change of state in a transcript: `cargo run --example trace -- FILE`.
#![expect(clippy::print_stdout)]

use agent_formats::Transcript;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a transcript")?;
    let transcript = Transcript::open(path.as_ref())?.ok_or("there is no such file")?;
    let reading = transcript.trace(|line, status| println!("line {line}: {status}"))?;
    println!("now {}; {} lines skipped", reading.status, reading.skipped);
    Ok(())
}
