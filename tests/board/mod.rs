mod doctor;
mod jobs;
mod status;
mod top;
mod watch;
mod worktrees;

use crate::sandbox::{Process, Sandbox};

/// Defines `event AGENT EVENT [MORE_JSON]`, which plays a client that runs its hook.
const EVENT: &str = r#"
    event() {
        echo "{\"session_id\":\"$1\",\"hook_event_name\":\"$2\"$3}" |
            SIDEWIRE_AGENT=$1 sidewire hook event >/dev/null
    }
    asks=',"tool_name":"Bash","tool_input":{"command":"npm publish"}'
"#;

/// A project with everything in use, for as long as the process is kept.
fn busy() -> (Sandbox, Process) {
    let sandbox = Sandbox::with_fixtures();
    let mut live = sandbox.spawn("exec bash tests/fixtures/busy-project.sh");
    assert_eq!(live.line(), "ready");
    (sandbox, live)
}

/// Text without its ages, process ids and host name.
fn steady(sandbox: &Sandbox, text: &str) -> String {
    sandbox.write("/unsteady", text);
    sandbox.ok(r"sed -E 's/pid [0-9]+( on [^ ]+)?/pid N/; s/[ 0-9][0-9][sm]  / Ns  /
        s/([( ])[0-9]+[sm]( ago| $|$)/\1Ns\2/; s/ +$//' ../../../unsteady")
}

/// The name, time and size of everything, to show that a command changed nothing.
fn inventory(sandbox: &Sandbox) -> Vec<String> {
    let files = walkdir::WalkDir::new(sandbox.path("/")).sort_by_file_name().into_iter().flatten();
    // The holder of a mutex keeps touching it.
    let files = files.filter(|file| !file.path().ends_with("sprint-lock-iv-7"));
    let describe = |file: walkdir::DirEntry| {
        let found = file.metadata().unwrap();
        format!("{:?} {:?} {}", file.path(), found.modified().unwrap(), found.len())
    };
    files.map(describe).collect()
}
