use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum};
use state_file::{Reader, shorten};
use task_board::{Board, Imported, Order, PlanSource, Status, Task};

use super::graph::Nodes;
use crate::frame::{Context, Exit, Failure, ListArgs, Outcome};

#[derive(Args, Debug)]
#[command(group = ArgGroup::new("source").required(true))]
#[command(after_help = task_example!(
    "echo '- [ ] test: Test it (after: build)' | sidewire task import -",
    r#"echo '[{"id": "ship", "title": "Ship it", "after": ["test"]}]' | sidewire task import -"#,
))]
pub(super) struct Import {
    /// The plan, a folder of Backlog.md files, or - for stdin. All of it is imported, or none
    #[arg(group = "source")]
    file: Option<PathBuf>,
    /// Take Claude Code's task list [default: $CLAUDE_CODE_TASK_LIST_ID, else the only one]
    #[arg(long, group = "source", value_name = "LIST")]
    from_claude: Option<Option<String>>,
    /// Which task waits for which
    #[arg(long, default_value = "auto")]
    order: OrderArg,
    /// Draw the graph of what would be added, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum OrderArg {
    /// The plan's own graph if it gives one, else its written order
    Auto,
    /// Only the dependencies that it states
    Stated,
}

impl Import {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        let source = match &self.file {
            Some(path) => read_plan(path, cx)?,
            None => PlanSource::from_claude(&cx.env, self.from_claude.flatten().as_deref())?,
        };
        let source = source.order(match self.order {
            OrderArg::Auto => Order::Auto,
            OrderArg::Stated => Order::Stated,
        });
        let imported =
            if self.dry_run { board.preview_import(source) } else { board.import(source) }?;
        if cx.json {
            cx.out.json(&imported);
        } else if self.dry_run {
            let Imported { added, order, width, .. } = &imported;
            let nodes = Nodes::of(added.iter().map(|task| (task, line(task))), ToString::to_string);
            cx.out.list(nodes.trees(), self.list.all);
            cx.out.line(format_args!("ordered by {order}; {width} can run at once"));
            cx.out.line(format_args!("would import {imported}"));
        } else {
            cx.out.list(imported.added.iter().map(line), self.list.all);
            cx.out.line(format_args!("imported {imported}"));
        }
        Ok(Exit::Yes)
    }
}

/// Reads the plan at `path`, which may be `-` for stdin.
pub(super) fn read_plan(path: &Path, cx: &mut Context) -> Result<PlanSource, Failure> {
    if path.as_os_str() == "-" {
        let text = cx.stdin_text(Reader::up_to(PlanSource::MAX_BYTES), "a plan")?;
        return Ok(PlanSource::from_text("stdin", &text)?);
    }
    Ok(PlanSource::read(path, cx.repo()?.worktree())?)
}

fn line(task: &Task) -> String {
    let remark = match task.dependencies.as_slice() {
        _ if task.status == Status::Completed => " (completed)".to_owned(),
        [] => String::new(),
        ids => format!(" (after {})", shorten(&ids.join(", "), 100)),
    };
    format!("{}: {}{remark}", task.id, shorten(&task.title, 100))
}
