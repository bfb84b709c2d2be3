//! Link options that shorten the start of the release programs. They are here, and not in
//! `.cargo/config.toml`, because `cargo install --git` does not read that file.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=crates/cli/build.rs");
    let is = |variable, value| env::var(variable).is_ok_and(|found| found == value);
    if !is("PROFILE", "release") || !is("TARGET", "x86_64-unknown-linux-gnu") {
        return;
    }
    // Whoever chose a linker, or how to link, knows better than we do.
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    if env::var_os("RUSTC_LINKER").is_some() || flags.contains("link") {
        return;
    }
    // At a fixed address, the loader has no pointers to adjust. A static build chooses for itself.
    if !flags.contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
