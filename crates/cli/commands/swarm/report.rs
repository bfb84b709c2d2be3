use clap::Args;
use job_history::History;
use job_report::{Job, Report, Standing};
use swarm_verify::{Session, State, Status};

use super::{SessionDir, verdict};
use crate::commands::jobs::ReportArgs;
use crate::frame::{Context, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "swarm-verify map tmp/swarm/s1 api db --stdout 'out/{name}.md' -- echo reviewed {}",
    "swarm-verify report tmp/swarm/s1",
))]
pub(super) struct ReportOnWorkers {
    #[command(flatten)]
    session: SessionDir,
    #[command(flatten)]
    form: ReportArgs,
}

impl Run for ReportOnWorkers {
    fn run(self, cx: &mut Context) -> Outcome {
        let session = self.session.open();
        let status = verdict::require_workers(&session)?;
        self.form.print(&report_on(&session, &status, cx), cx)
    }
}

pub(super) fn report_on(session: &Session, status: &Status, cx: &Context) -> Report {
    let jobs = status.workers.iter().map(|worker| {
        let word = worker.state.to_string();
        let standing = match worker.state {
            State::Done => Standing::Done(word),
            State::Running | State::Missing => Standing::Unfinished(word),
            State::Failed | State::Invalid | State::Dead => Standing::NeedsPerson(word),
        };
        let history = History::at(session.history_path(&worker.name));
        let past = history.read().map_err(|problem| cx.warn(problem)).unwrap_or_default();
        let reason = worker.error.clone().or(worker.reason.clone());
        Job::new(worker.name.as_str(), standing, reason, past)
    });
    Report::new(session.dir().display().to_string(), jobs.collect())
}
