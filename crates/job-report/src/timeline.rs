//! What each slot of a run was doing when.

use std::collections::BTreeMap;

use job_history::{AttemptRecord, Span};

use crate::Report;

/// One call of `task work` or `map`.
pub(crate) struct Run<'a> {
    pub(crate) start_ms: u64,
    pub(crate) end_ms: u64,
    /// The bars of each slot, by its number.
    pub(crate) slots: BTreeMap<usize, Vec<Bar<'a>>>,
}

pub(crate) struct Bar<'a> {
    /// The job's position in the report.
    pub(crate) job: usize,
    pub(crate) attempt: &'a AttemptRecord,
    pub(crate) span: Span,
}

/// The report's runs, the latest first.
pub(crate) fn runs(report: &Report) -> Vec<Run<'_>> {
    let mut runs = BTreeMap::new();
    for (job, records) in report.jobs.iter().map(|job| &job.records).enumerate() {
        for attempt in records {
            for &span in &attempt.spans {
                let empty =
                    || Run { start_ms: span.start_ms, end_ms: span.end_ms, slots: BTreeMap::new() };
                let run = runs.entry(&attempt.run).or_insert_with(empty);
                run.start_ms = run.start_ms.min(span.start_ms);
                run.end_ms = run.end_ms.max(span.end_ms);
                run.slots.entry(attempt.slot).or_default().push(Bar { job, attempt, span });
            }
        }
    }
    let mut runs: Vec<_> = runs.into_values().collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.start_ms));
    runs
}

impl Run<'_> {
    pub(crate) fn length_ms(&self) -> u64 {
        self.end_ms.saturating_sub(self.start_ms).max(1)
    }

    /// How far into the run a time is, in percent.
    pub(crate) fn percent(&self, time_ms: u64) -> f64 {
        100.0 * time_ms.saturating_sub(self.start_ms) as f64 / self.length_ms() as f64
    }
}
