use agent_setup::{Client, Setup};
use clap::Args;

use crate::frame::{Context, Exit, Failure, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire init --claude --dry-run", "sidewire init --undo"))]
pub(crate) struct Init {
    /// Set up Claude Code [default: every client that is found]
    #[arg(long)]
    claude: bool,
    /// Set up Codex
    #[arg(long)]
    codex: bool,
    /// Set up OpenCode
    #[arg(long)]
    opencode: bool,
    /// The team that agents join [default: the project's only team, or a new one]
    #[arg(long, value_name = "NAME", conflicts_with = "undo")]
    team: Option<String>,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take out what init put in, and leave the data
    #[arg(long)]
    undo: bool,
}

impl Run for Init {
    fn run(self, cx: &mut Context) -> Outcome {
        let program = std::env::current_exe();
        let program =
            program.map_err(|e| Failure::new(format!("cannot find this program: {e}")))?;
        let mut setup = Setup::new(&cx.env, &cx.repo()?, &program);
        setup = setup.team(self.team.as_deref()).dry_run(self.dry_run);
        let flags = [
            (self.claude, Client::ClaudeCode),
            (self.codex, Client::Codex),
            (self.opencode, Client::OpenCode),
        ];
        for (_, client) in flags.into_iter().filter(|(is_given, _)| *is_given) {
            setup = setup.client(client);
        }
        let summary = if self.undo { setup.undo()? } else { setup.apply()? };

        if cx.json {
            cx.out.json(&summary);
            return Ok(Exit::Yes);
        }
        for change in &summary.changes {
            if self.dry_run { cx.out.line(change.as_planned()) } else { cx.out.line(change) }
        }
        if summary.changes.is_empty() {
            cx.out.line(if self.undo { "nothing to undo" } else { "already set up" });
        }
        if !summary.left_to_do.is_empty() {
            cx.out.line("left for you:");
            summary.left_to_do.iter().for_each(|step| cx.out.line(format_args!("  {step}")));
        }
        Ok(Exit::Yes)
    }
}
