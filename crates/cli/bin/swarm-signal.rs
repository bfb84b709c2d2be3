//! The `swarm-signal` program.

fn main() -> std::process::ExitCode {
    sidewire::swarm_signal()
}
