use std::time::Duration;

use clap::Args;
use swarm_verify::{Counts, Criteria, Name, Patience, Until};

use super::{Judging, SessionDir, verdict};
use crate::commands::jobs::Bar;
use crate::frame::{Context, Exit, Failure, ListArgs, Outcome, Run, duration};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "swarm-verify run tmp/swarm/s1 w1 --path w1.md -- sh -c 'echo findings > w1.md'",
    "swarm-verify status tmp/swarm/s1 --strict",
))]
pub(super) struct Status {
    #[command(flatten)]
    query: Query,
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    "swarm-verify expect tmp/swarm/s1 w1 w2",
    "swarm-verify missing tmp/swarm/s1",
))]
pub(super) struct Missing {
    #[command(flatten)]
    session: SessionDir,
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    "swarm-verify run tmp/swarm/s1 w1 --path w1.md -- sh -c 'echo findings > w1.md' &",
    "swarm-verify wait tmp/swarm/s1 w1 --timeout 10m",
))]
pub(super) struct Wait {
    #[command(flatten)]
    query: Query,
    /// Stop when one worker has ended; exit 0 if none has ended badly
    #[arg(long)]
    any: bool,
    /// Stop when one worker has ended badly
    #[arg(long)]
    fail_fast: bool,
    /// Exit 124 after this long; 0 tries once
    #[arg(long, value_name = "DUR", value_parser = duration, default_value = "5m")]
    timeout: Duration,
}

#[derive(Args, Debug)]
struct Query {
    #[command(flatten)]
    session: SessionDir,
    /// The workers that count [default: the roster and any that ended badly, else all]
    #[arg(value_name = "NAME", value_parser = super::worker)]
    names: Vec<Name>,
    /// There must be at least this many workers
    #[arg(long, value_name = "N")]
    expected: Option<usize>,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    list: ListArgs,
}

impl Query {
    fn criteria(&self) -> Criteria {
        Criteria { names: self.names.clone(), expected: self.expected, ..self.judging.criteria() }
    }
}

impl Run for Status {
    fn run(self, cx: &mut Context) -> Outcome {
        let criteria = self.query.criteria();
        let status = self.query.session.open().status(&criteria)?;
        verdict::print(&status, self.query.list.all, cx);
        Ok(Exit::yes_if(status.complete))
    }
}

impl Run for Missing {
    fn run(self, cx: &mut Context) -> Outcome {
        let status = verdict::require_workers(&self.session.open())?;
        let names: Vec<_> = status.missing().collect();
        if cx.json {
            cx.out.json(&names)
        } else {
            cx.out.list(names, true)
        }
        Ok(Exit::Yes)
    }
}

impl Run for Wait {
    fn run(self, cx: &mut Context) -> Outcome {
        let criteria = self.query.criteria();
        let patience = Patience { any: self.any, fail_fast: self.fail_fast, ..Patience::default() };
        let until = Until::after(self.timeout);

        let bar = Bar::on_a_terminal(cx);
        let progress = |counts: &Counts| {
            if let Some(bar) = &bar {
                let total = counts.total().max(criteria.expected.unwrap_or(0));
                bar.show(counts.ended(), total, counts);
            }
        };
        let waited = self.query.session.open().wait(&criteria, &patience, &until, progress)?;
        drop(bar);

        verdict::print(&waited.status, self.query.list.all, cx);
        if waited.timed_out {
            return Err(Failure::timed_out(self.timeout, waited.status.outstanding()));
        }
        Ok(Exit::yes_if(patience.is_satisfied_by(&waited)))
    }
}
