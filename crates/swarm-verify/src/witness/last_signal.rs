//! Whether a signal spares its worker another run.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use state_file::Name;

use super::Witness;
use crate::State;
use crate::claims::{Claim, Verdict, current_claim};
use crate::truth::verify;

/// A worker's signal, as a resume sees it.
#[derive(Debug)]
pub struct LastSignal<'a> {
    witness: &'a Witness,
    claim: Claim,
}

/// When a signal was written. A signal with another time is another signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SignalTime(SystemTime, Option<SystemTime>);

impl Witness {
    /// The signal that the worker has now.
    pub fn last_signal(&self, name: &Name) -> Option<LastSignal<'_>> {
        Some(LastSignal { witness: self, claim: current_claim(&self.places, name)? })
    }
}

impl LastSignal<'_> {
    /// When it was written.
    pub fn time(&self) -> SignalTime {
        SignalTime(self.claim.modified, self.claim.created_at)
    }

    /// Whether it is a success that the disk bears out. If the worker `was_killed`, only the word of
    /// a `map` will do: the command may have signalled for itself before its check had run.
    pub fn is_done(&self, was_killed: bool) -> bool {
        let Self { witness, claim } = self;
        let is_trusted = match &claim.run {
            Some(run) => run.stale.is_none() && (run.input.is_some() || !was_killed),
            None => !was_killed,
        };
        is_trusted
            && verify(&witness.places, claim.clone(), &witness.criteria()).state == State::Done
    }

    /// The state of a worker that is not done, unless its `map` was stopped before it could finish.
    pub fn final_failure(&self) -> Option<State> {
        let has_failed = self.claim.verdict == Verdict::Failed;
        let is_final = self.claim.run.as_ref().map_or(has_failed, |run| !run.is_interrupted);
        is_final.then_some(if has_failed { State::Failed } else { State::Invalid })
    }

    /// Whether it is about this very output, input and check. One that `map` did not write says
    /// nothing of its input, and is believed in that.
    ///
    /// `is_same_input` is given the digest that the input had.
    pub fn is_about(
        &self,
        output: Option<&Path>,
        is_same_input: impl FnOnce(&str) -> bool,
    ) -> bool {
        let run = self.claim.run.as_ref();
        let input = run.and_then(|run| run.input.as_ref());
        if input.is_none() && self.claim.verdict != Verdict::Completed {
            return true;
        }
        let check = run.and_then(|run| run.check.as_ref());
        self.witness.check_digest().is_none_or(|ours| check == Some(&ours))
            && output.is_none_or(|output| self.names(output))
            && input.is_none_or(|then| is_same_input(then))
    }

    /// Whether a `map` with another command wrote it.
    pub fn is_of_another_command(&self) -> bool {
        let command = self.claim.run.as_ref().and_then(|run| run.command.as_ref());
        command.is_some() && command != self.witness.terms.command.as_ref()
    }

    /// Whether its input [was edited](super::InputSeen::was_edited) during the attempt.
    pub fn input_was_edited(&self) -> bool {
        self.claim.run.as_ref().is_some_and(|run| run.input_was_edited)
    }

    /// Files are compared where there are any, since one path may be spelled in many ways.
    fn names(&self, output: &Path) -> bool {
        let places = &self.witness.places;
        let Some(claimed) = self.claim.stat_output(places) else {
            return self.claim.output() == Some(&output.to_string_lossy());
        };
        let ours = places.session.working_dir.join(output).metadata();
        ours.is_ok_and(|ours| (ours.dev(), ours.ino()) == (claimed.dev(), claimed.ino()))
    }
}
