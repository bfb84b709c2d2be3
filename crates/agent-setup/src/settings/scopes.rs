use std::path::{Path, PathBuf};

use agent_formats::Client;
use serde_json::Value;
use state_file::Env;

use super::{Hook, Settings};

/// All the settings that a client reads in one worktree.
///
/// | Client | Files |
/// |---|---|
/// | Claude Code | `.claude/settings.local.json` of the repository and of the worktree, the worktree's `.claude/settings.json`, the user's `settings.json`, and the hooks of enabled plugins |
/// | Codex | `.codex/hooks.json` of the worktree, and the user's `hooks.json` |
#[derive(Clone, Debug)]
pub(crate) struct Scopes {
    /// Those that override the others come first.
    files: Vec<Settings>,
}

impl Scopes {
    /// Reads them. `root` is the repository's main worktree. A file that cannot be read is passed
    /// over, since the client gets nothing from it either.
    pub(crate) fn read(client: Client, env: &Env, root: &Path, worktree: &Path) -> Self {
        let config = client.config_dir(env);
        let mut paths = match client {
            Client::ClaudeCode => vec![
                worktree.join(".claude/settings.local.json"),
                root.join(".claude/settings.local.json"),
                worktree.join(".claude/settings.json"),
            ],
            Client::Codex => vec![worktree.join(".codex/hooks.json")],
            Client::OpenCode => Vec::new(),
        };
        let users = if client == Client::Codex { "hooks.json" } else { "settings.json" };
        paths.extend(config.as_ref().map(|dir| dir.join(users)));
        paths.dedup();

        let mut scopes = Self { files: read_each(paths) };
        if let (Client::ClaudeCode, Some(config)) = (client, &config) {
            let plugins = read_each(scopes.plugin_hook_files(config));
            scopes.files.extend(plugins);
        }
        scopes
    }

    /// Leaves out one file, for a caller that is about to change it.
    #[must_use]
    pub(crate) fn without(mut self, path: &Path) -> Self {
        self.files.retain(|file| file.path() != path);
        self
    }

    /// Whether the files, taken together, run the hook whenever it should run.
    pub(crate) fn has_hook(&self, hook: &Hook) -> bool {
        let groups: Vec<Value> = self.files.iter().flat_map(|file| file.groups(hook)).collect();
        hook.is_run_by(&groups)
    }

    /// The value that is in force for these keys, and the file that sets it.
    pub(crate) fn get(&self, keys: &[&str]) -> Option<(Value, &Path)> {
        self.files.iter().find_map(|file| Some((file.get(keys)?, file.path())))
    }

    fn plugin_hook_files(&self, config: &Path) -> Vec<PathBuf> {
        let registry = Settings::read(config.join("plugins/installed_plugins.json")).ok();
        let Some(Value::Object(plugins)) = registry.and_then(|file| file.get(&["plugins"])) else {
            return Vec::new();
        };
        let is_enabled =
            |name| self.get(&["enabledPlugins", name]).is_some_and(|(on, _)| on == true);
        let enabled = plugins.iter().filter(|(name, _)| is_enabled(name));
        let installs = enabled.flat_map(|(_, installs)| installs.as_array().into_iter().flatten());
        let dirs = installs.filter_map(|install| install["installPath"].as_str());
        dirs.map(|dir| Path::new(dir).join("hooks/hooks.json")).collect()
    }
}

fn read_each(paths: Vec<PathBuf>) -> Vec<Settings> {
    paths.into_iter().filter_map(|path| Settings::read(path).ok()).collect()
}
