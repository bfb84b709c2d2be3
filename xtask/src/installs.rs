//! `cargo xtask installs`: each way to get sidewire, tried from outside the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::build::{Build, cargo, workspace};
use crate::lab::{Lab, stdout_of};

type Way = fn(&Path) -> Result<()>;

const WAYS: [(&str, Way); 4] = [
    ("the archive", archive),
    ("cargo install --git", from_git),
    ("cargo package", packages),
    ("interband alone", one_crate),
];

const HOOK: &str = r#"
fn main() -> Result<(), interband::Error> {
    let channel = interband::Store::at("store").channel("interphase", "bead")?;
    let payload = interband::Payload::parse("{\"id\":\"iv-1\",\"phase\":\"done\",\"ts\":1}")?;
    let envelope = channel.envelope("s1", payload, std::time::SystemTime::now())?;
    channel.write(&interband::Key::parse("s1")?, &envelope)
}
"#;

pub(crate) fn run() -> Result<()> {
    for (name, way) in WAYS {
        way(tempfile::tempdir()?.path())?;
        println!("{name}: the main job runs");
    }
    Ok(())
}

fn archive(scratch: &Path) -> Result<()> {
    let archive = crate::dist::archive(Build::UnoptimisedDist, scratch)?;
    let mut verify = Command::new("shasum");
    verify.args(["-a", "256", "-c"]).arg(archive.with_added_extension("sha256"));
    stdout_of(verify.current_dir(archive.parent().unwrap_or(scratch)))?;
    unpack(&archive, scratch)?;

    let lab = main_job(&scratch.join("bin"))?;
    let mut extras = lab.bash(
        r#"source "$0/share/sidewire/interband.bash"
        interband_validate_envelope_file "$(interband_path interphase bead s1)"
        source "$0/share/bash-completion/completions/swarm-verify"; complete -p swarm-verify
        test -s "$0/share/zsh/site-functions/_sidewire"
        test -s "$0/share/fish/vendor_completions.d/sidewire.fish"
        grep -q 'timeout' "$0/share/man/man1/sidewire-swarm-wait.1"
        if [[ $(uname) == Linux ]]; then [[ $(ldd "$0/bin/sidewire" 2>&1) != *libc* ]]; fi"#,
    );
    stdout_of(extras.arg(scratch)).map(drop)
}

/// From a repository made for the purpose, as cargo cannot clone a shallow one. The programs stay
/// in `target/installed/bin`, for other tasks to use.
fn from_git(scratch: &Path) -> Result<()> {
    let repository = scratch.join("sidewire.git");
    stdout_of(Command::new("git").args(["init", "--quiet", "--bare"]).arg(&repository))?;
    for step in ["add --all", "-c user.name=xtask -c user.email= commit --quiet -m Snapshot"] {
        let mut git = Command::new("git");
        git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", workspace());
        stdout_of(git.args(step.split(' ')).current_dir(workspace()))?;
    }
    let url = format!("file://{}", repository.display());
    let mut install = cargo_in(scratch);
    install.args(["install", "--locked", "--git", &url, "sidewire", "--force"]);
    let root = workspace().join("target/installed");
    stdout_of(install.arg("--root").arg(&root))?;
    main_job(&root.join("bin")).map(drop)
}

fn packages(scratch: &Path) -> Result<()> {
    let mut package = cargo();
    package.args(["package", "--workspace", "--exclude", "xtask", "--locked", "--allow-dirty"]);
    // They are built below, all at once.
    package.arg("--no-verify");
    stdout_of(package.arg("--target-dir").arg(scratch.join("target")))?;

    // The packages stand in for their published selves.
    let mut build = cargo_in(&scratch.join("sidewire"));
    let ending = format!("-{}.crate", env!("CARGO_PKG_VERSION"));
    for entry in fs::read_dir(scratch.join("target/package"))? {
        let entry = entry?;
        let file = entry.file_name().to_string_lossy().into_owned();
        let Some(name) = file.strip_suffix(&ending) else { continue };
        unpack(&entry.path(), &scratch.join(name))?;
        if name != "sidewire" {
            build.arg("--config").arg(format!("patch.crates-io.{name}.path='../{name}'"));
        }
    }
    stdout_of(build.args(["build", "--target-dir", "../target"]))?;
    main_job(&scratch.join("target/debug")).map(drop)
}

fn one_crate(scratch: &Path) -> Result<()> {
    let interband = workspace().join("crates/interband");
    stdout_of(cargo_in(scratch).args(["init", "--name", "hook", "--vcs", "none"]))?;
    stdout_of(cargo_in(scratch).args(["add", "--path"]).arg(&interband))?;
    fs::write(scratch.join("src/main.rs"), HOOK)?;
    fs::copy(workspace().join("Cargo.lock"), scratch.join("Cargo.lock"))?;

    let tree = stdout_of(cargo_in(scratch).args(["tree", "--prefix", "none"]))?;
    let is_unwanted = |line: &&str| line.starts_with("clap") || line.starts_with("notify");
    ensure!(!tree.lines().any(|line| is_unwanted(&line)), "interband pulls in too much:\n{tree}");
    stdout_of(cargo_in(scratch).arg("run"))?;
    ensure!(scratch.join("store/interphase/bead/s1.json").is_file(), "the crate wrote no message");
    Ok(())
}

/// Runs both headline commands and greets the MCP server, with the programs in `dir`.
fn main_job(dir: &Path) -> Result<Lab> {
    // Or one that is installed on this machine could answer.
    ensure!(dir.join("swarm-verify").is_file(), "there are no programs in {}", dir.display());
    let lab = Lab::new(dir)?;
    let printed = lab.sh("
        echo findings >w1.md
        swarm-signal s/.signals/w1 --path w1.md --status success >/dev/null
        swarm-verify summary s
        interband-write interphase bead s1 id=iv-1 phase=executing
        sidewire interband show interphase bead s1 --field phase
    ")?;
    ensure!(
        printed == "completed: 1\nfailed: 0\ntotal_size: 9\npaths: 1\nexecuting\n",
        "{printed}"
    );
    serves_mcp(&lab)?;
    Ok(lab)
}

fn serves_mcp(lab: &Lab) -> Result<()> {
    let client = json!({"name": "installs", "version": "1"});
    let greeting =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": greeting});
    let answer = lab.sh(&format!("echo '{request}' | sidewire-mcp"))?;
    ensure!(answer.contains("serverInfo"), "sidewire-mcp answered {answer:?}");
    Ok(())
}

fn cargo_in(dir: &Path) -> Command {
    let mut cargo = cargo();
    cargo.current_dir(dir).env_remove("CARGO_TARGET_DIR");
    cargo
}

fn unpack(archive: &Path, into: &Path) -> Result<()> {
    fs::create_dir_all(into)?;
    let mut tar = Command::new("tar");
    stdout_of(tar.arg("-xzf").arg(archive).arg("--strip-components=1").current_dir(into)).map(drop)
}
