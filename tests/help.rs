//! Walks the whole command tree.

use clap::Command;

use crate::sandbox::Sandbox;

/// Commands whose example runs until it is stopped.
const ENDLESS: &[&str] = &["sidewire deck daemon", "sidewire interband watch"];

/// Commands that exit 0 whatever goes wrong.
const ALWAYS_OPEN: &[&str] = &[
    "sidewire hook session-start",
    "sidewire hook stop",
    "sidewire statusline",
    "sidewire telemetry",
];

#[test]
fn every_help_ends_with_an_example_that_works() {
    for command in all_commands() {
        let sandbox = Sandbox::new();
        let help = sandbox.ok(&format!("{command} --help"));
        let (_, example) = help.split_once("\nExample:\n").expect(&command);
        if ENDLESS.contains(&command.as_str()) {
            let mut running = sandbox.spawn(&format!("set -e\n{example}"));
            std::thread::sleep(std::time::Duration::from_millis(200));
            assert!(running.is_running(), "{example}{}", running.finish());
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
    let completed = sandbox.ok("source <(sidewire completions bash)
        COMP_WORDS=(sidewire swarm wait --fa) COMP_CWORD=3
        _sidewire sidewire --fa wait; echo $COMPREPLY");
    assert_eq!(completed, "--fail-fast\n");
}
