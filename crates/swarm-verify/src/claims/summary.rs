use std::fmt;

use serde::{Serialize, Serializer};
use state_file::{Name, printable};

use super::{Claim, Listing, Verdict, map_in_parallel, read_claim};
use crate::truth::observe;
use crate::{Criteria, Error, Session, State, Warning, roster};

/// What a session's workers claim. It displays and serialises as `swarm-verify summary` prints it.
#[derive(Debug, Default)]
pub struct Summary {
    claims: Vec<Claim>,
    missing: Vec<Name>,
    warnings: Vec<Warning>,
}

/// A worker that says it failed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Failure<'a> {
    /// The worker.
    pub name: &'a Name,
    /// The name of its signal file.
    pub file: String,
    /// Its whole error.
    pub error: Option<&'a str>,
}

/// Whether enough workers claim success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// Enough have ended, and none failed.
    Complete,
    /// Enough have ended, and some failed.
    Partial,
    /// Too few have ended.
    Incomplete,
}

impl Summary {
    pub(crate) fn of(session: &Session) -> Result<Self, Error> {
        let mut warnings = Vec::new();
        let roster = roster::read(session, &mut warnings)?;
        let listing = Listing::of(session, &mut warnings)?;
        let mut claims = map_in_parallel(&listing.signalled, |(name, listed)| {
            read_claim(&listing.places, name, *listed, roster.contains(name))
        });
        if claims.is_empty() && !session.signals_dir().exists() {
            return Err(Error::NoSignals(session.signals_dir().to_owned()));
        }
        let mut missing = Vec::new();
        for name in roster {
            if claims.binary_search_by(|claim| claim.name.cmp(&name)).is_err() {
                let state = observe(&listing.places, &name, &Criteria::default())?.state;
                missing.extend(matches!(state, State::Missing | State::Dead).then_some(name));
            }
        }
        // Nearly in order already, but `w1-b.done` comes before `w1.done`.
        claims.sort_unstable_by(|a, b| file_name_bytes(a).cmp(file_name_bytes(b)));
        claims.iter_mut().for_each(|claim| warnings.append(&mut claim.warnings));
        Ok(Self { claims, missing, warnings })
    }

    /// The workers that claim success, in order of file name.
    pub fn completed(&self) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(|claim| claim.verdict == Verdict::Completed)
    }

    /// The workers that say they failed, in order of file name.
    pub fn failed(&self) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(|claim| claim.verdict == Verdict::Failed)
    }

    /// The same, in the form that JSON gives them.
    pub fn failures(&self) -> impl Iterator<Item = Failure<'_>> {
        self.failed().map(|claim| Failure {
            name: claim.name(),
            file: claim.file_name(),
            error: claim.error(),
        })
    }

    /// Compares the claims with the number of workers that there should be.
    pub fn check(&self, expected: usize) -> Check {
        match self.failed().count() {
            failed if self.completed().count() + failed < expected => Check::Incomplete,
            0 => Check::Complete,
            _ => Check::Partial,
        }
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

impl Serialize for Summary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            completed: usize,
            failed: usize,
            total_size: u64,
            paths: Vec<&'a str>,
            failures: Vec<Failure<'a>>,
            missing: &'a [Name],
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            warnings: &'a [Warning],
        }
        let json = Json {
            completed: self.completed().count(),
            failed: self.failed().count(),
            total_size: self.total_size(),
            paths: self.paths().collect(),
            failures: self.failures().collect(),
            missing: &self.missing,
            warnings: &self.warnings,
        };
        json.serialize(serializer)
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Complete => "complete",
            Self::Partial => "partial",
            Self::Incomplete => "incomplete",
        })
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
