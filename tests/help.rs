//! Walks the whole command tree.

use clap::Command;

use crate::sandbox::{Sandbox, eventually};

/// Commands whose example runs until it is stopped. With each, a script that succeeds once the
/// example is at work, as shown by its effect or by what it has printed to `out`.
const ENDLESS: &[(&str, &str)] = &[
    (
        "sidewire deck daemon",
        "sidewire deck add probe --transcript t; ! sidewire doctor | grep 'no daemon'",
    ),
    (
        "sidewire interband watch",
        "interband-write interphase bead probe id=$RANDOM phase=done; grep bead_phase out",
    ),
];

/// Commands that exit 0 whatever goes wrong.
const ALWAYS_OPEN: &[&str] =
    &["sidewire hook event", "sidewire hook wake", "sidewire statusline", "sidewire telemetry"];

#[test]
fn every_help_ends_with_an_example_that_works() {
    for command in all_commands() {
        let sandbox = Sandbox::new();
        let help = sandbox.ok(&format!("{command} --help"));
        let (_, example) = help.split_once("\nExample:\n").expect(&command);
        if let Some((_, is_at_work)) = ENDLESS.iter().find(|(name, _)| *name == command) {
            let mut running = sandbox.spawn(&format!("set -e; exec >out\n{example}"));
            let mut has_ended = false;
            eventually(example, || {
                has_ended = !running.is_running();
                has_ended || sandbox.sh(is_at_work).code == 0
            });
            assert!(!has_ended, "{example}{}", running.finish());
        } else {
            sandbox.ok(example);
        }
    }
}

#[test]
fn no_usage_error_exits_2() {
    let sandbox = Sandbox::new();
    for command in all_commands() {
        let ran = sandbox.sh(&format!("{command} --no-such-flag --nor-this --nor-that"));
        let is_open = ALWAYS_OPEN.contains(&command.as_str());
        assert_eq!(ran.code, if is_open { 0 } else { 3 }, "{command}\n{ran}");
        assert!(ran.stdout.is_empty() && !ran.stderr.is_empty(), "{command}\n{ran}");
    }
}

#[test]
fn every_command_and_argument_is_described() {
    for (path, command) in tree() {
        assert!(command.get_about().is_some(), "{path}");
        for arg in command.get_arguments().filter(|arg| !arg.is_hide_set()) {
            assert!(arg.get_help().is_some(), "{path} {arg}");
        }
    }
}

fn all_commands() -> impl Iterator<Item = String> {
    tree().into_iter().map(|(path, _)| path)
}

/// Every command of every program, each before its subcommands, with the words that name it.
pub(crate) fn tree() -> Vec<(String, Command)> {
    fn visit(path: String, command: &Command, found: &mut Vec<(String, Command)>) {
        found.push((path.clone(), command.clone()));
        for subcommand in command.get_subcommands().filter(|sub| sub.get_name() != "help") {
            visit(format!("{path} {}", subcommand.get_name()), subcommand, found);
        }
    }
    let mut found = Vec::new();
    for mut program in sidewire::programs() {
        program.build();
        visit(program.get_name().to_owned(), &program, &mut found);
    }
    found
}

#[test]
fn completions_know_the_flags_of_the_deepest_commands() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "fish", "zsh"] {
        assert!(
            sandbox.ok(&format!("sidewire completions {shell}")).contains("fail-fast"),
            "{shell}"
        );
    }
    let completed = sandbox.ok("eval \"$(sidewire completions bash)\"
        COMP_WORDS=(sidewire swarm wait --fa) COMP_CWORD=3
        _sidewire sidewire --fa wait; echo $COMPREPLY");
    assert_eq!(completed, "--fail-fast\n");
}
