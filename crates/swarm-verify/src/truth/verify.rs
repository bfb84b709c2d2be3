//! The state of one worker.

use std::os::unix::fs::MetadataExt;

use job_slot::{SlotHolder, SlotState};
use serde::Deserialize;
use state_file::Name;

use super::{Criteria, State, Worker};
use crate::claims::{Claim, Places, Rank, Verdict, current_claim};
use crate::signal::Stale;
use crate::{Error, Warning, fresh_mark};

const RERUN: &str = "run it again";
const RESIGNAL: &str = "check the output, then signal again";
const ALLOW: &str = "run it again, or accept that with --allow-unchanged";
const AWAIT: &str = "start it, or wait for it";

/// Looks at one expected worker afresh.
pub(crate) fn observe(places: &Places, name: &Name, criteria: &Criteria) -> Result<Worker, Error> {
    let slot = places.session.slot(name);
    // The slot is looked at before and after, so that a signal which its holder wrote or set aside
    // meanwhile is not mistaken for none.
    let (killed, claim) = loop {
        let state = slot.state()?;
        if let SlotState::Held(holder) = state {
            return Ok(running(name, holder.as_ref()));
        }
        let claim = current_claim(places, name);
        // A whole run may fit between the two, and then it leaves nothing but its signal.
        let is_overtaken = || claim.is_none() && current_claim(places, name).is_some();
        if slot.state()? == state && !is_overtaken() {
            match state {
                SlotState::Abandoned(holder) => break (Some(holder), claim),
                _ => break (None, claim),
            }
        }
    };
    Ok(match (killed, claim) {
        (Some(holder), None) => dead(name, &holder),
        (Some(holder), Some(claim))
            if is_of_earlier_attempt(&claim, &holder) || is_unchecked(&claim, &holder) =>
        {
            dead(name, &holder)
        }
        (_, Some(claim)) => verify(places, claim, criteria),
        (None, None) => {
            Worker::new(name.clone()).with_state(State::Missing, "no signal file", AWAIT)
        }
    })
}

/// Judges a claim. Every command's verdict on a worker that has signalled comes from here.
pub(crate) fn verify(places: &Places, mut claim: Claim, criteria: &Criteria) -> Worker {
    let mut worker = Worker::new(claim.name.clone());
    if claim.is_of_another_trace {
        return worker.with_state(
            State::Missing,
            "its signal file is of another run's trace",
            AWAIT,
        );
    }
    worker.path = claim.output.clone();
    worker.since = Some(claim.modified);
    worker.has_fail_file = claim.is_fail_file;
    worker.looks_unfinished = claim.looks_unfinished;
    worker.warnings = std::mem::take(&mut claim.warnings);
    match claim.verdict {
        Verdict::Completed => match output_fault(places, &mut worker, &claim, criteria) {
            Some((reason, remedy)) => worker.with_state(State::Invalid, reason, remedy),
            None => worker,
        },
        Verdict::Failed => {
            let reason = claim.error_line();
            worker.error = claim.error;
            worker.with_state(State::Failed, reason, "fix the cause, then run it again")
        }
        Verdict::Unclear => {
            worker.with_state(State::Invalid, claim.error_line(), "see why, then run it again")
        }
    }
}

fn running(name: &Name, holder: Option<&SlotHolder>) -> Worker {
    let reason = match holder.and_then(SlotHolder::elsewhere) {
        Some(place) => format!("its run is alive {place}"),
        None => "its run is alive".to_owned(),
    };
    supervised_by(name, holder).with_state(State::Running, reason, "wait for it")
}

fn dead(name: &Name, holder: &SlotHolder) -> Worker {
    let worker = supervised_by(name, Some(holder));
    let place = holder.elsewhere().map(|place| format!(" {place}")).unwrap_or_default();
    let reason = format!("its run{place} was killed before it could write its signal file");
    match holder.local_group() {
        Some(id) => {
            let reason = format!("{reason}; process group {id} may survive");
            worker.with_state(State::Dead, reason, "run it again, which first ends that group")
        }
        None => worker.with_state(State::Dead, reason, RERUN),
    }
}

fn supervised_by(name: &Name, holder: Option<&SlotHolder>) -> Worker {
    let mut worker = Worker::new(name.clone());
    worker.since = holder.map(SlotHolder::since);
    worker.host = holder.and_then(SlotHolder::host).map(str::to_owned);
    worker
}

/// Whether `claim` is only the command's own word, and the holder was killed before it had checked it.
pub(crate) fn is_unchecked(claim: &Claim, killed: &SlotHolder) -> bool {
    /// The part of a witness's note that bears on the verdict.
    #[derive(Deserialize)]
    struct Note {
        has_check: bool,
    }
    claim.verdict == Verdict::Completed
        && claim.run.is_none()
        && killed.note::<Note>().is_some_and(|note| note.has_check)
}

/// A run sets the swarm's own signals aside before it starts its command, and moves no others.
fn is_of_earlier_attempt(claim: &Claim, killed: &SlotHolder) -> bool {
    let could_remain = !killed.has_started() || claim.place.rank != Rank::Proper;
    could_remain && claim.modified <= killed.since()
}

/// Why a signal that says success is invalid, and the remedy. Notes what it finds in `worker`.
fn output_fault(
    places: &Places,
    worker: &mut Worker,
    claim: &Claim,
    criteria: &Criteria,
) -> Option<(String, &'static str)> {
    let Some(path) = claim.output() else {
        return fault_without_output(worker, claim, criteria);
    };
    let fault = |what: &str, remedy| Some((format!("names {path}, {what}"), remedy));
    let run = claim.run.as_deref();
    let stale = run.and_then(|run| run.stale);
    if criteria.strict && claim.stated_size.is_none() {
        return fault("with no exact size", RESIGNAL);
    }
    // What a `run` saw is part of the signal's word, so it holds even when that is trusted.
    let allows_empty = criteria.allow_empty || run.is_some_and(|run| run.allows_empty);
    let saw_nothing = run.is_some() && claim.stated_size == Some(0) && !allows_empty;
    if criteria.trust && stale.is_none() && !saw_nothing {
        worker.size = claim.stated_size.or_else(|| Some(claim.stat_output(places)?.len()));
        return None;
    }

    let Some(found) = claim.stat_output(places) else {
        return fault("which does not exist", RERUN);
    };
    // What `stat` gives as the size of a directory depends on the file system.
    let size = claim.stated_size.filter(|_| found.is_dir()).unwrap_or(found.len());
    worker.size = Some(size);
    worker.output_id = Some((found.dev(), found.ino()));

    let is_empty = size == 0 && !found.is_dir();
    if is_empty && (!allows_empty || stale == Some(Stale::Refused)) {
        return fault("which is empty", RERUN);
    }
    // Nobody watched a worker that signalled for itself, so file times are all there is to go by.
    let predates_fresh_mark = run.is_none()
        && places.marked_fresh.contains(&claim.name)
        && fresh_mark::is_newer_than(&places.session, &claim.name, &found);
    match stale.or(predates_fresh_mark.then_some(Stale::Earlier)) {
        Some(Stale::Leftover) => return fault("which a failed attempt left", RERUN),
        Some(Stale::Refused) if found.is_dir() => {
            return fault("in which this attempt wrote nothing", RERUN);
        }
        Some(Stale::Refused) => return fault("which this attempt did not write", RERUN),
        Some(Stale::Earlier) if !criteria.allow_unchanged => {
            return fault("which this attempt did not write", ALLOW);
        }
        Some(Stale::Earlier) | None => {}
    }
    if let Some(stated) = claim.stated_size.filter(|stated| *stated != size) {
        return Some((format!("says {stated} bytes, {path} has {size}"), RESIGNAL));
    }

    if claim.stated_size.is_none() {
        let cause = format!("it has no exact size, so {size} is taken");
        worker.warnings.push(Warning::about(&claim.file(), cause));
    }
    if run.is_none() && claim.workdir.is_none() && places.outputs.is_in_other_worktree(path) {
        let cause =
            "it was found in this worktree and not the swarm's, where the verdict may differ";
        worker.warnings.push(Warning::about(path.as_ref(), cause));
    }
    None
}

/// A bare success, as from `touch`, promises no output. One that says more may name its output in
/// a way that we do not know.
fn fault_without_output(
    worker: &mut Worker,
    claim: &Claim,
    criteria: &Criteria,
) -> Option<(String, &'static str)> {
    // A `map` that asks for no output has seen the command exit 0, and that is all there is.
    if claim.run.is_some() {
        return None;
    }
    if criteria.strict || claim.may_name_output && !criteria.trust {
        return Some(("says that it succeeded, and gives no path".to_owned(), RESIGNAL));
    }
    let cause = "it names no output, so it cannot be verified";
    worker.warnings.push(Warning::about(&claim.file(), cause));
    None
}
