//! The copy of a phase in the beads database, which is reached through the `bd` program.

use std::time::Duration;

use serde_json::Value;
use state_file::{Name, parse_json};

use super::program;
use crate::{Error, Phase, Workflow};

const NO_PHASE: &str = "(no phase state set)";

// `bd` exits 1 for every error, so only its words tell these from a database that is in trouble.
const NO_DATABASE: [&str; 2] = ["no beads database", "no .beads directory"];
const NO_SUCH_BEAD: &str = "no issue found";

pub(super) struct Bd<'a> {
    pub(super) workflow: &'a Workflow,
    pub(super) bead: &'a Name,
    pub(super) time_limit: Duration,
}

pub(super) enum Answer {
    /// There is no `bd`, or the project does not use it.
    Unused,
    /// The database does not have this bead.
    NoSuchBead(Error),
    /// The name of the bead's phase, if it has one.
    Phase(Option<String>),
}

impl Bd<'_> {
    pub(super) fn read(&self) -> Result<Answer, Error> {
        let Some(output) = self.run(&["state", self.bead.as_str(), "phase"])? else {
            return Ok(Answer::Unused);
        };
        let is_missing = output.failed_saying(NO_SUCH_BEAD);
        match output.into_answer() {
            Ok(answer) => phase_in(&answer).map(Answer::Phase),
            Err(error) if is_missing => Ok(Answer::NoSuchBead(error)),
            Err(error) => Err(error),
        }
    }

    /// Returns whether there was a database to write to.
    pub(super) fn write(&self, phase: Phase, reason: &str) -> Result<bool, Error> {
        let state = format!("phase={phase}");
        let mut args = vec!["set-state", self.bead.as_str(), &state];
        if !reason.is_empty() {
            args.extend(["--reason", reason]);
        }
        match self.run(&args)? {
            Some(output) => output.into_answer().map(|_| true),
            None => Ok(false),
        }
    }

    /// `None` if there is no `bd`, or no database.
    fn run(&self, args: &[&str]) -> Result<Option<program::Output>, Error> {
        let output = program::run(self.workflow, args, self.time_limit)?;
        Ok(output.filter(|output| !NO_DATABASE.iter().any(|words| output.failed_saying(words))))
    }
}

/// `bd` answers with the bare name, or with JSON if the user has set `BD_JSON` or its like.
fn phase_in(answer: &str) -> Result<Option<String>, Error> {
    if !answer.starts_with('{') {
        let is_none = answer.is_empty() || answer == NO_PHASE;
        return Ok(if is_none { None } else { Some(answer.to_owned()) });
    }
    let json: Value = parse_json(answer).unwrap_or_default();
    // Later versions can wrap the result in `data`.
    match json.get("data").unwrap_or(&json).get("value") {
        Some(Value::String(name)) if !name.is_empty() => Ok(Some(name.clone())),
        Some(Value::String(_) | Value::Null) => Ok(None),
        _ => Err(Error::value(answer, "an answer of bd state")),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn json_gives_its_value_and_torn_json_is_not_no_phase(name in ".+", cut: prop::sample::Index) {
            let json = serde_json::json!({"issue_id": "iv-1", "value": name}).to_string();
            let torn = &json[..json.floor_char_boundary(1 + cut.index(json.len() - 1))];
            prop_assert!(phase_in(torn).is_err());
            prop_assert_eq!(phase_in(&json).unwrap(), Some(name));
        }
    }
}
