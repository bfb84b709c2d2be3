//! `cargo xtask syscalls`: a kill and an I/O error at each system call of each command that writes.
//!
//! Where the stress test kills at random moments, this goes through them all in turn, with
//! strace's fault injection. It also checks the order of each command's syncs.

mod cases;
mod syncs;
mod trace;
mod trial;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};

use crate::build::{Build, Programs, workspace};
use crate::host::join;
use cases::Case;
use trial::{Report, Trial};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only the commands that contain one of these texts
    commands: Vec<String>,
    /// Strike only the calls that change or sync a file
    #[arg(long)]
    short: bool,
    #[command(flatten)]
    programs: Programs,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        ensure!(cfg!(target_os = "linux"), "this needs Linux, for strace");
        let programs = self.programs.or_build(Build::Release)?;
        let guarantees = std::fs::read_to_string(workspace().join("docs/reference/guarantees.md"))?;
        let cases: Vec<_> = cases::all().into_iter().filter(|case| self.wants(case)).collect();
        ensure!(!cases.is_empty(), "no command contains any of {:?}", self.commands);

        let next = AtomicUsize::new(0);
        let take_cases = || {
            let taken = std::iter::from_fn(|| cases.get(next.fetch_add(1, Ordering::Relaxed)));
            taken.map(|case| self.try_and_print(case, &programs, &guarantees)).collect::<Vec<_>>()
        };
        let reports: Vec<_> = std::thread::scope(|scope| {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let threads: Vec<_> = (0..cores).map(|_| scope.spawn(take_cases)).collect();
            threads.into_iter().flat_map(join).collect()
        });

        let failed = reports.iter().filter(|report| !report.failures.is_empty()).count();
        ensure!(failed == 0, "{failed} of {} commands broke a guarantee", cases.len());
        let kills: usize = reports.iter().map(|report| report.kills).sum();
        let errors: usize = reports.iter().map(|report| report.errors).sum();
        println!(
            "\nEvery guarantee held: {} commands, {kills} kills, {errors} errors.",
            cases.len()
        );
        Ok(())
    }

    fn wants(&self, case: &Case) -> bool {
        self.commands.is_empty() || self.commands.iter().any(|text| case.command.contains(text))
    }

    fn try_and_print(&self, case: &Case, programs: &Path, guarantees: &str) -> Report {
        let tried = syncs::promise(guarantees, case.data)
            .and_then(|promise| Trial::set_up(case, programs)?.run(promise, self.short));
        let report = tried.unwrap_or_else(|error| Report {
            failures: vec![format!("{error:#}")],
            ..Report::default()
        });
        let failures: String =
            report.failures.iter().map(|it| format!("\n    FAILED: {it}")).collect();
        println!(
            "{:4} kills, {:3} errors: {}{failures}",
            report.kills, report.errors, case.command
        );
        report
    }
}
