//! No two conflicting reservations are ever held, and a request is granted whole or not at all.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::stress::{Racer, Round};

const RACERS: usize = 16;

/// Each pattern, with a letter for each of a few paths that it matches. Two of these patterns
/// overlap exactly when they share a letter, so the check does not rest on the code that it checks.
const PATTERNS: &[(&str, &str)] = &[
    ("src/**", "abc"),
    ("src/a/*.rs", "a"),
    ("src/{b,c}/*.md", "bc"),
    ("src/b/x.md", "b"),
    ("**/*.md", "bcd"),
    ("docs/**", "de"),
    ("docs/[a-m].txt", "e"),
    ("tests/one", "f"),
];

/// The letters of what each agent holds, and whether that is shared.
type Holdings = BTreeMap<String, (String, bool)>;

pub(super) fn play(round: &mut Round) -> Result<()> {
    let acknowledged = Mutex::new(Holdings::new());
    let acknowledged = || acknowledged.lock().unwrap_or_else(PoisonError::into_inner);
    round.race_of(RACERS, |racer| {
        let agent = format!("r{}", racer.id);
        for _ in 0..3 {
            let (pattern, letters) = PATTERNS[racer.rng.usize(..PATTERNS.len())];
            let shared = racer.rng.u8(..4) == 0;
            let flag = if shared { "--shared" } else { "" };
            let reserve =
                format!("sidewire files reserve own/{agent} {pattern} {flag} --as {agent}");
            let answer = racer.risk(reserve)?;
            if answer.is_yes() {
                let mut holdings = acknowledged();
                holdings.insert(agent.clone(), (letters.to_owned(), shared));
                no_conflict(&holdings)?;
            }

            let (stored, own) = stored(racer, &agent)?;
            no_conflict(&stored)?;
            let is_right =
                if answer.is_killed() { own != 1 } else { own == 2 * usize::from(answer.is_yes()) };
            ensure!(is_right, "{agent} holds {own} of 2 patterns after {answer:?}");

            acknowledged().remove(&agent);
            let release = format!("sidewire files release --as {agent}");
            if racer.risk(release.as_str())?.is_killed() {
                racer.ok(&release)?;
            }
        }
        Ok(())
    })?;
    let left = round.alone().ok("sidewire files list")?;
    ensure!(left.is_empty(), "still held after every release: {left}");
    Ok(())
}

/// What the store lists, and how many of those reservations are `agent`'s.
fn stored(racer: &mut Racer, agent: &str) -> Result<(Holdings, usize)> {
    let listing: Value = serde_json::from_str(&racer.ok("sidewire files list --json")?)?;
    let (mut holdings, mut own) = (Holdings::new(), 0);
    for held in listing["reservations"].as_array().context("no reservations")? {
        own += usize::from(held["agent"] == agent);
        if let Some((_, letters)) = PATTERNS.iter().find(|(pattern, _)| held["pattern"] == *pattern)
        {
            holdings
                .insert(held["agent"].to_string(), ((*letters).to_owned(), held["shared"] == true));
        }
    }
    Ok((holdings, own))
}

fn no_conflict(holdings: &Holdings) -> Result<()> {
    for (one, (ours, is_shared)) in holdings {
        for (other, (theirs, also_shared)) in holdings.iter().filter(|(other, _)| *other != one) {
            let overlap = ours.chars().any(|letter| theirs.contains(letter));
            ensure!(!overlap || *is_shared && *also_shared, "two holders: {one} and {other}");
        }
    }
    Ok(())
}
