//! `cargo xtask dist`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::build::{Build, host, workspace};
use crate::lab::stdout_of;

/// Each shell, and where under `share` it looks for the completions of `@`.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "bash-completion/completions/@"),
    ("fish", "fish/vendor_completions.d/@.fish"),
    ("zsh", "zsh/site-functions/_@"),
];

pub(crate) fn run() -> Result<()> {
    println!("{}", archive(Build::Dist, &workspace().join("target/dist"))?.display());
    Ok(())
}

/// Builds an archive in `dir`, laid out as a prefix such as `/usr/local` is, with a checksum
/// beside it.
pub(crate) fn archive(build: Build, dir: &Path) -> Result<PathBuf> {
    let programs = build.programs()?;
    let name = format!("sidewire-{}-{}", env!("CARGO_PKG_VERSION"), host()?);
    let staging = tempfile::tempdir()?;
    let prefix = staging.path().join(&name);

    let manual = made(prefix.join("share/man/man1"))?;
    for program in sidewire::programs() {
        let name = program.get_name().to_owned();
        fs::copy(programs.join(&name), made(prefix.join("bin"))?.join(&name))?;
        clap_mangen::generate_to(program, &manual)?;
        for (shell, place) in COMPLETIONS {
            let mut print = Command::new(programs.join("sidewire"));
            let script = stdout_of(print.args(["completions", shell, &name]))?;
            let path = prefix.join("share").join(place.replace('@', &name));
            made(path.parent().context("no parent")?)?;
            fs::write(path, script)?;
        }
    }
    let library = workspace().join("crates/cli/commands/interband/library.bash");
    fs::copy(library, made(prefix.join("share/sidewire"))?.join("interband.bash"))?;
    for document in ["LICENSE", "README.md"] {
        fs::copy(
            workspace().join(document),
            made(prefix.join("share/doc/sidewire"))?.join(document),
        )?;
    }

    let file = format!("{name}.tar.gz");
    let archive = made(dir)?.join(&file);
    stdout_of(Command::new("tar").arg("-czf").arg(&archive).arg(&name).current_dir(&staging))?;
    let checksum = Sha256::digest(fs::read(&archive)?);
    fs::write(archive.with_added_extension("sha256"), format!("{checksum:x}  {file}\n"))?;
    Ok(archive)
}

fn made(dir: impl AsRef<Path>) -> Result<PathBuf> {
    fs::create_dir_all(&dir)?;
    Ok(dir.as_ref().to_owned())
}
