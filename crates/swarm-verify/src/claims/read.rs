//! From a worker's files, which may be several and may be changing, to its one claim.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use locks::Until;
use state_file::{Name, Reader};

use super::places::Place;
use super::{Claim, Places, Rank, Verdict};
use crate::file_names::Files;
use crate::signal::{Outcome, RunFacts, STANDARD_KEYS, removal_lock, without_remark};
use crate::{Fields, Warning, fresh_mark};

/// The claim of an expected worker, as its files are now.
pub(crate) fn current_claim(places: &Places, name: &Name) -> Option<Claim> {
    read_claim(places, name, Files::EITHER, || true)
}

/// `listed` is which files were seen in the proper place. A stray file with no fields counts only
/// if the worker `is_expected`.
pub(crate) fn read_claim(
    places: &Places,
    name: &Name,
    listed: Files,
    is_expected: impl Fn() -> bool,
) -> Option<Claim> {
    let mut found = places.of(name).filter_map(|place| {
        if place.rank == Rank::Proper {
            return newer(places, place, name, listed);
        }
        let claim = newer(places, place, name, Files::EITHER)?;
        let is_signal = place.rank == Rank::Nested || claim.has_fields || is_expected();
        (is_signal && !fresh_mark::supersedes(&places.session, name, &claim.file()))
            .then_some(claim)
    });
    let mut claim = found.next()?;
    for mut other in found {
        // Wherever a worker has put its failure, no earlier success may hide it.
        let is_failure = other.verdict != Verdict::Completed && other.has_fields;
        if is_failure && claim.verdict == Verdict::Completed && other.made_at() > claim.made_at() {
            std::mem::swap(&mut claim, &mut other);
        }
        let cause = format!("ignored in favour of {}", claim.file().display());
        claim.warnings.push(Warning::about(&other.file(), cause));
    }
    if claim.place.rank == Rank::Stray {
        claim.warn("counted, though it is outside any .signals directory");
    }
    // A file may really be called `notes (draft)`, so the whole text is tried first.
    if let Some(output) = claim.output().filter(|_| claim.run.is_none())
        && let Some(bare) = without_remark(output)
        && places.outputs.search(output).is_none()
        && places.outputs.search(bare).is_some()
    {
        claim.output = Some(bare.to_owned());
    }
    Some(claim)
}

/// The newer of a worker's two signals in one place.
fn newer(places: &Places, place: &Arc<Place>, name: &Name, listed: Files) -> Option<Claim> {
    let look = |files: Files| {
        let done = files.done.then(|| read(places, place, name, false)).flatten();
        let fail = files.fail.then(|| read(places, place, name, true)).flatten();
        match (done, fail) {
            (Some(done), Some(fail)) if done.made_at() > fail.made_at() => Some(done),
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
        Ok(_)
            if !is_fail_file
                && text.trim_matches(['\0', '\n']).is_empty()
                && places.session.has_launched(name) =>
        {
            claim.error =
                Some("its signal file is empty, as after a power loss or on a full disk".into());
        }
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
    claim.output = fields.get("path").map(str::to_owned);
    claim.stated_size = fields.size();
    claim.workdir = fields.get("workdir").map(Box::from);
    claim.run = RunFacts::read(fields).map(Box::new);
    claim.created_at = fields.created_at();
    claim.has_fields = fields.get("path").or(fields.get("status")).is_some();
    claim.looks_unfinished |=
        !claim.is_fail_file && fields.get("status").or(fields.get("success")).is_none();
    claim.may_name_output = fields.iter().any(|(key, _)| {
        key.eq_ignore_ascii_case("path")
            || !STANDARD_KEYS
                .iter()
                .chain(&["success"])
                .any(|known| known.eq_ignore_ascii_case(key))
    });

    let error = fields.get("error").map(str::to_owned);
    (claim.verdict, claim.error) = match Outcome::of(fields) {
        Outcome::Failure(words) => (Verdict::Failed, error.or(words)),
        _ if claim.is_fail_file => (Verdict::Failed, error),
        Outcome::Unclear(why) => (Verdict::Unclear, Some(why)),
        Outcome::Success => (Verdict::Completed, None),
    };
    claim.is_of_another_trace = fields.get("trace_id").is_some_and(|id| {
        places.trace().is_some_and(|ours| id != ours.id && claim.modified >= ours.since)
    });
}
