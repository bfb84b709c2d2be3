//! Building the programs that the other tasks run.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::lab::stdout_of;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Build {
    /// Quick to make.
    Debug,
    /// As `cargo install` makes them.
    Release,
    /// As they are shipped: on Linux, static.
    Dist,
    /// Linked as they are shipped, but quick to make.
    UnoptimisedDist,
}

/// The flag by which a task is given the programs that it is to run.
#[derive(clap::Args)]
pub(crate) struct Programs {
    /// Use the programs in this directory, and build none
    #[arg(long, value_name = "DIR")]
    programs: Option<PathBuf>,
}

impl Programs {
    /// The directory that was given, or else that of `build`'s programs, once they are built.
    pub(crate) fn or_build(&self, build: Build) -> Result<PathBuf> {
        match &self.programs {
            Some(dir) => {
                dir.canonicalize().with_context(|| format!("cannot use {}", dir.display()))
            }
            None => build.programs(),
        }
    }
}

impl Build {
    /// Builds the programs, and returns their directory.
    pub(crate) fn programs(self) -> Result<PathBuf> {
        let mut cargo = cargo();
        cargo.args(["build", "--locked", "--package", "sidewire", "--bins"]);
        cargo.args(matches!(self, Self::Release | Self::Dist).then_some("--release"));
        if self == Self::UnoptimisedDist {
            cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
        }
        if matches!(self, Self::Dist | Self::UnoptimisedDist) {
            // With a target named, the flag does not reach procedural macros, which cannot be static.
            cargo.args(["--target", &host()?]);
            if cfg!(target_os = "linux") {
                cargo.env("RUSTFLAGS", "-C target-feature=+crt-static");
            }
        }
        let messages = stdout_of(cargo.arg("--message-format=json-render-diagnostics"))?;
        let dir_of_program = |line: &str| {
            let message: serde_json::Value = serde_json::from_str(line).ok()?;
            Some(Path::new(message["executable"].as_str()?).parent()?.to_owned())
        };
        messages.lines().find_map(dir_of_program).context("cargo built no program")
    }
}

pub(crate) fn workspace() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

pub(crate) fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(workspace());
    cargo
}

/// This machine's target triple.
pub(crate) fn host() -> Result<String> {
    Ok(stdout_of(Command::new("rustc").args(["--print", "host-tuple"]))?.trim().to_owned())
}
