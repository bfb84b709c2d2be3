//! The limit on open files, which is only 256 on macOS and often 1024 on Linux.

use std::num::NonZero;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::frame::Context;

/// A job's locks, pipes, log and output, while it is being started.
const FILES_PER_JOB: u64 = 14;
const OTHER_FILES: u64 = 32;

/// Raises the limit as far as `jobs` at a time need. Returns how many there is room for, and warns
/// if that is fewer.
pub(crate) fn make_room_for(jobs: NonZero<usize>, cx: &Context) -> NonZero<usize> {
    let needed = (jobs.get() as u64).saturating_mul(FILES_PER_JOB).saturating_add(OTHER_FILES);
    let limit = getrlimit(Resource::Nofile);
    let Some(mut allowed) = limit.current.filter(|allowed| *allowed < needed) else { return jobs };
    let raised = needed.min(limit.maximum.unwrap_or(u64::MAX));
    if setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit }).is_ok() {
        allowed = raised;
    }
    let room = allowed.saturating_sub(OTHER_FILES) / FILES_PER_JOB;
    let room = NonZero::new(room as usize).unwrap_or(NonZero::<usize>::MIN);
    if room < jobs {
        cx.warn(format_args!(
            "running {room} at a time, as only {allowed} files may be open (ulimit -n)"
        ));
    }
    room
}
