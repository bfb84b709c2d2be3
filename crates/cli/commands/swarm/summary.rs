//! The verdict, in the very bytes that `verify.py` and `check-signals.py` print.

use std::collections::BTreeMap;

use chrono::{SecondsFormat, Utc};
use clap::{Args, ValueEnum};
use swarm_verify::{Criteria, Error, Session, Worker};

use super::{Judging, SessionDir};
use crate::frame::{Context, Exit, Failure, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "swarm-signal tmp/swarm/s1/.signals/w1 --status fail --error 'rate limit'",
    "swarm-verify summary tmp/swarm/s1",
    "swarm-verify tmp/swarm/s1 --action failures",
))]
pub(super) struct Summary {
    #[command(flatten)]
    session: SessionDir,
    #[command(flatten)]
    judging: Judging,
}

#[derive(Args, Debug)]
#[command(after_help = example!("swarm-verify check tmp/swarm/s1 --expected 20 || echo 'not yet'"))]
pub(super) struct Check {
    #[command(flatten)]
    session: SessionDir,
    #[command(flatten)]
    judging: Judging,
    /// How many workers there are
    #[arg(long, value_name = "N")]
    expected: usize,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum Action {
    Summary,
    Count,
    Failures,
    Paths,
    Sizes,
    TotalSize,
    #[value(hide = true)]
    Gate,
}

const NO_GATE: &str = "verify.py's --action gate is left out; `swarm-verify status SESSION --strict` exits 0 only if every worker is verified";

impl Summary {
    pub(super) fn print(self, action: Action, cx: &mut Context) -> Outcome {
        action.print(&self.session.open(), &self.judging.criteria(), cx)
    }
}

impl Action {
    pub(super) fn print(self, session: &Session, criteria: &Criteria, cx: &mut Context) -> Outcome {
        if matches!(self, Self::Gate) {
            return Err(Failure::new(NO_GATE));
        }
        let summary = match session.summary(criteria) {
            Err(absent @ Error::NoSignals(_)) => {
                cx.note(format_args!("ERROR: {absent}"));
                return Ok(Exit::No);
            }
            summary => summary?,
        };
        cx.warn_each(summary.warnings());
        if !matches!(self, Self::Summary) {
            warn_of_invalid(&summary, cx);
        }
        if cx.json {
            self.print_json(&summary, cx)
        } else {
            self.print_text(&summary, cx)
        }
        Ok(Exit::Yes)
    }

    fn print_text(self, summary: &swarm_verify::Summary, Context { out, .. }: &mut Context) {
        let size = |worker: &Worker| format!("{}: {}", worker.name, worker.size.unwrap_or(0));
        match self {
            Self::Summary | Self::Gate => out.raw(summary.to_string().as_bytes()),
            Self::Count => out.line(summary.completed().count()),
            Self::Failures if summary.failures().next().is_none() => out.line("No failures"),
            Self::Failures => out.list(summary.failures(), true),
            Self::Paths => out.list(summary.paths(), true),
            Self::Sizes => out.list(summary.completed().map(size), true),
            Self::TotalSize => out.line(summary.total_size()),
        }
    }

    fn print_json(self, summary: &swarm_verify::Summary, Context { out, .. }: &mut Context) {
        let sizes = summary.completed().map(|worker| (&worker.name, worker.size.unwrap_or(0)));
        match self {
            Self::Summary | Self::Gate => out.json(summary),
            Self::Count => out.json(&summary.completed().count()),
            Self::Failures => out.json(&summary.failures().collect::<Vec<_>>()),
            Self::Paths => out.json(&summary.paths().collect::<Vec<_>>()),
            Self::Sizes => out.json(&sizes.collect::<BTreeMap<_, _>>()),
            Self::TotalSize => out.json(&summary.total_size()),
        }
    }
}

impl Run for Check {
    fn run(self, cx: &mut Context) -> Outcome {
        let summary = match self.session.open().summary(&self.judging.criteria()) {
            Err(Error::NoSignals(_)) => swarm_verify::Summary::default(),
            summary => summary?,
        };
        cx.warn_each(summary.warnings());
        warn_of_invalid(&summary, cx);
        let complete = summary.counts().done;
        let failed = summary.counts().bad();
        let expected = self.expected;
        let status = summary.check(expected);
        let now = Utc::now().to_rfc3339_opts(SecondsFormat::Micros, false);
        cx.out.line(format_args!(
            "{{\"complete\": {complete}, \"failed\": {failed}, \"expected\": {expected}, \
             \"status\": \"{status}\", \"checked_at\": \"{now}\"}}"
        ));
        Ok(Exit::yes_if(status == swarm_verify::Check::Complete))
    }
}

/// Says why workers are left out of a count or a list, which has no place for that.
fn warn_of_invalid(summary: &swarm_verify::Summary, cx: &mut Context) {
    let lines: Vec<_> = summary.invalid().map(|worker| format!("invalid {worker}")).collect();
    cx.warn_each(&lines);
}
