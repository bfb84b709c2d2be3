use std::path::{Path, PathBuf};

use state_file::{printable, shorten};

use crate::codex::{patched_by_shell, patched_paths};
use crate::object::Object;

/// The most characters that are kept of a command, a question or an error.
const MAX_SUMMARY_CHARS: usize = 200;

/// A tool call that has not run yet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tool {
    /// The tool's name, such as `Bash` or `apply_patch`.
    pub name: String,
    /// The call in one short printable line: the question, or the name and what it acts on.
    pub summary: String,
    /// Whether the call asks a person for an answer, or to approve a plan.
    pub is_question: bool,
    /// The files that it would write, create, remove or rename, joined to the event's `cwd`.
    ///
    /// This knows Claude Code's editing tools and Codex's patches, including a patch that a shell
    /// command hands to `apply_patch`. It cannot know what any other command writes, and
    /// reads at most 10,000 paths from a patch of at most 8 MiB.
    pub edited_paths: Vec<PathBuf>,
}

impl Tool {
    pub(crate) fn read(event: &Object, cwd: Option<&Path>) -> Option<Self> {
        let name = event.text("tool_name")?;
        let input = event.object("tool_input");
        let command = input.text("command");
        let file = input.text("file_path").or_else(|| input.text("notebook_path"));

        let edited = match (name.as_str(), &command) {
            ("Edit" | "MultiEdit" | "Write" | "NotebookEdit", _) => {
                file.iter().map(PathBuf::from).collect()
            }
            ("apply_patch", Some(patch)) => patched_paths(patch),
            ("Bash", Some(command)) => patched_by_shell(command),
            _ => Vec::new(),
        };
        let question = match name.as_str() {
            "AskUserQuestion" | "request_user_input" => {
                let first = input.objects("questions").first().and_then(|it| it.text("question"));
                Some(first.unwrap_or_else(|| "a question".into()))
            }
            "ExitPlanMode" => Some("a plan awaits approval".into()),
            _ => None,
        };
        let subject = match edited.first() {
            Some(path) => Some(path.to_string_lossy().into_owned()),
            None => command.or(file).or_else(|| input.text("url")),
        };
        let summary = match (&question, subject) {
            (Some(question), _) => summarize(question),
            (None, Some(subject)) => summarize(&format!("{name}: {}", summarize(&subject))),
            (None, None) => summarize(&name),
        };
        let cwd = cwd.unwrap_or(Path::new(""));
        let edited_paths = edited.into_iter().map(|path| cwd.join(path)).collect();
        Some(Self { name, summary, is_question: question.is_some(), edited_paths })
    }
}

pub(crate) fn summarize(text: &str) -> String {
    printable(&shorten(text.trim(), MAX_SUMMARY_CHARS)).into_owned()
}
