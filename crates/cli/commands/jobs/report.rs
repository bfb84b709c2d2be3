//! Printing a report on jobs.

use std::collections::HashMap;
use std::path::PathBuf;

use clap::Args;
use job_report::{Report, Standing};
use job_runner::Runner;
use state_file::{Reader, Writer};

use crate::frame::{Context, Exit, Failure, Outcome};

#[derive(Args, Debug)]
pub(crate) struct ReportArgs {
    /// Print only what needs you, and the totals
    #[arg(long)]
    short: bool,
    /// Write a page to this file, with a timeline and each job's diff and check output
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl ReportArgs {
    pub(crate) fn print(&self, report: &Report, cx: &mut Context) -> Outcome {
        if let Some(path) = &self.html {
            let old = Reader::bulk().read(path)?.filter(|old| !old.bytes.is_empty());
            if old.is_some_and(|old| !Report::is_html(&old.bytes)) {
                return Err(Failure::new(format!(
                    "{} is not a report, so it is left as it is; name another file",
                    path.display()
                )));
            }
            Writer::unsynced()
                .private()
                .replace(path, report.html(&cx.working_dir()?).as_bytes())?;
        }
        if cx.json {
            cx.out.json(report);
        } else {
            let is_short = self.short || self.html.is_some();
            cx.out.list(if is_short { report.short_lines() } else { report.lines() }, true);
        }
        Ok(Exit::Yes)
    }
}

/// A run that has used agents or has landed work ends with the short form. The run's outcome stands
/// even if that cannot be made.
pub(crate) fn print_closing_report(
    runner: &Runner,
    cx: &mut Context,
    report: impl FnOnce(&Context) -> Result<Report, Failure>,
) -> Option<Report> {
    let is_wanted = runner.client.is_some() || runner.land.is_some();
    let report = is_wanted.then(|| report(cx))?.ok()?;
    if !cx.json {
        cx.out.list(report.short_lines(), true);
    }
    Some(report)
}

/// A job that an earlier run has landed is not done if its commit has since been dropped, or is on
/// another branch. `redo` is the command that has such a job run again.
pub(crate) fn require_landed(runner: &Runner, report: Option<Report>, redo: &str) -> Outcome {
    let jobs = report.iter().flat_map(|report| &report.jobs);
    let done = jobs.filter(|job| matches!(job.state, Standing::Done(_)));
    let landed: HashMap<_, _> =
        done.filter_map(|job| Some((job.commit.as_deref()?, job.id.as_str()))).collect();
    let commits = Vec::from_iter(landed.keys().copied());
    let lacking = runner.not_on_branch(&commits).map_err(Failure::new)?;
    let mut jobs = Vec::from_iter(lacking.iter().map(|commit| landed[commit]));
    if jobs.is_empty() {
        return Ok(Exit::Yes);
    }
    jobs.sort_unstable();
    let jobs = team_store::files::some_of(&jobs);
    let text =
        format!("the branch lacks the work of {jobs}: merge it, or run `{redo}` and this again");
    Err(Failure::with(Exit::No, text))
}
