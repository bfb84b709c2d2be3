//! Commands that must not get in a hook's way flatten one of these two into their arguments.

use clap::{Args, Command};
use state_file::Env;

use super::Exit;

#[derive(Args, Debug)]
pub(crate) struct FailOpen {
    /// Warn and exit 0 where this would exit 3 [env: SIDEWIRE_FAIL_OPEN=1]
    #[arg(long, display_order = 99)]
    fail_open: bool,
}

// Any failure is a warning. The flag is accepted, and changes nothing.
#[derive(Args, Debug)]
pub(crate) struct AlwaysOpen {
    #[arg(long = "fail-open", hide = true)]
    always_open: bool,
}

/// Whether a failure becomes exit 0. It goes by the raw arguments, as they may not have parsed.
pub(super) fn forgives(mut root: Command, exit: Exit, env: &Env) -> bool {
    let words: Vec<_> = std::env::args_os().skip(1).take_while(|word| word != "--").collect();
    root.build();
    let mut command = &root;
    for word in words.iter().filter(|word| *word != "--json" && *word != "--fail-open") {
        let Some(subcommand) = command.find_subcommand(word) else { break };
        command = subcommand;
    }
    let has = |id| command.get_arguments().any(|arg| arg.get_id() == id);
    let asked = words.iter().any(|word| word == "--fail-open")
        || env.text("SIDEWIRE_FAIL_OPEN").is_some_and(|value| value == "1");
    has("always_open") || has("fail_open") && asked && exit == Exit::Failed
}
