//! What is peculiar to OpenCode.

pub(crate) mod headless;
pub(crate) mod hook;

use std::path::PathBuf;

use state_file::Env;

/// The pid of the OpenCode that runs this hook or command.
pub fn pid(env: &Env) -> Option<u32> {
    env.text("OPENCODE_PID")?.parse().ok()
}

pub(crate) fn config_dir(env: &Env) -> Option<PathBuf> {
    let in_home = || Some(env.path("HOME")?.join(".config"));
    Some(env.path("XDG_CONFIG_HOME").or_else(in_home)?.join("opencode"))
}
