use clap::{Args, Subcommand};
use deck_monitor::{Alert, AlertLog, HookInput, HookSettings, Project};
use serde_json::json;

use super::deck::project;
use crate::frame::{AlwaysOpen, Context, Exit, Failure, Outcome, Run, hook_json};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire hook install"))]
pub(crate) struct Hooks {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Note that a deck's turn has ended, and hand the DJ its alerts; always exits 0
    Stop(Stop),
    /// Record a deck's session and transcript; always exits 0
    SessionStart(SessionStart),
    /// Add both hooks to the project's .claude/settings.json
    Install(Install),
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

impl Run for Hooks {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Stop(command) => command.run(cx),
            Command::SessionStart(command) => command.run(cx),
            Command::Install(command) => command.run(cx),
        }
    }
}

impl Run for Stop {
    fn run(self, cx: &mut Context) -> Outcome {
        let (project, input) = read_input(cx)?;
        if !project.turn_stopped(&input, &cx.env)?.is_some_and(|deck| deck.dj) {
            return Ok(Exit::Yes);
        }
        let log = AlertLog::of(&project);
        let delivery = log.take()?.one_block();
        let found = delivery.undelivered();
        cx.warn_each(&found.damaged);
        if !found.alerts.is_empty() {
            cx.out.json(&json!({"decision": "block", "reason": Alert::block(&found.alerts)}));
            cx.out.flush()?;
        }
        delivery.confirm()?;
        Ok(Exit::Yes)
    }
}

impl Run for SessionStart {
    fn run(self, cx: &mut Context) -> Outcome {
        let (project, input) = read_input(cx)?;
        project.session_started(&input, &cx.env)?;
        Ok(Exit::Yes)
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
            [] => format!("both hooks are already in {path}"),
            added => format!("added {} to {path}", added.join(" and ")),
        };
        cx.show(&json!({"path": path, "added": settings.missing()}), line);
        Ok(Exit::Yes)
    }
}

fn read_input(cx: &Context) -> Result<(Project, HookInput), Failure> {
    let input = hook_json(cx)?;
    Ok((Project::from_hook(&cx.env, &cx.working_dir()?, &input), input))
}
