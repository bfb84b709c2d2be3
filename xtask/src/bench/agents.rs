use std::fs::File;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use super::Bench;
use super::measure::time;
use crate::lab::{Lab, Started};

const AGENTS: usize = 20;

pub(super) fn run(bench: &mut Bench, lab: &Lab) -> Result<()> {
    lab.sh("git init -q; sidewire init --claude")?;
    for agent in 0..AGENTS {
        time(hook(lab, "event", "SessionStart", agent)?.stdin(input(lab)?))?;
    }
    for (event, when) in [("PostToolUse", "after a tool"), ("Stop", "at a turn's end")] {
        let mut command = hook(lab, "event", event, 0)?;
        let work = format!("`hook event` with nothing to say, {when}");
        bench.against_true(&work, lab, || time(command.stdin(input(lab)?)), 2.0)?;
    }
    let work = format!("`agents`, {AGENTS} of them");
    bench.ratio(&work, lab.command("sidewire agents"), ("`true`", lab.command("true")), None)?;

    let start_waiter = || -> Result<Started> {
        let mut command = hook(lab, "wake", "Stop", 0)?;
        Ok(Started(command.stdin(input(lab)?).stderr(Stdio::null()).spawn()?))
    };
    let send_and_wake = || {
        let mut waiter = start_waiter()?;
        std::thread::sleep(Duration::from_millis(200));
        let started = Instant::now();
        time(&mut lab.command("sidewire inbox send agent-0 hello --as lead"))?;
        ensure!(waiter.0.wait()?.code() == Some(2), "the waiter did not deliver");
        Ok(started.elapsed())
    };
    bench.latency("`inbox send` started, to `hook wake` exited", send_and_wake, 50.0)?;
    let waiter = start_waiter()?;
    bench.idle("`hook wake`, waiting", waiter.0.id())?;
    drop(waiter);
    after_a_shell_command(bench, lab)
}

/// Another agent in the same worktree holds 100 of its 2,000 files.
fn after_a_shell_command(bench: &mut Bench, lab: &Lab) -> Result<()> {
    lab.sh("for dir in $(seq 20); do mkdir $dir; (cd $dir; touch $(seq 100)); done; git add .
        git -c user.name=t -c user.email=t@example.invalid commit -qm files
        sidewire files reserve 7 --as agent-1")?;
    let after = || {
        time(hook(lab, "event", "PreToolUse", 0)?.stdin(input(lab)?))?;
        time(hook(lab, "event", "PostToolUse", 0)?.stdin(input(lab)?))
    };
    let work = "`hook event` after a shell command, while another agent holds files";
    bench.ratio(work, after, ("`git status`", lab.command("git status")), Some(1.5))
}

/// A hook of an agent whose client is this process. Its input is left in a file, for [`input`].
fn hook(lab: &Lab, hook: &str, event: &str, agent: usize) -> Result<Command> {
    let session = format!("session-{agent}");
    let json = json!({
        "hook_event_name": event, "session_id": session, "cwd": lab.path(""),
        "transcript_path": lab.path(format!("../home/{session}.jsonl")),
        "tool_name": "Bash", "tool_input": {"command": "cargo test"},
        "tool_response": {"stdout": "test result: ok\n".repeat(40)},
    });
    std::fs::write(lab.path("../tmp/event.json"), json.to_string())?;
    let mut command = lab.command(&format!("sidewire hook {hook}"));
    command.env("CLAUDE_PID", std::process::id().to_string());
    command.env("SIDEWIRE_AGENT", format!("agent-{agent}"));
    Ok(command)
}

fn input(lab: &Lab) -> Result<File> {
    Ok(File::open(lab.path("../tmp/event.json"))?)
}
