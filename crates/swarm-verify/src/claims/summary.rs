use std::fmt;

use state_file::{Name, printable};

use super::{Claim, Verdict, map_in_parallel};
use crate::{Criteria, Error, Session, State, Warning};

/// What a session's workers claim. It displays as the block that `swarm-verify summary` prints.
#[derive(Debug)]
pub struct Summary {
    claims: Vec<Claim>,
    missing: Vec<Name>,
    warnings: Vec<Warning>,
}

impl Session {
    /// Reads every signal, and believes it. Many signals are read on several cores.
    pub fn summary(&self) -> Result<Summary, Error> {
        let mut warnings = Vec::new();
        let roster = self.read_roster(&mut warnings)?;
        let listing = self.list(&mut warnings)?;
        let mut claims = map_in_parallel(&listing.signalled, |(name, listed)| {
            self.claim(name, *listed, &listing.places, roster.contains(name))
        });
        if claims.is_empty() && !self.signals_dir().exists() {
            return Err(Error::NoSignals(self.signals_dir().to_owned()));
        }
        let mut missing = Vec::new();
        for name in roster {
            if claims.binary_search_by(|claim| claim.name.cmp(&name)).is_err() {
                let state = self.observe(&name, &listing.places, &Criteria::default())?.state;
                missing.extend(matches!(state, State::Missing | State::Dead).then_some(name));
            }
        }
        // Nearly in order already, but `w1-b.done` comes before `w1.done`.
        claims.sort_unstable_by(|a, b| file_name_bytes(a).cmp(file_name_bytes(b)));
        claims.iter_mut().for_each(|claim| warnings.append(&mut claim.warnings));
        Ok(Summary { claims, missing, warnings })
    }
}

impl Summary {
    /// The workers that claim success, in order of file name.
    pub fn completed(&self) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(|claim| claim.verdict == Verdict::Completed)
    }

    /// The workers that say they failed, in order of file name.
    pub fn failed(&self) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(|claim| claim.verdict == Verdict::Failed)
    }

    /// The outputs of the completed workers that gave one.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.completed().filter_map(Claim::output)
    }

    /// The sum of the completed workers' sizes.
    pub fn total_size(&self) -> u64 {
        self.completed().map(Claim::size).fold(0, u64::saturating_add)
    }

    /// The workers on the roster that have no signal and no live process.
    pub fn missing(&self) -> &[Name] {
        &self.missing
    }

    /// What is amiss with the signals. An unreadable one is here, and in no other list.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let failed = self.failed().count();
        writeln!(f, "completed: {}\nfailed: {failed}", self.completed().count())?;
        writeln!(f, "total_size: {}\npaths: {}", self.total_size(), self.paths().count())?;
        if failed > 0 {
            writeln!(f, "failures:")?;
        }
        for claim in self.failed() {
            writeln!(f, "  - {}: {}", claim.file_name(), printable(&claim.error_line()))?;
        }
        if !self.missing.is_empty() {
            writeln!(f, "missing:")?;
        }
        self.missing.iter().try_for_each(|name| writeln!(f, "  - {name}"))
    }
}

fn file_name_bytes(claim: &Claim) -> impl Iterator<Item = u8> {
    claim.name.as_str().bytes().chain(claim.ending().bytes())
}
