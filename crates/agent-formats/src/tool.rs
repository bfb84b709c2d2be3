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
    /// This knows the clients' editing tools and patches, including a patch that a shell
    /// command hands to `apply_patch`. It cannot know what any other command writes, and
    /// reads at most 10,000 paths from a patch of at most 8 MiB.
    pub edited_paths: Vec<PathBuf>,
    /// What it would run in a shell.
    pub shell_command: Option<String>,
    /// The directory in which it would do so.
    pub dir: PathBuf,
}

impl Tool {
    pub(crate) fn read(name: String, input: &Object, cwd: Option<&Path>) -> Self {
        let command = input.text("command").or_else(|| input.text("patchText"));
        let file_keys = ["file_path", "notebook_path", "filePath", "filepath"];
        let file = file_keys.into_iter().find_map(|key| input.text(key));
        let shell_command = command.clone().filter(|_| name.eq_ignore_ascii_case("bash"));

        let edited = match (name.as_str(), &command) {
            ("Edit" | "MultiEdit" | "Write" | "NotebookEdit" | "edit" | "write", _) => {
                file.iter().map(PathBuf::from).collect()
            }
            ("apply_patch", Some(patch)) => patched_paths(patch),
            ("Bash", Some(command)) => patched_by_shell(command),
            _ => Vec::new(),
        };
        let question = match name.as_str() {
            "AskUserQuestion" | "request_user_input" | "question" => {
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
        let dir = input.path("workdir").map_or_else(|| cwd.to_owned(), |dir| cwd.join(dir));
        Self { name, summary, is_question: question.is_some(), edited_paths, shell_command, dir }
    }
}

pub(crate) fn summarize(text: &str) -> String {
    printable(&shorten(text.trim(), MAX_SUMMARY_CHARS)).into_owned()
}
