use std::path::PathBuf;

use clap::{ArgGroup, Args};
use state_file::{Reader, decode, shorten};
use task_board::{Board, Outline, Status, Task};

use crate::frame::{Context, Exit, ListArgs, Outcome};

#[derive(Args, Debug)]
#[command(group = ArgGroup::new("source").required(true))]
#[command(after_help = task_example!(
    "echo '- [ ] test: Test it (after: build)' | sidewire task import -",
    r#"echo '[{"id": "ship", "title": "Ship it", "after": ["test"]}]' | sidewire task import -"#,
))]
pub(super) struct Import {
    /// The plan, or - to take it from stdin. All its new tasks are added, or none
    #[arg(group = "source")]
    file: Option<PathBuf>,
    /// Take Claude Code's task list [default: $CLAUDE_CODE_TASK_LIST_ID, else the only one]
    #[arg(long, group = "source", value_name = "LIST")]
    from_claude: Option<Option<String>>,
    /// Print what would be added, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    list: ListArgs,
}

impl Import {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        let outline = match &self.file {
            Some(path) if path.as_os_str() == "-" => Outline::parse(
                &decode(&cx.stdin(Reader::up_to(Outline::MAX_BYTES), "a plan")?),
                "stdin",
            )?,
            Some(path) => Outline::read(path)?,
            None => Outline::from_claude(&cx.env, self.from_claude.flatten().as_deref())?,
        };
        let imported =
            if self.dry_run { board.preview_import(&outline) } else { board.import(&outline) }?;
        if !cx.json {
            cx.out.list(imported.added.iter().map(line), self.list.all);
        }
        let verb = if self.dry_run { "would import" } else { "imported" };
        cx.show(&imported, format_args!("{verb} {imported}"));
        Ok(Exit::Yes)
    }
}

fn line(task: &Task) -> String {
    let remark = match task.dependencies.as_slice() {
        _ if task.status == Status::Completed => " (completed)".to_owned(),
        [] => String::new(),
        ids => format!(" (after {})", shorten(&ids.join(", "), 100)),
    };
    format!("{}: {}{remark}", task.id, shorten(&task.title, 100))
}
