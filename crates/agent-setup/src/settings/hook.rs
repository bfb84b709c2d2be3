use std::time::Duration;

use agent_formats::EventKind;
use serde_json::{Value, json};

/// The name of our program, by which its hooks are told from others'.
const PROGRAM: &str = "sidewire";

/// The ways in which a session starts. A SessionStart hook must run for all of them.
const SOURCES: &str = "startup|resume|clear|compact";

/// A hook that runs `sidewire` with some arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub(crate) struct Hook {
    event: EventKind,
    arguments: String,
    program: String,
    matcher: Option<String>,
    rewake: Option<Duration>,
}

impl Hook {
    /// Runs `sidewire ARGUMENTS` at every `event`. The arguments are plain words: `hook event`.
    pub(crate) fn new(event: EventKind, arguments: &str) -> Self {
        Self {
            event,
            arguments: arguments.into(),
            program: PROGRAM.into(),
            matcher: None,
            rewake: None,
        }
    }

    /// Starts the program by this word of shell, such as a quoted path, and not through `PATH`.
    pub(crate) fn program(mut self, shell_word: &str) -> Self {
        self.program = shell_word.into();
        self
    }

    /// Runs only for these tools, given as `Edit|Write`.
    pub(crate) fn matcher(mut self, names: &str) -> Self {
        self.matcher = Some(names.into());
        self
    }

    /// Runs in the background for up to `limit`, and starts a turn by exiting 2. Claude Code only.
    pub(crate) fn rewake(mut self, limit: Duration) -> Self {
        self.rewake = Some(limit);
        self
    }

    /// The event at which it runs.
    pub(crate) fn event(&self) -> EventKind {
        self.event
    }

    pub(super) fn arguments(&self) -> &str {
        &self.arguments
    }

    /// The item to add to its event's list.
    pub(super) fn group(&self) -> Value {
        let command = format!("{} {}", self.program, self.arguments);
        let mut handler = json!({"command": command, "type": "command"});
        if let Some(limit) = self.rewake {
            handler["asyncRewake"] = true.into();
            handler["timeout"] = limit.as_secs().into();
        }
        let mut group = json!({"hooks": [handler]});
        if let Some(matcher) = &self.matcher {
            group["matcher"] = matcher.as_str().into();
        }
        group
    }

    /// Whether these items of its event's list, taken together, run it whenever it should run.
    pub(super) fn is_run_by(&self, groups: &[Value]) -> bool {
        let runs_it = |group: &&Value| {
            let mut handlers = group["hooks"].as_array().into_iter().flatten();
            handlers.any(|handler| self.is_mentioned_in(&command_line(handler)))
        };
        let matchers = groups.iter().filter(runs_it).map(|group| group["matcher"].as_str());
        let matchers: Vec<&str> = matchers.map(Option::unwrap_or_default).collect();
        let needed = match (self.event, &self.matcher) {
            // The clients ignore a matcher on these.
            (EventKind::Stop | EventKind::UserPromptSubmit, _) => return !matchers.is_empty(),
            (_, Some(names)) => names,
            (EventKind::SessionStart, None) => SOURCES,
            (_, None) => "*",
        };
        needed.split('|').all(|name| matchers.iter().any(|matcher| matches(matcher, name)))
    }

    /// Whether a command runs our subcommand, under whatever path, wrapper or flags.
    fn is_mentioned_in(&self, command: &str) -> bool {
        let command = command.to_ascii_lowercase();
        let Some((_, rest)) = command.split_once(PROGRAM) else { return false };
        let is_separator = |c: char| c.is_whitespace() || "\"';&|()<>".contains(c);
        let is_word = |word: &&str| !word.is_empty() && !word.starts_with('-');
        let words: Vec<&str> = rest.split(is_separator).filter(is_word).collect();
        let wanted: Vec<&str> = self.arguments.split(' ').filter(is_word).collect();
        !wanted.is_empty() && words.windows(wanted.len()).any(|window| window == wanted)
    }
}

/// Whether a handler runs our program with `arguments` and does nothing else, so that removing it
/// takes nothing of the user's with it.
pub(super) fn runs_only(handler: &Value, arguments: &str) -> bool {
    let command = command_line(handler);
    let words = shlex::split(&command).unwrap_or_default();
    words.split_first().is_some_and(|(program, rest)| {
        program.ends_with(PROGRAM) && rest.iter().eq(arguments.split(' '))
    })
}

/// A handler's `command`, and its `args` if it has the form that runs without a shell.
fn command_line(handler: &Value) -> String {
    let command = handler["command"].as_str().unwrap_or_default();
    match handler["args"].as_array() {
        Some(arguments) => {
            let words = [command].into_iter().chain(arguments.iter().filter_map(Value::as_str));
            shlex::try_join(words).unwrap_or_default()
        }
        None => command.to_owned(),
    }
}

/// A matcher may be any regular expression. We understand those that match everything, and lists
/// of names. Any other counts as no match, which at worst makes a hook run twice.
fn matches(matcher: &str, name: &str) -> bool {
    let mut choices =
        matcher.split(['|', ',']).map(|it| it.trim_matches([' ', '^', '$', '(', ')']));
    matcher.is_empty() || choices.any(|choice| [name, "*", ".*"].contains(&choice))
}
