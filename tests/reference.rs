//! Keeps `docs/reference/commands.md` as clap has it. `UPDATE=1 cargo test reference` writes it.

use std::fmt::Write;

use crate::help::tree;
use crate::sandbox::repository;

const INTRODUCTION: &str = "\
# Command reference

Generated from `--help` by `UPDATE=1 cargo test reference`. Every command also takes `--json` and
`--help`, and follows [the conventions](conventions.md).

`swarm-verify` is `sidewire swarm`, `swarm-signal` is `sidewire swarm signal`, and
`interband-write` is `sidewire interband write`. Each starts a little faster than the long form.
";

#[test]
fn the_reference_is_current() {
    let mut page = INTRODUCTION.to_owned();
    for (path, mut command) in tree().into_iter().filter(|(path, _)| path.starts_with("sidewire")) {
        let help = command.render_help().to_string();
        let is_everywhere = |line: &&str| {
            ["--json ", "-h, --help ", "help "].iter().any(|start| line.trim().starts_with(start))
        };
        let lines: Vec<_> =
            help.lines().filter(|line| !is_everywhere(line)).map(str::trim_end).collect();
        let help = lines.join("\n").replace("Options:\n\n", "");
        let level = if path.split(' ').count() > 2 { "###" } else { "##" };
        write!(page, "\n{level} {path}\n\n```text\n{help}\n```\n").unwrap();
    }
    let file = repository().join("docs/reference/commands.md");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&file, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(file).is_ok_and(|stored| stored == page);
    assert!(
        is_current,
        "docs/reference/commands.md is out of date: run `UPDATE=1 cargo test reference`"
    );
}
