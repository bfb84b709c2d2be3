//! The two hooks that `sidewire init` installs.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use clap::{Args, Subcommand};
use hook_handler::{Handler, HookEvent};
use state_file::Reader;
use until::Until;

use crate::frame::{AlwaysOpen, Context, Exit, Failure, Outcome, Run};

/// The status by which a background hook has Claude Code start a turn with the hook's stderr.
const WAKE: Exit = Exit::Status(2);

#[derive(Args, Debug)]
#[command(after_help = example!("echo '{}' | sidewire hook event"))]
pub(crate) struct Hooks {
    #[command(subcommand)]
    command: Hook,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Hook {
    /// Serve any event of an agent's client; always exits 0
    Event(Serve),
    /// Wait in the background, and exit 2 to wake an idle agent with its mail
    Wake(Wake),
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    r#"echo '{"hook_event_name":"SessionStart","session_id":"0b6c1f52"}' | sidewire hook event"#,
))]
struct Serve {
    /// Do nothing unless `sidewire init` has set this project up for the client
    #[arg(long)]
    if_set_up: bool,
    #[command(flatten)]
    always_open: AlwaysOpen,
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    r#"echo '{"session_id":"0b6c1f52"}' | CLAUDE_CODE_SESSION_ATTENDED=0 sidewire hook wake"#,
))]
struct Wake {
    #[command(flatten)]
    always_open: AlwaysOpen,
}

impl Run for Hooks {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Hook::Event(command) => command.run(cx),
            Hook::Wake(command) => command.run(cx),
        }
    }
}

impl Run for Serve {
    fn run(self, cx: &mut Context) -> Outcome {
        let (input, event, handler) = read_event(cx)?;
        if self.if_set_up && !agent_setup::is_set_up_for(handler.repo(), event.client) {
            return Ok(Exit::Yes);
        }
        let response = handler.respond(&event);
        cx.warn_each(&response.warnings);
        if response.needs_waiter
            && let Err(cause) = start_waiter(&input)
        {
            cx.warn(format_args!("cannot start `sidewire hook wake`: {cause}"));
        }
        if let Some(reply) = &response.reply {
            cx.out.json(reply);
            cx.out.deliver()?;
        }
        response.confirm()?;
        Ok(Exit::Yes)
    }
}

impl Run for Wake {
    fn run(self, cx: &mut Context) -> Outcome {
        let (_, event, handler) = read_event(cx)?;
        let Some(parcel) = handler.wait(&event, &Until::forever())? else {
            return Ok(Exit::Yes);
        };
        // The client ignores stderr unless we exit 2. So a text that cannot be marked as delivered
        // is not delivered either, and cannot wake the agent over and over.
        let written = writeln!(io::stderr(), "{}", parcel.text());
        written.map_err(|cause| Failure::new(format!("cannot write to stderr: {cause}")))?;
        parcel.confirm()?;
        Ok(WAKE)
    }
}

fn read_event(cx: &Context) -> Result<(Vec<u8>, HookEvent, Handler), Failure> {
    let input = cx.stdin(Reader::bulk(), "the hook's JSON")?;
    let event = HookEvent::parse(&input)?;
    // The event usually says where it is from, even if our own directory has been deleted.
    let handler = Handler::for_event(&cx.env, &cx.working_dir().unwrap_or_default(), &event)?;
    Ok((input, event, handler))
}

/// The waiter shares neither our pipes nor our process group, so the client does not wait for it.
fn start_waiter(input: &[u8]) -> io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["hook", "wake"]).process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn()?.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input))
}
