//! Prints a path that two patterns both match: `cargo run --example overlap 'src/**' '**/*.rs'`.

use std::error::Error;
use std::io::{self, Write};

use reservations::Pattern;

fn main() -> Result<(), Box<dyn Error>> {
    let patterns = std::env::args().skip(1).map(|text| text.parse());
    let [a, b] = &patterns.collect::<Result<Vec<Pattern>, _>>()?[..] else {
        return Err("expected two patterns".into());
    };
    let path = a.overlap(b).ok_or("no path matches both")?;
    Ok(writeln!(io::stdout(), "{path}")?)
}
