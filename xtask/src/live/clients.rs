//! Installing the clients from npm, under `target/`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::build::workspace;
use crate::lab::stdout_of;

/// `docs/dev/live-tests.md` names these versions.
const PACKAGES: [&str; 4] = [
    "@anthropic-ai/claude-code@2.1.358",
    "@openai/codex@0.177.3",
    "opencode-ai@1.19.5",
    "@modelcontextprotocol/inspector@2.12.0",
];

/// Installs the pinned versions unless they are there already, and returns their directory.
pub(super) fn install() -> Result<PathBuf> {
    let dir = workspace().join("target/live/clients");
    fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
    let lock = File::create(dir.join("lock"))?;
    lock.lock()?;

    // The list is written last, so an installation that was cut short is done again.
    let (list, wanted) = (dir.join("installed"), PACKAGES.join("\n"));
    if !fs::read_to_string(&list).is_ok_and(|installed| installed == wanted) {
        println!("Installing {} in {}", PACKAGES.join(", "), dir.display());
        let mut npm = Command::new("npm");
        npm.args(["install", "--prefix", ".", "--save-exact", "--ignore-scripts"]);
        npm.args(["--no-audit", "--no-fund", "--loglevel", "error"]).args(PACKAGES);
        stdout_of(npm.current_dir(&dir))?;

        // This is the only install script that is needed. It links the native program into place.
        let package = dir.join("node_modules/@anthropic-ai/claude-code");
        stdout_of(Command::new("node").arg("install.cjs").current_dir(package))?;
        // OpenCode's would run the program outside the isolation, so its link is made here.
        let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let link = dir.join("node_modules/.bin/opencode");
        fs::remove_file(&link)?;
        std::os::unix::fs::symlink(format!("../opencode-linux-{processor}/bin/opencode"), link)?;
        fs::write(list, wanted)?;
    }
    Ok(dir.canonicalize()?)
}
