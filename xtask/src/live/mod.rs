//! `cargo xtask live`: the real Claude Code, Codex and OpenCode, run against a scripted model.
//!
//! The program runs twice for each scene. Outside, it installs the [`clients`] and starts itself
//! again in a fresh [`isolation`]. Inside, it starts the [`mock`] model, sets the [`Stage`], and
//! plays one of the [`scenes`].

mod agent;
mod claude;
mod clients;
mod codex;
mod isolation;
mod mock;
mod opencode;
mod pane;
mod scenes;
mod stage;
mod turn;
mod wait;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::build::{Build, Programs};
use isolation::Isolation;
use scenes::SCENES;
use stage::{Background, Stage};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only the scenes whose names start with one of these
    #[arg(value_name = "SCENE")]
    scenes: Vec<String>,
    #[command(flatten)]
    programs: Programs,
    /// Play no scene: run bash, or this bash script, in the isolation with the mock model up
    #[arg(long, value_name = "SCRIPT", conflicts_with = "scenes")]
    shell: Option<Option<PathBuf>>,
    #[arg(long, hide = true)]
    inside: Option<String>,
}

/// What `--inside` takes besides the name of a scene.
const SHELL: &str = "shell";
const TRUST_CODEX_HOOKS: &str = "trust-codex-hooks";

/// The copy of the script of `--shell`, below the isolation's root.
const SHELL_SCRIPT: &str = "script.sh";

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        if let Some(job) = &self.inside {
            return run_inside(job);
        }
        ensure!(cfg!(target_os = "linux"), "the live tests need the namespaces of Linux");
        let scenes = select(&self.scenes)?;
        let programs = self.programs.or_build(Build::Debug)?;
        let clients = clients::install()?;
        match &self.shell {
            Some(script) => run_shell(&Isolation::new(&clients, &programs)?, script.as_deref()),
            None => play_all(&scenes, &clients, &programs),
        }
    }
}

fn select(prefixes: &[String]) -> Result<Vec<&'static str>> {
    let mut names: Vec<_> = SCENES.iter().map(|(name, _)| *name).collect();
    for prefix in prefixes {
        let is_known = names.iter().any(|name| name.starts_with(prefix));
        ensure!(is_known, "there is no scene {prefix}: choose from {}", names.join(", "));
    }
    if !prefixes.is_empty() {
        names.retain(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)));
    }
    Ok(names)
}

fn play_all(scenes: &[&str], clients: &Path, programs: &Path) -> Result<()> {
    let started = Instant::now();
    let mut failed = Vec::new();
    for &name in scenes {
        println!("{name}");
        let scene_started = Instant::now();
        let isolation = Isolation::new(clients, programs)?;
        if isolation.run(name, Stdio::null())?.success() {
            println!("  passed in {} s", scene_started.elapsed().as_secs());
        } else {
            println!("  FAILED: its files are in {}", isolation.keep().display());
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "these scenes failed: {}", failed.join(", "));
    println!("\nEvery scene passed, in {} s.", started.elapsed().as_secs());
    Ok(())
}

fn run_shell(isolation: &Isolation, script: Option<&Path>) -> Result<()> {
    let mut stdin = Stdio::inherit();
    if let Some(script) = script {
        std::fs::copy(script, isolation.path_from_outside(SHELL_SCRIPT))
            .with_context(|| format!("cannot read {}", script.display()))?;
        stdin = Stdio::null();
    }
    let status = isolation.run(SHELL, stdin)?;
    ensure!(status.success(), "the shell ended with {status}");
    Ok(())
}

fn run_inside(job: &str) -> Result<()> {
    isolation::ensure_inside()?;
    if job == TRUST_CODEX_HOOKS {
        return codex::trust_hooks();
    }
    let stage = Stage::set()?;
    if job == SHELL {
        let script = Some(isolation::path(SHELL_SCRIPT)).filter(|script| script.exists());
        let status = Command::new("bash").args(script).current_dir(stage.main.path()).status()?;
        ensure!(status.success(), "bash ended with {status}");
        return Ok(());
    }
    let Some((_, play)) = SCENES.iter().find(|(name, _)| *name == job) else {
        bail!("there is no scene {job}");
    };
    play(&stage).inspect_err(|_| {
        pane::print_all();
        Background::print_all();
    })
}
