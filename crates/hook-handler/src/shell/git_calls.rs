//! Finds the calls of git in a line of shell. It opens no file.
//!
//! This reads what agents commonly type, and expands nothing. What it misses, such as a commit that
//! a script makes, is left to the guard that git runs.

use std::path::{Path, PathBuf};

/// The options of `git` and of `git commit` whose value is the next word.
const GLOBAL_WITH_VALUE: [&str; 4] = ["-c", "--git-dir", "--work-tree", "--namespace"];
const LONG_WITH_VALUE: [&str; 8] = [
    "--author",
    "--date",
    "--file",
    "--fixup",
    "--message",
    "--reuse-message",
    "--squash",
    "--trailer",
];
const SHORT_WITH_VALUE: [char; 5] = ['m', 'F', 'c', 'C', 't'];

/// Words that may stand before the program of a command.
const PREFIXES: [&str; 11] =
    ["!", "{", "command", "do", "else", "env", "exec", "if", "nice", "then", "time"];

/// One call of git.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct GitCall {
    /// Where it runs, after any `cd` and `-C`.
    pub(super) dir: PathBuf,
    pub(super) subcommand: String,
    /// Each on its own, so that `-am` is `-a` and `-m`, and without its value.
    options: Vec<String>,
    pub(super) paths: Vec<String>,
}

impl GitCall {
    pub(super) fn has_any(&self, options: &[&str]) -> bool {
        self.options.iter().any(|option| options.contains(&option.as_str()))
    }

    /// `words` are those after `git`.
    fn parse(dir: &Path, mut words: impl Iterator<Item = String>) -> Option<Self> {
        let mut call = Self { dir: dir.to_owned(), ..Self::default() };
        call.subcommand = loop {
            match words.next()? {
                word if word == "-C" => call.dir.push(words.next()?),
                word if GLOBAL_WITH_VALUE.contains(&word.as_str()) => drop(words.next()),
                word if word.starts_with('-') => {}
                word => break word,
            }
        };
        while let Some(word) = words.next() {
            let mut takes_next = LONG_WITH_VALUE.contains(&word.as_str());
            if word == "--" {
                call.paths.extend(words.by_ref().take_while(|word| !is_redirection(word)));
            } else if word.starts_with("--") {
                call.options.push(word);
            } else if let Some(letters) = word.strip_prefix('-') {
                let end = letters.find(SHORT_WITH_VALUE).map_or(letters.len(), |at| at + 1);
                call.options.extend(letters[..end].chars().map(|letter| format!("-{letter}")));
                takes_next = end == letters.len() && letters.ends_with(SHORT_WITH_VALUE);
            } else if is_redirection(&word) {
                takes_next = word.ends_with(['<', '>']);
            } else {
                call.paths.push(word);
            }
            if takes_next {
                words.next();
            }
        }
        Some(call)
    }
}

/// The calls of git in `line`, which starts in `dir`.
pub(super) fn git_calls(line: &str, dir: &Path) -> Vec<GitCall> {
    let mut dir = dir.to_owned();
    let mut calls = Vec::new();
    for command in commands(line) {
        let roughly = || command.split_whitespace().map(str::to_owned).collect();
        let words = shlex::split(command).unwrap_or_else(roughly).into_iter();
        let mut words = words.skip_while(|it| PREFIXES.contains(&it.as_str()) || it.contains('='));
        match words.next() {
            Some(program) if program == "cd" => dir.extend(words.next()),
            Some(program) if Path::new(&program).ends_with("git") => {
                calls.extend(GitCall::parse(&dir, words));
            }
            _ => {}
        }
    }
    calls
}

/// Cuts a line at each operator that is not quoted.
fn commands(line: &str) -> impl Iterator<Item = &str> {
    let mut quote = None;
    let mut is_escaped = false;
    line.split(move |character| {
        match (quote, character) {
            _ if is_escaped => is_escaped = false,
            (None | Some('"'), '\\') => is_escaped = true,
            (None, '"' | '\'') => quote = Some(character),
            (None, ';' | '&' | '|' | '(' | ')' | '\n') => return true,
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
        false
    })
}

fn is_redirection(word: &str) -> bool {
    word.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['<', '>'])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(line: &str) -> Vec<String> {
        let describe = |GitCall { dir, subcommand, options, paths }| {
            format!("{} {subcommand} {}: {}", dir.display(), options.concat(), paths.join(","))
        };
        git_calls(line, "/p".as_ref()).into_iter().map(describe).collect()
    }

    #[test]
    fn a_message_is_no_path_and_no_command() {
        assert_eq!(read("git commit -qam 'a; git add b' 2>&1 >log"), ["/p commit -q-a-m: "]);
        assert_eq!(read("git commit -mall --author me -- a"), ["/p commit -m--author: a"]);
        let heredoc = "git commit -m \"$(cat <<'EOF'\nIt's done\nEOF\n)\" a.rs";
        assert_eq!(read(heredoc), ["/p commit -m: a.rs"]);
        assert!(read("echo git commit; grep 'git commit' notes").is_empty());
    }

    #[test]
    fn each_call_runs_where_the_line_has_gone_by_then() {
        let line = "git add .;cd 'a b'&&X=1 /bin/git -c k=v -C c commit";
        assert_eq!(read(line), ["/p add : .", "/p/a b/c commit : "]);
    }

    proptest! {
           #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

           #[test]
           fn whatever_follows_a_commit_does_not_hide_it(rest in r#"([-mé'"\\;& <]|.){0,30}"#) {
               let calls = read(&format!("git commit {rest}"));
    prop_assert!(calls[0].starts_with("/p commit"));
           }
       }
}
