//! The `sidewire-mcp` program.

fn main() -> std::process::ExitCode {
    sidewire::sidewire_mcp(mcp_server::serve_stdio)
}
