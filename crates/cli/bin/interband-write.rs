//! The `interband-write` program.
#![cfg_attr(all(target_os = "linux", target_env = "gnu"), no_main)]

mod start;

fn main() -> std::process::ExitCode {
    sidewire::interband_write()
}
