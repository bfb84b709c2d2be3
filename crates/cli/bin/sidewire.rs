//! The `sidewire` program.

fn main() -> std::process::ExitCode {
    sidewire::sidewire()
}
