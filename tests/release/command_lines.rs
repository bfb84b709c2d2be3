//! Parses each line of `command-lines.txt`, which has every command and flag of the release.
//!
//! A line is a command with the arguments that it needs, and then each option in brackets. An
//! option is tried by itself, once with each of the values that `|` separates.

use std::fs;

use super::data;

#[test]
fn every_command_and_flag_of_the_release_parses() {
    let mut programs = sidewire::programs();
    let mut parse = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        let program = programs.iter_mut().find(|program| program.get_name() == words[0]).unwrap();
        program.try_get_matches_from_mut(words).err().map(|error| format!("{line}\n{error}"))
    };
    let listed = fs::read_to_string(data("command-lines.txt")).unwrap();
    let lines: Vec<_> = listed.lines().flat_map(expand).collect();
    assert!(lines.len() > 500, "found only {} command lines", lines.len());
    let refused: Vec<_> = lines.iter().filter_map(|line| parse(line)).collect();
    assert!(refused.is_empty(), "\n{}", refused.join("\n"));
}

fn expand(line: &str) -> Vec<String> {
    let mut parts = line.split(" [");
    let command = parts.next().unwrap();
    let (before, wrapped) = command.split_at(command.find(" -- ").unwrap_or(command.len()));
    let mut lines = vec![command.to_owned(), format!("{before} --json{wrapped}")];
    for option in parts.map(|option| option.trim_end_matches(']')) {
        let (flag, values) = option.rsplit_once(' ').unwrap_or(("", option));
        lines.extend(values.split('|').map(|value| format!("{before} {flag} {value}{wrapped}")));
    }
    lines
}
