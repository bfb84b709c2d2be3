mod attempts;
mod claims;
mod leftovers;
mod map;
mod map_inputs;
mod map_processes;
mod map_resume;
mod sessions;
mod truth;

use serde_json::Value;

use crate::sandbox::Sandbox;

/// As `w1=done w2=missing`.
fn states(json: &str) -> String {
    let status: Value = serde_json::from_str(json).unwrap();
    let workers = status["workers"].as_array().unwrap().iter();
    let states: Vec<_> = workers.map(|w| format!("{}={}", w["name"], w["state"])).collect();
    states.join(" ").replace('"', "")
}

/// Those of the session `s`.
fn states_now(sandbox: &Sandbox) -> String {
    states(&sandbox.sh("swarm-verify status s --json").stdout)
}

/// Whether the process whose id is in this file runs.
fn is_alive(sandbox: &Sandbox, pid_file: &str) -> bool {
    liveness::Process::find(sandbox.read(pid_file).trim().parse().unwrap()).is_some()
}

/// Waits until a command has written a whole line to this file.
#[track_caller]
fn await_line(sandbox: &Sandbox, file: &str) {
    let has_line = || std::fs::read(sandbox.path(file)).is_ok_and(|text| text.ends_with(b"\n"));
    crate::sandbox::eventually(file, has_line);
}

/// The lines that commands added to the file `starts`, sorted and joined by spaces.
fn starts(sandbox: &Sandbox) -> String {
    sandbox.ok("sort starts | xargs").trim().to_owned()
}
