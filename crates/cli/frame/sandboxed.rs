//! What to do instead of a command that a client's sandbox has kept from writing.

use std::io::ErrorKind;

use state_file::Writer;

use super::Context;

/// The MCP tool for each command that writes. The MCP server runs outside the sandbox.
const TOOLS: [(&str, &str, &str); 12] = [
    ("files", "reserve", "reserve_files"),
    ("files", "release", "release_files"),
    ("task", "add", "add_task"),
    ("task", "claim", "claim_task"),
    ("task", "complete", "finish_task"),
    ("task", "fail", "finish_task"),
    ("inbox", "send", "send_message"),
    ("inbox", "broadcast", "send_message"),
    ("inbox", "read", "read_messages"),
    ("inbox", "wait", "read_messages"),
    ("inbox", "ask", "ask"),
    ("inbox", "reply", "reply"),
];

/// The remedy, if `failure` is about a file in a git directory that a sandbox has made read-only.
pub(super) fn remedy(failure: &str, cx: &Context) -> Option<String> {
    let repo = cx.repo().ok()?;
    let git_dir = repo.common_git_dir().filter(|dir| failure.contains(&*dir.to_string_lossy()))?;

    // Only an attempt tells: some sandboxes refuse a write that `access` allows.
    let trial = git_dir.join(format!("{}{}", state_file::TEMP_PREFIX, std::process::id()));
    let Err(state_file::Error::Io { cause, .. }) = Writer::unsynced().create_once(&trial, b"")
    else {
        let _ = Writer::unsynced().remove(&trial);
        return None;
    };
    let is_sandboxed = match cause.kind() {
        ErrorKind::ReadOnlyFilesystem => true,
        ErrorKind::PermissionDenied => cx.env.text("CODEX_THREAD_ID").is_some(),
        _ => false,
    };
    let tool = match cx.command.as_slice() {
        [group, name, ..] => TOOLS.iter().find(|tool| (tool.0, tool.1) == (group, name)),
        _ => None,
    };
    is_sandboxed.then(|| match tool {
        Some((.., tool)) => {
            format!("this sandbox cannot write below .git; use the MCP tool {tool}")
        }
        None => "this sandbox cannot write below .git; run the command outside it".to_owned(),
    })
}
