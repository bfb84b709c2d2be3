use agent_formats::{Event, EventKind, Reply};
use clap::{Args, Subcommand};
use deck_monitor::{HookSettings, Project};
use serde_json::json;
use state_file::Reader;

use super::deck::project;
use super::hook_event::{Serve, Wake};
use crate::frame::{AlwaysOpen, Context, Exit, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire hook install"))]
pub(crate) struct Hooks {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Serve any event of Claude Code or Codex; always exits 0
    Event(Serve),
    /// Wait in the background, and exit 2 to wake an idle Claude Code with its mail
    Wake(Wake),
    /// Note that a deck's turn has ended, and hand the DJ its alerts; always exits 0
    Stop(Stop),
    /// Record a deck's session and transcript; always exits 0
    SessionStart(SessionStart),
    /// Add stop and session-start to the project's .claude/settings.json; `init` does more
    Install(Install),
    /// Take those two out again
    Uninstall(Uninstall),
}

#[derive(Args, Debug)]
#[command(after_help = example!(r#"echo '{"session_id":"0b6c1f52"}' | sidewire hook stop"#))]
struct Stop {
    #[command(flatten)]
    always_open: AlwaysOpen,
}

#[derive(Args, Debug)]
#[command(after_help = example!(r#"echo '{"session_id":"0b6c1f52"}' | sidewire hook session-start"#))]
struct SessionStart {
    #[command(flatten)]
    always_open: AlwaysOpen,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire hook install --dry-run"))]
struct Install {
    /// Print the file as it would be, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire hook uninstall"))]
struct Uninstall {}

impl Run for Hooks {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Event(command) => command.run(cx),
            Command::Wake(command) => command.run(cx),
            Command::Stop(command) => command.run(cx),
            Command::SessionStart(command) => command.run(cx),
            Command::Install(command) => command.run(cx),
            Command::Uninstall(command) => command.run(cx),
        }
    }
}

impl Run for Stop {
    fn run(self, cx: &mut Context) -> Outcome {
        serve_decks(EventKind::Stop, cx)
    }
}

impl Run for SessionStart {
    fn run(self, cx: &mut Context) -> Outcome {
        serve_decks(EventKind::SessionStart, cx)
    }
}

impl Run for Install {
    fn run(self, cx: &mut Context) -> Outcome {
        let settings = HookSettings::read(&project(cx)?)?;
        if self.dry_run {
            settings.merged().lines().for_each(|line| cx.out.text(line));
            return Ok(Exit::Yes);
        }
        settings.install()?;
        let path = settings.path().to_string_lossy();
        let line = match settings.missing() {
            [] if settings.path().exists() => format!("both hooks are already in {path}"),
            [] => "both hooks are already in other settings".to_owned(),
            added => format!("added {} to {path}", added.join(" and ")),
        };
        cx.show(&json!({"path": path, "added": settings.missing()}), line);
        Ok(Exit::Yes)
    }
}

impl Run for Uninstall {
    fn run(self, cx: &mut Context) -> Outcome {
        let done = agent_setup::uninstall_deck_hooks(HookSettings::read(&project(cx)?)?.path())?;
        let path = &done.path;
        for event in &done.kept {
            cx.warn(format_args!(
                "the {event} hook in {path} stays: its command does more than ours"
            ));
        }
        let removed: Vec<_> = done.removed.iter().map(EventKind::to_string).collect();
        let line = match removed.as_slice() {
            [] => format!("there is no hook to remove in {path}"),
            events => format!("removed {} from {path}", events.join(" and ")),
        };
        cx.show(&done, line);
        Ok(Exit::Yes)
    }
}

fn serve_decks(kind: EventKind, cx: &mut Context) -> Outcome {
    let input = cx.stdin(Reader::bulk(), "the hook's JSON")?;
    let mut event = Event::parse(&input).map_err(deck_monitor::Error::from)?;
    event.kind = kind;
    if let Some(handover) = Project::serve_hook(&cx.env, &cx.working_dir()?, &event)? {
        cx.warn_each(handover.warnings());
        cx.out.json(&Reply::block(handover.text()));
        cx.out.deliver()?;
        handover.confirm()?;
    }
    Ok(Exit::Yes)
}
