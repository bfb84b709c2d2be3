//! The `interband-write` program.

fn main() -> std::process::ExitCode {
    sidewire::interband_write()
}
