//! The `swarm-verify` program.

fn main() -> std::process::ExitCode {
    sidewire::swarm_verify()
}
