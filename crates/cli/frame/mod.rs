//! What every command shares: parsing, output, exit codes and the common flags.

/// The end of a `--help`. A test runs its lines, in order, in an empty project.
macro_rules! example {
    ($($line:literal),+ $(,)?) => {
        concat!("Example:", $("\n  ", $line),+)
    };
}

mod context;
mod duration;
mod exit;
mod fail_open;
mod output;
mod session;
mod wrapped;

use std::process::ExitCode;

use clap::{Arg, ArgAction, Args, Command};

pub(crate) use context::Context;
pub(crate) use duration::{duration, roughly};
pub(crate) use exit::{Cause, Exit, Failure, Outcome};
pub(crate) use fail_open::{AlwaysOpen, FailOpen};
pub(crate) use session::{Session, SessionArgs, hook_json};
pub(crate) use wrapped::Wrapped;

/// A command whose arguments are parsed.
pub(crate) trait Run {
    fn run(self, cx: &mut Context) -> Outcome;
}

/// A command that is a program of its own.
pub(crate) trait Program: Args + Run {
    const NAME: &str;
    const ABOUT: &str;
}

pub(crate) fn command<P: Program>() -> Command {
    let json = Arg::new("json").long("json").help("Print the result as JSON");
    let json = json.action(ArgAction::SetTrue).global(true).display_order(100);
    P::augment_args(Command::new(P::NAME).bin_name(P::NAME).arg(json)).about(P::ABOUT)
}

pub(crate) fn main<P: Program>() -> ExitCode {
    let mut cx = Context::new(P::NAME);
    let outcome = parse_and_run::<P>(&mut cx);
    let exit = match (outcome, cx.out.flush()) {
        (Ok(exit), Ok(())) => exit,
        // A verdict stands although nobody read it to the end.
        (Ok(exit), Err(Failure::ClosedPipe)) => exit,
        (Err(failure), _) | (_, Err(failure)) => report::<P>(&failure, &cx),
    };
    ExitCode::from(exit.code())
}

fn parse_and_run<P: Program>(cx: &mut Context) -> Outcome {
    let mut matches = match command::<P>().try_get_matches() {
        Ok(matches) => matches,
        Err(help) if !help.use_stderr() => {
            cx.out.raw(help.to_string().as_bytes());
            return Ok(Exit::Yes);
        }
        Err(usage) => return Err(Failure::Usage(usage)),
    };
    cx.json = matches.get_flag("json");
    P::from_arg_matches_mut(&mut matches).map_err(Failure::Usage)?.run(cx)
}

fn report<P: Program>(failure: &Failure, cx: &Context) -> Exit {
    let forgiven = fail_open::forgives(command::<P>(), failure.exit(), &cx.env);
    match failure {
        Failure::ClosedPipe => {}
        Failure::Usage(usage) => usage.to_string().lines().for_each(|line| cx.note(line)),
        Failure::Told { message, .. } if forgiven => cx.warn(message),
        Failure::Told { message, .. } => cx.tell(message),
    }
    if forgiven { Exit::Yes } else { failure.exit() }
}
