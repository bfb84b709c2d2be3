//! `team`, `task` and `inbox`.

mod import;
mod inbox;
mod others;
mod overruling;
mod places;
mod questions;
mod races;
mod results;
mod retry;
mod task;
mod team;
mod work;

use crate::sandbox::{Ran, Sandbox};

const ROOT: &str = ".opencode/opencode-teams";

/// A project with team `demo` of `lead`, `ann` and `bob`.
fn demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire team create demo --as lead
        sidewire team join demo --as ann
        sidewire team join demo --as bob");
    sandbox
}

/// Runs a script as `lead`, in which `try` runs sidewire and shows a status other than 0.
/// `$TASKS` and `$INBOXES` are the folders of team `demo`.
fn session(sandbox: &Sandbox, script: &str) -> Ran {
    let mut ran = sandbox.sh(&format!(
        r#"exec 2>&1
        export OPENCODE_AGENT_ID=lead
        TASKS={ROOT}/tasks/demo INBOXES={ROOT}/teams/demo/inboxes
        try() {{ sidewire "$@" || echo "[$?]"; }}
        {script}"#
    ));
    ran.stdout = ran.stdout.replace("/home/me/project/.git/sidewire/opencode-teams", "ROOT");
    ran
}

/// Writes a pending task of team `demo` as another program would, with `fields` added.
fn write_task(sandbox: &Sandbox, id: &str, fields: serde_json::Value) {
    let mut task = serde_json::json!({
        "id": id, "status": "pending", "createdAt": "2026-01-01T00:00:00.000Z",
    });
    task.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    sandbox.write(&format!("{ROOT}/tasks/demo/{id}.json"), task.to_string());
}
