//! A PreToolUse hook, for either client, that refuses edits to `Cargo.lock`.

use std::io::{Read, Write};

use agent_formats::{HookEvent, Reply};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input)?;
    let edited = HookEvent::parse(&input)?.tool.map(|tool| tool.edited_paths).unwrap_or_default();
    if edited.iter().any(|path| path.ends_with("Cargo.lock")) {
        writeln!(std::io::stdout(), "{}", Reply::deny("Cargo.lock is generated: run cargo"))?;
    }
    Ok(())
}
