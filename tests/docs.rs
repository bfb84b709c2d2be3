//! Runs the `console` blocks of the README and the docs, each page as one shell session.
//!
//! `$ ` starts a command and `> ` continues it. What follows is its stdout and stderr, in which
//! `...` stands for any text, and then `[exit N]` if its status is not 0.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::{Sandbox, repository};

#[derive(Default)]
struct Step {
    command: String,
    shown: String,
}

#[test]
fn every_console_example_prints_what_it_shows() {
    let results: Vec<_> = std::thread::scope(|scope| {
        let runs: Vec<_> = pages().map(|page| scope.spawn(move || run(&page))).collect();
        runs.into_iter().flat_map(|run| run.join().unwrap()).collect()
    });
    assert!(!results.is_empty(), "found no examples");
    let wrong: String = results.into_iter().filter_map(Result::err).collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn only_an_ellipsis_is_a_wildcard() {
    assert!(matches("a...c...\n", "abc\nd\n"));
    assert!(!matches("a...c\n", "abc\nd\n"));
    assert!(!matches("b...\n", "abc\n"));
    assert!(!matches("", "abc\n"));
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_in_it() {
    let anchor = |heading: &str| -> String {
        let heading = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        heading.chars().filter(|c| c.is_alphanumeric() || *c == '-').collect()
    };
    let mut dead = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_sound = fs::read_to_string(target).is_ok_and(|text| {
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                wanted.is_empty() || headings.any(|heading| anchor(heading) == wanted)
            });
            dead.extend((!is_sound).then(|| format!("{}: {link}", page.display())));
        }
    }
    assert!(dead.is_empty(), "{dead:#?}");
}

/// The live scenes run the README's line for Claude Code, and that of `workers.md` for Codex.
#[test]
fn every_line_that_starts_an_agent_is_one_that_a_live_scene_runs() {
    let lines_for = |client: &str, page: &Path| -> Vec<String> {
        let text = fs::read_to_string(page).unwrap();
        let lines = text.lines().filter(|line| line.contains(&format!(" -- {client}")));
        lines.map(str::to_owned).collect()
    };
    let tried = [
        lines_for("claude", &repository().join("README.md")).remove(0),
        lines_for("codex", &repository().join("docs/workers.md")).remove(0),
    ];
    for page in pages() {
        for line in ["claude", "codex", "opencode"].iter().flat_map(|it| lines_for(it, &page)) {
            assert!(tried.contains(&line), "{}: no scene runs {line}", page.display());
        }
    }
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let pages = walkdir::WalkDir::new(repository().join("docs")).into_iter();
    let pages = pages.map(|page| page.unwrap().into_path());
    let pages = pages.chain(["README.md", "CHANGELOG.md"].map(|name| repository().join(name)));
    pages.filter(|page| page.extension().is_some_and(|extension| extension == "md"))
}

fn run(page: &Path) -> Vec<Result<(), String>> {
    let steps = steps(&fs::read_to_string(page).unwrap());
    let mut script = "exec 2>&1\n".to_owned();
    for Step { command, .. } in &steps {
        writeln!(script, "{command}printf '\\0%s\\0' $?").unwrap();
    }
    let ran = Sandbox::with_fixtures().sh(&script);
    let mut parts = ran.stdout.split('\0');
    let check = |Step { command, shown }| {
        let mut got = parts.next().unwrap_or_default().to_owned();
        match parts.next() {
            Some("0") => {}
            status => writeln!(got, "[exit {}]", status.unwrap_or("of the whole shell")).unwrap(),
        }
        let page = page.display();
        let wrong = || format!("\n{page}: $ {command}-- shows\n{shown}-- but prints\n{got}");
        matches(&shown, &got).then_some(()).ok_or_else(wrong)
    };
    steps.into_iter().map(check).collect()
}

fn steps(page: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.split_inclusive('\n').take_while(|line| !line.starts_with("```")) {
            if line.starts_with("$ ") {
                steps.push(Step::default());
            }
            let step = steps.last_mut().expect("a console block starts with a command");
            match line.split_at_checked(2) {
                Some(("$ " | "> ", typed)) if step.shown.is_empty() => step.command.push_str(typed),
                _ => step.shown.push_str(line),
            }
        }
    }
    steps
}

fn matches(shown: &str, got: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...") else {
        return shown == got;
    };
    got.strip_prefix(start).is_some_and(|got| {
        (0..=got.len()).any(|skipped| got.get(skipped..).is_some_and(|got| matches(rest, got)))
    })
}
