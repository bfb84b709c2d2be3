use std::ffi::OsStr;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Args, Command};

use super::{Context, Exit, Failure, Outcome, Run, fail_open, sandboxed};

/// A program, or one of `sidewire`'s commands.
pub(crate) struct Entry {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    /// Adds its arguments. Given the first word typed, it may leave out what that rules out.
    pub(crate) declare: fn(Command, Option<&OsStr>) -> Command,
    pub(crate) run: fn(&mut ArgMatches, &mut Context) -> Outcome,
}

impl Entry {
    pub(crate) const fn of<C: Args + Run>(name: &'static str, about: &'static str) -> Self {
        Self {
            name,
            about,
            declare: |command, _| C::augment_args(command),
            run: |matches, cx| C::from_arg_matches_mut(matches).map_err(Failure::Usage)?.run(cx),
        }
    }

    pub(crate) fn command(&self, first_word: Option<&OsStr>) -> Command {
        (self.declare)(Command::new(self.name), first_word).about(self.about)
    }

    /// Its command line as a program of its own.
    pub(crate) fn program(&self, first_word: Option<&OsStr>) -> Command {
        let json = Arg::new("json").long("json").help("Print the result as JSON");
        let json = json.action(ArgAction::SetTrue).global(true).display_order(100);
        let program = self.command(first_word).bin_name(self.name).arg(json);
        // To `swarm-signal`, `--version` is a field of the swarm signal.
        let is_taken = program.get_arguments().any(|arg| arg.get_long() == Some("version"));
        if is_taken { program } else { program.version(env!("CARGO_PKG_VERSION")) }
    }

    pub(crate) fn main(&self) -> ExitCode {
        let mut cx = Context::new(self.name);
        let outcome = self.parse_and_run(&mut cx);
        let exit = match (outcome, cx.out.flush()) {
            // A verdict stands although nobody read it to the end.
            (Ok(exit), Ok(()) | Err(Failure::ClosedPipe)) => exit,
            (Err(failure), _) | (_, Err(failure)) => self.report(&failure, &cx),
        };
        ExitCode::from(exit.code())
    }

    /// As much of its command line as this process's arguments can reach.
    fn as_typed(&self) -> Command {
        self.program(std::env::args_os().nth(1).as_deref())
    }

    fn parse_and_run(&self, cx: &mut Context) -> Outcome {
        let mut matches = match self.as_typed().try_get_matches() {
            Ok(matches) => matches,
            Err(help) if !help.use_stderr() => {
                cx.out.raw(help.to_string().as_bytes());
                return Ok(Exit::Yes);
            }
            Err(mut usage) => {
                // clap's tip is to put the word after `--`, where it would be the program to run.
                let runs_a_program = std::env::args_os().any(|word| word == "--");
                if runs_a_program && usage.kind() == ErrorKind::UnknownArgument {
                    usage.remove(ContextKind::Suggested);
                }
                return Err(Failure::Usage(usage));
            }
        };
        cx.json = matches.get_flag("json");
        let levels = std::iter::successors(matches.subcommand(), |(_, below)| below.subcommand());
        cx.command = levels.map(|(name, _)| name.to_owned()).collect();
        (self.run)(&mut matches, cx)
    }

    fn report(&self, failure: &Failure, cx: &Context) -> Exit {
        let forgiven = fail_open::forgives(self.as_typed(), failure.exit(), &cx.env);
        match failure {
            Failure::ClosedPipe => {}
            Failure::Usage(usage) => usage.to_string().lines().for_each(|line| cx.note(line)),
            Failure::Message { message, .. } if forgiven => cx.warn(message),
            Failure::Message { message, .. } => {
                cx.tell(message);
                sandboxed::remedy(message, cx).inspect(|remedy| cx.tell(remedy));
            }
        }
        if forgiven { Exit::Yes } else { failure.exit() }
    }
}
