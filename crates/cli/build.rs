//! Link options that shorten the start of the release programs. They are here, and not in
//! `.cargo/config.toml`, because `cargo install --git` does not read that file.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, io};

/// Has a script for each of these programs, which puts the code that hooks run on a few adjacent
/// pages. `cargo xtask start-order` writes them.
const START_ORDER: &str = "crates/cli/start-order";
const PROGRAMS: [&str; 4] = ["sidewire", "interband-write", "swarm-signal", "swarm-verify"];

fn main() {
    println!("cargo::rerun-if-changed={START_ORDER}");
    if variable("PROFILE") != "release" || !variable("TARGET").ends_with("-linux-gnu") {
        return;
    }
    let scripts = Path::new(&variable("CARGO_MANIFEST_DIR")).join(START_ORDER);
    for program in PROGRAMS {
        let option = format!("-T{}/{program}.ld", scripts.display());
        if linker_accepts(&option).unwrap_or(false) {
            println!("cargo::rustc-link-arg-bin={program}={option}");
        }
    }
    // At a fixed address, the loader has no pointers to adjust. A static build chooses for itself.
    let is_static = variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if !is_static && linker_accepts("-no-pie").unwrap_or(false) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

/// Links an empty program. Some linkers, such as mold and gold, cannot read the script.
fn linker_accepts(option: &str) -> io::Result<bool> {
    let out_dir = variable("OUT_DIR");
    fs::write(Path::new(&out_dir).join("probe.rs"), "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["probe.rs", "--target", &variable("TARGET"), &format!("-Clink-arg={option}")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    Ok(rustc.current_dir(out_dir).stderr(Stdio::null()).status()?.success())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
