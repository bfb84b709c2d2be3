use clap::Args;
use serde_json::json;
use task_board::{Board, Finding};

use crate::frame::{Context, Exit, ListArgs, Outcome};

#[derive(Args, Debug)]
#[command(after_help = task_example!("sidewire task repair"))]
pub(super) struct Repair {
    /// Print what is wrong, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    list: ListArgs,
}

impl Repair {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        let report = if self.dry_run { board.check()? } else { board.repair()? };
        let texts = |found: &[Finding]| Vec::from_iter(found.iter().map(Finding::to_string));
        let remaining = texts(&report.remaining);
        let mendable = texts(&report.mendable);
        // Scripts rely on these two words, as keys and as the start of a line.
        let label = if self.dry_run { "mendable" } else { "mended" };
        if cx.json {
            cx.out.json(&json!({ "remaining": remaining, label: mendable }));
        } else if remaining.is_empty() && mendable.is_empty() {
            cx.out.line("nothing to repair");
        } else {
            let problems = remaining.iter().map(|text| format!("problem: {text}"));
            let fixes = mendable.iter().map(|text| format!("{label}: {text}"));
            cx.out.list(problems.chain(fixes), self.list.all);
        }
        Ok(Exit::yes_if(remaining.is_empty() && (!self.dry_run || mendable.is_empty())))
    }
}
