use std::path::{Path, PathBuf};

use agent_formats::Client;
use repo_context::Repo;
use state_file::Env;

use crate::Error;

/// What is being set up, for whom, and with which program.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) env: Env,
    pub(crate) repo: Repo,
    /// The `sidewire` that hooks will run. They name it by an absolute path, because a client that
    /// was started from a desktop or an editor may have another `PATH`.
    pub(crate) program: PathBuf,
}

impl Site {
    /// Prefers the link on `PATH` that leads to the `running` program, as that outlives an upgrade.
    pub(crate) fn new(env: &Env, repo: &Repo, running: &Path) -> Self {
        let is_same = |found: &PathBuf| found.canonicalize().is_ok_and(|real| real == running);
        let program = on_path(env, "sidewire").filter(is_same).unwrap_or_else(|| running.into());
        Self { env: env.clone(), repo: repo.clone(), program }
    }

    /// The program as one word of shell.
    pub(crate) fn shell_word(&self) -> String {
        shell_word(&self.program)
    }

    /// The MCP server that was installed with the program.
    pub(crate) fn mcp_server(&self) -> Option<String> {
        let path = self.program.with_file_name("sidewire-mcp");
        is_program(&path).then(|| path.to_string_lossy().into_owned())
    }

    pub(crate) fn config_dir(&self, client: Client) -> Result<PathBuf, Error> {
        client.config_dir(&self.env).ok_or(Error::NoHome(client))
    }
}

/// The receipt of a project's set-up for one client. It exists while the project is set up.
pub(crate) fn receipt_of(repo: &Repo, client: Client) -> PathBuf {
    repo.state_dir().join(format!("setup/{client}.json"))
}

pub(crate) fn shell_word(path: &Path) -> String {
    // Only a NUL cannot be quoted, and no path has one.
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}

pub(crate) fn on_path(env: &Env, program: &str) -> Option<PathBuf> {
    which::which_in_global(program, env.path("PATH")).ok()?.find(|path| path.is_absolute())
}

pub(crate) fn is_program(path: &Path) -> bool {
    which::which(path).is_ok()
}
