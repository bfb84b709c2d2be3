use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use state_file::Env;

/// The `sidewire` that hooks will run.
///
/// They name it by an absolute path, because a client that was started from a desktop or an editor
/// may have another `PATH`.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    path: PathBuf,
    is_on_path: bool,
}

impl Program {
    /// Prefers the link on `PATH` that leads to `running`, as that outlives an upgrade.
    pub(crate) fn new(env: &Env, running: &Path) -> Self {
        let found = on_path(env, "sidewire");
        let is_on_path = found.is_some();
        let is_same = |found: &PathBuf| found.canonicalize().is_ok_and(|real| real == running);
        Self { path: found.filter(is_same).unwrap_or_else(|| running.to_owned()), is_on_path }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn is_on_path(&self) -> bool {
        self.is_on_path
    }

    /// The path as one word of shell.
    pub(crate) fn shell_word(&self) -> String {
        let path = self.path.to_string_lossy();
        if path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-+".contains(c)) {
            return path.into_owned();
        }
        format!("'{}'", path.replace('\'', r"'\''"))
    }

    /// The MCP server that was installed with it.
    pub(crate) fn mcp_server(&self) -> Option<String> {
        let path = self.path.with_file_name("sidewire-mcp");
        is_program(&path).then(|| path.to_string_lossy().into_owned())
    }
}

/// The path that a [`shell_word`](Program::shell_word) stands for.
pub(crate) fn path_in(word: &str) -> String {
    let quoted = word.strip_prefix('\'').and_then(|it| it.strip_suffix('\''));
    quoted.map_or_else(|| word.to_owned(), |it| it.replace(r"'\''", "'"))
}

pub(crate) fn on_path(env: &Env, program: &str) -> Option<PathBuf> {
    let path = env.path("PATH")?;
    let dirs = std::env::split_paths(&path).filter(|dir| dir.is_absolute());
    dirs.map(|dir| dir.join(program)).find(|candidate| is_program(candidate))
}

pub(crate) fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
