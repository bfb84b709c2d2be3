use std::path::PathBuf;

use reservations::resolve_within;
use schemars::JsonSchema;
use serde::Deserialize;
use swarm_verify::{Criteria, Patience, Session};
use walkdir::WalkDir;

use super::Run;
use crate::context::Context;
use crate::reply::{Failure, Reply};

/// Check whether the workers of a swarm, which is a fan-out that sidewire runs or records, have
/// really finished and made their outputs. Use it before you rely on their work.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Verify {
    /// The swarm's directory, inside the repository
    session: PathBuf,
    /// How many workers there must be
    expected: Option<usize>,
    /// Take a success that cannot be verified as invalid
    #[serde(default)]
    strict: bool,
    /// Wait until every worker has ended
    #[serde(default)]
    wait: bool,
    /// Wait this long (default 50, at most 110)
    timeout_secs: Option<f64>,
    /// Where the page of workers starts
    #[serde(default)]
    offset: usize,
}

impl Run for Verify {
    fn run(self, cx: &Context) -> Result<Reply, Failure> {
        let dir = resolve_within(&cx.repo, &self.session)?;
        let swarm = Session::from_env(cx.env, cx.repo.working_dir(), dir);
        resolve_within(&cx.repo, swarm.signals_dir())?;
        // Nor may a link that poses as a swarm signal lead out of the repository.
        for entry in WalkDir::new(swarm.dir()).into_iter().flatten() {
            let is_signal_file =
                entry.path().extension().is_some_and(|it| it == "done" || it == "fail");
            if is_signal_file && entry.path_is_symlink() {
                resolve_within(&cx.repo, entry.path())?;
            }
        }
        let criteria =
            Criteria { strict: self.strict, expected: self.expected, ..Criteria::default() };
        let (status, timed_out) = match cx.wait(self.wait, self.timeout_secs)? {
            Some(until) => {
                let waited = swarm.wait(&criteria, &Patience::default(), &until, |_| {})?;
                (waited.status, waited.timed_out)
            }
            None => (swarm.status(&criteria)?, false),
        };
        let reply = Reply::of(&status)?.text(&status);
        let reply = reply.paged("workers", &status.workers, self.offset, |_| String::new())?;
        Ok(if timed_out { reply.nothing_yet("call again to go on waiting") } else { reply })
    }
}
