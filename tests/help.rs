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

fn tree() -> Vec<(String, Command)> {
    let mut found = Vec::new();
    let mut to_visit: Vec<_> = (sidewire::programs().into_iter())
        .map(|program| (program.get_name().to_owned(), program))
        .collect();
    while let Some((path, mut command)) = to_visit.pop() {
        command.build();
        let subcommands = command.get_subcommands().filter(|sub| sub.get_name() != "help");
        to_visit.extend(subcommands.map(|sub| (format!("{path} {}", sub.get_name()), sub.clone())));
        found.push((path, command));
    }
    found
}
