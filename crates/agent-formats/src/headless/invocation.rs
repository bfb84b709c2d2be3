//! A user's command line for a client, and the command lines that we make of it.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::str::FromStr;

use super::TurnReader;
use super::turn::Format;
use crate::Client;

/// A user's command line for a client. Nothing that is added to it changes what the agent may do.
///
/// Give the client your own words on its stdin, in every case. Each client adds its stdin to a prompt
/// that it has as an argument, and waits for the end of it.
#[derive(Clone, Debug)]
pub struct Invocation {
    client: Client,
    /// The program, or the words of a wrapper up to the client's arguments.
    command: Vec<OsString>,
    arguments: Vec<Argument>,
}

/// Why a command line cannot be driven.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Undrivable {
    /// No client has that name.
    #[error("the clients are claude, codex and opencode")]
    UnknownClient,
    /// It would open the client's screen.
    #[error("run so, it needs a terminal: write `{} {}`", .0.program(), .1)]
    Interactive(Client, &'static str),
    /// It has an option under which a job would not have a session of its own that we can read.
    #[error("each job needs a session of its own that can be followed: run {} without `{}`", .0.program(), .1)]
    Option(Client, String),
    /// The client is inside a line for a shell, which the options that we add would not reach.
    #[error(
        "options cannot be added for {} inside a shell's line: end that line with \"$@\", and add `sh` after it", .0.program()
    )]
    InShellLine(Client),
}

impl FromStr for Client {
    type Err = Undrivable;

    fn from_str(name: &str) -> Result<Self, Undrivable> {
        let program = if name == "claude-code" { Some(Self::ClaudeCode) } else { Self::of(name) };
        program.ok_or(Undrivable::UnknownClient)
    }
}

#[derive(Clone, Debug)]
enum Argument {
    /// An option's name, and its words as they were written.
    Option(String, Vec<OsString>),
    Subcommand(OsString),
    /// A word of the prompt, or the `--` before it.
    Prompt(OsString),
}

impl Invocation {
    /// Reads `argv`. If its first word is not the client, it is a wrapper that passes arguments on.
    ///
    /// # Errors
    /// If the client could not be followed, or would not run headless.
    pub fn parse(client: Client, argv: &[impl AsRef<OsStr>]) -> Result<Self, Undrivable> {
        let argv: Vec<OsString> = argv.iter().map(Into::into).collect();
        let named = argv.iter().position(|word| Client::of(word) == Some(client));
        let (command, rest) =
            argv.split_at(named.map_or_else(|| wrapper_length(client, &argv), |at| at + 1));
        let is_shell = |word: &OsString| {
            Path::new(word).file_name().is_some_and(|it| is_among(it, "sh bash zsh dash"))
        };
        if let [shell, option, line, more @ ..] = argv.as_slice()
            && is_shell(shell)
            && is_option(option)
            && option.to_string_lossy().ends_with('c')
        {
            if more.is_empty() || !line.to_string_lossy().contains("$@") {
                return Err(Undrivable::InShellLine(client));
            }
            return Self::of_parts(client, &argv[..4], &more[1..]);
        }
        let mut invocation = Self::of_parts(client, command, rest)?;
        let has_subcommand =
            invocation.arguments.iter().any(|it| matches!(it, Argument::Subcommand(_)));
        match client {
            // A wrapper may say this itself.
            _ if named.is_none() => {}
            Client::ClaudeCode if !invocation.has("-p --print") => {
                invocation
                    .arguments
                    .insert(0, Argument::Option("-p".to_owned(), vec!["-p".into()]));
            }
            Client::Codex if !has_subcommand => {
                return Err(Undrivable::Interactive(client, "exec"));
            }
            Client::OpenCode if !has_subcommand => {
                return Err(Undrivable::Interactive(client, "run"));
            }
            _ => {}
        }
        Ok(invocation)
    }

    fn of_parts(
        client: Client,
        command: &[OsString],
        words: &[OsString],
    ) -> Result<Self, Undrivable> {
        let grammar = client.grammar();
        let mut arguments = Vec::new();
        let mut words = words.iter().cloned().peekable();
        let mut is_first_operand = true;
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            let name = text.split('=').next().unwrap_or_default();
            if word == "--" {
                arguments.extend([word].into_iter().chain(words.by_ref()).map(Argument::Prompt));
            } else if is_among(name, grammar.refused) && (is_option(&word) || is_first_operand) {
                return Err(Undrivable::Option(client, name.to_owned()));
            } else if is_option(&word) {
                // `--name=value` and `-nvalue` have their value in them.
                let is_whole = is_among(name, grammar.switches)
                    || name != text
                    || (!name.starts_with("--") && name.len() > 2);
                let count = if is_whole {
                    0
                } else if is_among(name, grammar.lists) {
                    usize::MAX
                } else {
                    1
                };
                let values =
                    std::iter::from_fn(|| words.next_if(|next| !is_option(next))).take(count);
                arguments.push(Argument::Option(
                    name.to_owned(),
                    [word].into_iter().chain(values).collect(),
                ));
            } else if is_first_operand && is_among(&word, grammar.subcommands) {
                arguments.push(Argument::Subcommand(word));
            } else {
                is_first_operand = false;
                arguments.push(Argument::Prompt(word));
            }
        }
        let invocation = Self { client, command: command.to_vec(), arguments };
        if invocation.value("--input-format").is_some_and(|format| format != "text") {
            return Err(Undrivable::Option(client, "--input-format".to_owned()));
        }
        Ok(invocation)
    }

    /// The client.
    pub fn client(&self) -> Client {
        self.client
    }

    /// The command line that starts a session and prints its events.
    pub fn start(&self) -> Vec<OsString> {
        let is_separator = |it: &Argument| matches!(it, Argument::Prompt(word) if word == "--");
        let end = self.arguments.iter().position(is_separator).unwrap_or(self.arguments.len());
        let (options, rest) = self.arguments.split_at(end);
        let mut argv = self.with_events(options.iter());
        argv.extend(rest.iter().flat_map(Argument::words).cloned());
        argv
    }

    /// The command line that goes on with `session`, with only its stdin as the prompt. There is none
    /// if the user has told the client to keep no sessions.
    pub fn resume(&self, session: &str) -> Option<Vec<OsString>> {
        if self.has(self.client.grammar().unresumable) || session.starts_with('-') {
            return None;
        }
        let belongs_to_first_prompt = |it: &&Argument| match it {
            Argument::Option(name, _) => is_among(name, "--session-id --command -i --image"),
            Argument::Subcommand(_) => false,
            Argument::Prompt(_) => true,
        };
        let mut argv =
            self.with_events(self.arguments.iter().filter(|it| !belongs_to_first_prompt(it)));
        let resume: &[&str] = match self.client {
            Client::ClaudeCode => &["--resume", session],
            Client::Codex if self.has("-C --cd") => &["resume", session, "-"],
            // Codex would work where the session began, which may be another job's worktree by now.
            Client::Codex => &["--cd", ".", "resume", session, "-"],
            Client::OpenCode => &["--session", session],
        };
        argv.extend(resume.iter().map(OsString::from));
        Some(argv)
    }

    /// A reader for what either command line prints.
    pub fn reader(&self) -> TurnReader {
        let format = match (self.client, self.value("--output-format --format").as_deref()) {
            (Client::ClaudeCode, Some("json")) if self.has("--verbose") => Format::List,
            (Client::ClaudeCode, Some("json")) => Format::Result,
            (_, Some("json" | "stream-json")) => Format::Events,
            _ if self.has("--json --experimental-json") => Format::Events,
            _ => Format::Text,
        };
        TurnReader::new(self.client, format)
    }

    /// What to add so that the agent may edit files. It is `None` if the command line allows that
    /// already, and then an edit was denied for another cause, such as a hook or its path.
    pub fn missing_permission(&self) -> Option<&'static str> {
        let mode = self.value("--permission-mode -s --sandbox").unwrap_or_default();
        let switches = "--dangerously-skip-permissions --dangerously-bypass-approvals-and-sandbox --yolo --full-auto --auto";
        if self.has(switches)
            || is_among(
                &mode,
                "acceptEdits auto bypassPermissions workspace-write danger-full-access",
            )
        {
            return None;
        }
        Some(match self.client {
            Client::ClaudeCode => "--permission-mode acceptEdits",
            Client::Codex => "--sandbox workspace-write",
            Client::OpenCode => "--auto",
        })
    }

    /// An option with which the client may work outside the directory that it is started in.
    pub fn option_that_leaves_directory(&self) -> Option<&str> {
        let (name, _) = self.option(self.client.grammar().changes_directory)?;
        let directory = self.value("-C --cd --dir");
        let stays_inside = directory.is_some_and(|it| !it.starts_with('/') && !it.contains(".."));
        (!stays_inside).then_some(name)
    }

    /// Whether the answer must fit a schema, so that it cannot end with a status line.
    pub fn has_answer_schema(&self) -> bool {
        self.has("--json-schema --output-schema")
    }

    /// The file to which Codex writes its answer, with the status line still in it.
    pub fn answer_file(&self) -> Option<String> {
        self.value("-o --output-last-message")
    }

    /// The command with `arguments`, in which our choice of output replaces the user's.
    fn with_events<'a>(&'a self, arguments: impl Iterator<Item = &'a Argument>) -> Vec<OsString> {
        let events = self.client.grammar().events;
        let is_ours = |it: &&Argument| matches!(it, Argument::Option(name, _) if is_among(name, events) || name == "--experimental-json");
        let kept = arguments.filter(|it| !is_ours(it)).flat_map(Argument::words);
        self.command
            .iter()
            .chain(kept)
            .cloned()
            .chain(events.split(' ').map(OsString::from))
            .collect()
    }

    fn has(&self, names: &str) -> bool {
        self.option(names).is_some()
    }

    fn option(&self, names: &str) -> Option<(&str, &[OsString])> {
        self.arguments.iter().rev().find_map(|argument| match argument {
            Argument::Option(name, words) if is_among(name, names) => {
                Some((name.as_str(), &words[..]))
            }
            _ => None,
        })
    }

    fn value(&self, names: &str) -> Option<String> {
        match self.option(names)?.1 {
            [joined] => Some(joined.to_string_lossy().split_once('=')?.1.to_owned()),
            words => Some(words.get(1)?.to_string_lossy().into_owned()),
        }
    }
}

impl Argument {
    fn words(&self) -> &[OsString] {
        match self {
            Self::Option(_, words) => words,
            Self::Subcommand(word) | Self::Prompt(word) => std::slice::from_ref(word),
        }
    }
}

/// A wrapper's own words end at the first option or subcommand. `my-claude 'A prompt'` has a word
/// with a space in it, which no script's name is taken to have.
fn wrapper_length(client: Client, argv: &[OsString]) -> usize {
    let is_clients = |word: &OsString| {
        is_option(word)
            || is_among(word, client.grammar().subcommands)
            || word.as_encoded_bytes().contains(&b' ')
    };
    argv.iter().skip(1).position(is_clients).map_or(argv.len(), |at| at + 1)
}

/// A prompt may begin with a dash, as a list does, but has a space soon after it.
fn is_option(word: &OsString) -> bool {
    let name = word.as_encoded_bytes().split(|byte| *byte == b'=').next().unwrap_or_default();
    name.len() > 1 && name[0] == b'-' && !name.iter().any(u8::is_ascii_whitespace)
}

fn is_among(word: impl AsRef<OsStr>, list: &str) -> bool {
    list.split_whitespace().any(|listed| word.as_ref() == listed)
}
