//! From a worker's files, which may be several and may be changing, to its one claim.

use std::cmp::Ordering;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use locks::Until;
use state_file::{Name, Reader, shorten};

use super::places::Place;
use super::{Claim, Files, Places, Rank, Verdict};
use crate::signal::{Outcome, RunFacts, removal_lock, without_remark};
use crate::{Fields, Warning, fresh};

/// The claim of an expected worker, as its files are now.
pub(crate) fn current_claim(places: &Places, name: &Name) -> Option<Claim> {
    read_claim(places, name, Files::EITHER, true)
}

/// `listed` is which files were seen in the proper place. A stray file with no fields counts only
/// if the worker `is_expected`.
pub(crate) fn read_claim(
    places: &Places,
    name: &Name,
    listed: Files,
    is_expected: bool,
) -> Option<Claim> {
    let mut found = places.of(name).filter_map(|place| {
        if place.rank == Rank::Proper {
            return newer(places, place, name, listed);
        }
        let claim = newer(places, place, name, Files::EITHER)?;
        let is_signal = place.rank == Rank::Nested || claim.has_fields || is_expected;
        (is_signal && !fresh::is_superseded(&places.session, name, &claim.file())).then_some(claim)
    });
    let mut claim = found.next()?;
    for other in found {
        let cause = format!("ignored in favour of {}", claim.file().display());
        claim.warnings.push(Warning::about(&other.file(), cause));
    }
    if claim.place.rank == Rank::Stray {
        claim.warn("counted, though it is outside any .signals directory");
    }
    match claim.verdict {
        Verdict::Completed => complete_output(places, &mut claim),
        Verdict::Unreadable => claim.warnings.extend(claim.error.clone().map(Warning)),
        Verdict::Failed => {}
    }
    Some(claim)
}

/// Works out the path and the size, where the worker gave them loosely.
fn complete_output(places: &Places, claim: &mut Claim) {
    if claim.run.is_some() {
        return;
    }
    let Some(output) = claim.output() else {
        return claim.warn("it names no output, so it cannot be verified");
    };
    // A file may really be called `notes (draft)`, so the whole text is tried first.
    if let Some(bare) = without_remark(output)
        && places.outputs.search(output).is_none()
        && places.outputs.search(bare).is_some()
    {
        claim.output = Some(bare.to_owned());
    }
    if claim.stated_size.is_none() {
        claim.size = places.outputs.stat_claimed(claim).map_or(0, |found| found.len());
        claim.warn(format!("it has no exact size, so {} is taken", claim.size));
    }
}

/// The newer of a worker's two signals in one place.
fn newer(places: &Places, place: &Arc<Place>, name: &Name, listed: Files) -> Option<Claim> {
    let look = |files: Files| {
        let done = files.done.then(|| read(places, place, name, false)).flatten();
        let fail = files.fail.then(|| read(places, place, name, true)).flatten();
        match (done, fail) {
            (Some(done), Some(fail)) if order(&done, &fail).is_gt() => Some(done),
            (done, fail) => fail.or(done),
        }
    };
    look(listed).or_else(|| match listed {
        Files::NEITHER => None,
        // A `.fail` may have given way to a `.done` between the two looks.
        Files::EITHER => look(Files { done: true, fail: false }),
        // The listed file has vanished, so a writer is at work. Writers only remove a signal while
        // they hold this lock, so under it the look cannot miss both files.
        _ => {
            let lock = removal_lock(&place.dir).existing().shared();
            let _no_removals = lock.acquire(&Until::after(Duration::from_secs(1)));
            look(Files::EITHER)
        }
    })
}

fn order(a: &Claim, b: &Claim) -> Ordering {
    match (a.created_at, b.created_at) {
        (Some(a), Some(b)) => a.cmp(&b),
        _ => a.modified.cmp(&b.modified),
    }
}

fn read(places: &Places, place: &Arc<Place>, name: &Name, is_fail_file: bool) -> Option<Claim> {
    let mut claim = Claim::unreadable(name.clone(), Arc::clone(place), is_fail_file);
    let path = claim.file();
    let file = match Reader::record().read(&path) {
        Ok(file) => file?,
        Err(cause) => {
            claim.modified = path.metadata().and_then(|m| m.modified()).unwrap_or(claim.modified);
            claim.error = Some(cause.to_string());
            return Some(claim);
        }
    };
    let text = file.text();
    claim.modified = file.metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
    let parsed = Fields::parse(&text);
    claim.looks_unfinished = !text.ends_with('\n') || parsed.is_err();
    match parsed {
        Ok(fields) => fill_in(&mut claim, &fields, places),
        Err(cause) if is_fail_file => {
            claim.warn(cause);
            claim.verdict = Verdict::Failed;
        }
        Err(cause) => claim.error = Some(format!("cannot read {}: {cause}", path.display())),
    }
    Some(claim)
}

fn fill_in(claim: &mut Claim, fields: &Fields<'_>, places: &Places) {
    claim.verdict = if claim.is_fail_file { Verdict::Failed } else { Verdict::Completed };
    claim.output = fields.get("path").map(str::to_owned);
    claim.stated_size = fields.size();
    claim.size = claim.stated_size.unwrap_or(0);
    claim.error = fields.get("error").map(str::to_owned);
    claim.workdir = fields.get("workdir").map(Box::from);
    claim.run = RunFacts::read(fields).map(Box::new);
    claim.created_at = fields.created_at();
    claim.has_fields = fields.get("path").or(fields.get("status")).is_some();
    match Outcome::of(fields) {
        Outcome::Failure(words) => {
            claim.verdict = Verdict::Failed;
            claim.error = claim.error.take().or(words);
        }
        Outcome::Unclear(status) if !claim.is_fail_file => {
            claim.has_unclear_status = true;
            claim.warn(format!("its status \"{}\" is taken as success", shorten(&status, 60)));
        }
        Outcome::Unstated if !claim.is_fail_file => claim.looks_unfinished = true,
        _ => {}
    }
    if let Some(id) = fields.get("trace_id")
        && let Some(trace) = places.trace()
        && id != trace.id
        && claim.modified >= trace.since
    {
        claim.is_of_another_trace = true;
        let (id, ours) = (shorten(id, 60), shorten(&trace.id, 60));
        claim.warn(format!(
            "its trace_id is {id} and the session's is {ours}, so it may be of an earlier run"
        ));
    }
}
