use std::process::{Command, Stdio};
use std::time::Duration;

use clap::Args;
use state_file::{Env, printable, shorten};
use status_board::{Change, Problem};
use until::Until;

use super::Scope;
use crate::frame::{Context, Outcome, Run};

/// A notifier that hangs holds up the next lines for no longer than this.
const NOTIFIER_TIME_LIMIT: Duration = Duration::from_secs(30);

/// How many characters a desktop's notification gets.
const DESKTOP_CHARS: usize = 1000;

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire team create demo --as lead",
    "sidewire inbox ask lead 'Which port?' --as ann --timeout 1s || true",
    "sidewire watch --notify 'cat >> needs-me.txt' | head -1",
))]
pub(crate) struct Watch {
    /// Run this shell line when problems appear, with their text on stdin [default: the desktop's
    /// notifier, if there is one]
    #[arg(long, value_name = "CMD")]
    notify: Option<String>,
    #[command(flatten)]
    scope: Scope,
}

impl Run for Watch {
    fn run(self, cx: &mut Context) -> Outcome {
        let mut watch = status_board::Watch::new(self.scope.project(cx)?);
        loop {
            let deadline = Until::at(cx.out.keep_following()?);
            let Ok(changes) = watch.next_changes(&deadline) else { continue };
            changes.iter().for_each(|change| print(change, cx));
            cx.out.flush()?;
            let text: String = changes.iter().filter_map(appeared).flat_map(lines).collect();
            if !text.is_empty()
                && let Err(why) = self.notify(&text, &cx.env)
            {
                cx.warn(format_args!("the notifier failed: {why}"));
            }
        }
    }
}

impl Watch {
    /// The text is never part of a script, where it would be taken for code.
    fn notify(&self, text: &str, env: &Env) -> Result<(), String> {
        let mut notifier = match (&self.notify, desktop_notifier(text, env)) {
            (Some(line), _) => command("sh", &["-c", line]),
            (None, Some(notifier)) => notifier,
            (None, None) => return Ok(()),
        };
        notifier.stdout(Stdio::null());
        let run = child_run::Run::new(notifier).own_group().time_limit(NOTIFIER_TIME_LIMIT);
        let ending = run.input(text.into()).finish().map_err(|error| error.to_string())?.ending;
        if ending.is_success() { Ok(()) } else { Err(ending.to_string()) }
    }
}

fn print(change: &Change, cx: &mut Context) {
    match change {
        _ if cx.json => cx.out.json(change),
        Change::Appeared(problem) => super::status::print_problem(problem, cx),
        Change::Cleared(problem) => cx.out.line(format_args!("cleared: {problem}")),
    }
}

fn appeared(change: &Change) -> Option<&Problem> {
    match change {
        Change::Appeared(problem) => Some(problem),
        Change::Cleared(_) => None,
    }
}

fn lines(problem: &Problem) -> impl Iterator<Item = String> {
    let remedy = problem.remedy.iter().map(|remedy| format!("  {remedy}"));
    [problem.to_string()].into_iter().chain(remedy).map(|line| format!("{}\n", printable(&line)))
}

fn desktop_notifier(text: &str, env: &Env) -> Option<Command> {
    let text = shorten(text.trim_end(), DESKTOP_CHARS);
    let (program, arguments): (_, &[&str]) = if cfg!(target_os = "macos") {
        let show = "display notification (item 1 of argv) with title \"sidewire\"";
        ("osascript", &["-e", "on run argv", "-e", show, "-e", "end run", "--", &text])
    } else {
        ["DISPLAY", "WAYLAND_DISPLAY"].into_iter().find_map(|name| env.text(name))?;
        // The body of a notification is markup.
        ("notify-send", &["--", "sidewire", &text.replace('&', "&amp;").replace('<', "&lt;")])
    };
    which::which_in(program, env.text("PATH"), "/").is_ok().then(|| command(program, arguments))
}

fn command(program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments);
    command
}
