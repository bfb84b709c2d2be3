//! From a worker's files, which may be several and may be changing, to its one claim.

use std::cmp::Ordering;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use locks::{Lock, Wait};
use state_file::{Name, Reader, shorten};

use super::places::Place;
use super::{Claim, Places, Rank, Verdict};
use crate::session::WORKDIR_KEY;
use crate::{Fields, Session, Warning};

/// For a caller that has no listing to go by.
pub(crate) const EITHER: [bool; 2] = [true, true];

impl Session {
    /// `listed` is whether a `.done` and a `.fail` were seen in the proper place. A stray file with
    /// no fields counts only if the worker `is_expected`.
    pub(crate) fn claim(
        &self,
        name: &Name,
        listed: [bool; 2],
        places: &Places,
        is_expected: bool,
    ) -> Option<Claim> {
        let mut found = places.of(name).filter_map(|place| {
            let listed = if place.rank == Rank::Proper { listed } else { EITHER };
            let (claim, has_fields) = newer(place, name, listed)?;
            (place.rank != Rank::Stray || has_fields || is_expected).then_some(claim)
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
            Verdict::Completed => self.settle_size(&mut claim),
            Verdict::Unreadable => claim.warnings.extend(claim.error.clone().map(Warning)),
            Verdict::Failed => {}
        }
        Some(claim)
    }

    fn settle_size(&self, claim: &mut Claim) {
        match (&claim.output, claim.stated_size) {
            (None, _) => claim.warn("it names no output, so it cannot be verified"),
            (Some(_), None) => {
                claim.size = self.stat_claimed(claim).map_or(0, |found| found.len());
                claim.warn(format!("it has no exact size, so {} is taken", claim.size));
            }
            (Some(_), Some(_)) => {}
        }
    }
}

/// The newer of a worker's two signals in one place, and whether it has a path or a status.
fn newer(place: &Arc<Place>, name: &Name, listed: [bool; 2]) -> Option<(Claim, bool)> {
    let look = |[done, fail]: [bool; 2]| {
        let done = done.then(|| read(place, name, false)).flatten();
        let fail = fail.then(|| read(place, name, true)).flatten();
        match (done, fail) {
            (Some(done), Some(fail)) if order(&done.0, &fail.0).is_gt() => Some(done),
            (done, fail) => fail.or(done),
        }
    };
    look(listed).or_else(|| match listed {
        [false, false] => None,
        // A `.fail` may have given way to a `.done` between the two looks.
        EITHER => look([true, false]),
        // It vanished, so a writer is at work. None removes a signal while this lock is held.
        _ => {
            let _still =
                Lock::directory(&place.dir).shared().acquire(Wait::UpTo(Duration::from_secs(1)));
            look(EITHER)
        }
    })
}

fn order(a: &Claim, b: &Claim) -> Ordering {
    match (a.created_at, b.created_at) {
        (Some(a), Some(b)) => a.cmp(&b),
        _ => a.modified.cmp(&b.modified),
    }
}

fn read(place: &Arc<Place>, name: &Name, is_fail_file: bool) -> Option<(Claim, bool)> {
    let mut claim = Claim {
        name: name.clone(),
        place: Arc::clone(place),
        is_fail_file,
        verdict: Verdict::Unreadable,
        output: None,
        stated_size: None,
        size: 0,
        error: None,
        workdir: None,
        has_unclear_status: false,
        created_at: None,
        modified: SystemTime::UNIX_EPOCH,
        looks_unfinished: false,
        warnings: Vec::new(),
    };
    let path = claim.file();
    let file = match Reader::record().read(&path) {
        Ok(file) => file?,
        Err(cause) => {
            claim.modified = path.metadata().and_then(|m| m.modified()).unwrap_or(claim.modified);
            claim.error = Some(cause.to_string());
            return Some((claim, false));
        }
    };
    let text = file.text();
    claim.modified = file.metadata.modified().unwrap_or(claim.modified);
    claim.looks_unfinished = !text.ends_with('\n');
    let fields = match Fields::parse(&text) {
        Ok(fields) => fields,
        Err(cause) if is_fail_file => {
            claim.warn(cause);
            Fields::default()
        }
        Err(cause) => {
            claim.error = Some(format!("cannot read {}: {cause}", path.display()));
            return Some((claim, false));
        }
    };
    let failed = is_fail_file || fields.says_failed();
    claim.verdict = if failed { Verdict::Failed } else { Verdict::Completed };
    claim.output = fields.get("path").map(str::to_owned);
    claim.stated_size = fields.size();
    claim.size = claim.stated_size.unwrap_or(0);
    claim.error = fields.get("error").map(str::to_owned);
    claim.workdir = fields.get(WORKDIR_KEY).map(Box::from);
    if let Some(status) = fields.unclear_status().filter(|_| !failed) {
        claim.has_unclear_status = true;
        claim.warn(format!("its status \"{}\" is taken as success", shorten(status, 60)));
    }
    claim.created_at = fields.created_at();
    Some((claim, fields.get("path").or(fields.get("status")).is_some()))
}
