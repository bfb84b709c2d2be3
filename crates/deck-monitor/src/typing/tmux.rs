//! The tmux commands that we use. Each error is a sentence for a person.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use agents::Pane;
use child_run::Run;
use liveness::Process;

use super::screen::{Cursor, Screen};

/// A tmux server that takes longer than this is stuck.
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Enough for a very large screen on which every cell has a colour of its own.
const MAX_OUTPUT_BYTES: usize = 4 << 20;

const FORMAT: &str = "#{pane_id} #{pane_dead} #{pane_input_off} #{pane_synchronized} #{pid} \
    #{pane_pid} #{cursor_x} #{cursor_y} #{cursor_flag} #{alternate_on} #{socket_path}";

/// A pane that takes input, as it is at one moment.
#[derive(Debug)]
pub(super) struct View {
    /// The process that tmux started in it.
    pub(super) root: Process,
    pub(super) socket: PathBuf,
    pub(super) screen: Screen,
}

pub(super) fn view(pane: &Pane) -> Result<View, String> {
    let id = pane.id.to_string();
    let describe: &[&str] = &["display-message", "-p", "-t", &id, FORMAT];
    let output = run(pane, &[describe, &["capture-pane", "-p", "-e", "-t", &id]], "");
    let output = match output {
        Err(complaint) if complaint.contains("can't find pane") => String::new(),
        other => other?,
    };
    let (description, capture) = output.split_once('\n').unwrap_or_default();
    let fields: Vec<_> = description.splitn(11, ' ').collect();
    let [found, dead, input_off, synchronized, server, root, x, y, visible, alternate, socket] =
        fields[..]
    else {
        return Err(format!("pane {id} is gone"));
    };
    if found != id {
        return Err(format!("pane {id} is gone"));
    } else if dead == "1" {
        return Err(format!("the agent in pane {id} has exited"));
    } else if input_off == "1" {
        return Err(format!("input to pane {id} is switched off"));
    } else if synchronized == "1" {
        return Err(format!("pane {id} is synchronized with others"));
    }
    let root = root_process(root, server)
        .ok_or_else(|| format!("what runs in pane {id} cannot be seen from here"))?;
    let cursor = Cursor {
        column: x.parse().unwrap_or(usize::MAX),
        row: y.parse().unwrap_or_default(),
        is_visible: visible == "1",
        is_full_screen: alternate == "1",
    };
    Ok(View { root, socket: socket.into(), screen: Screen::parse(capture, cursor) })
}

/// Pastes `text`. Unlike `send-keys`, that keeps a final `;`, and does not submit each line.
pub(super) fn paste(pane: &Pane, text: &str) -> Result<(), String> {
    let id = pane.id.to_string();
    let buffer = format!("sidewire-{}-{id}", std::process::id());
    let load: &[&str] = &["load-buffer", "-b", &buffer, "-"];
    let paste: &[&str] = &["paste-buffer", "-p", "-d", "-b", &buffer, "-t", &id];
    run(pane, &[load, &leave_copy_mode(&id), paste], text).map(drop)
}

pub(super) fn press_enter(pane: &Pane) -> Result<(), String> {
    let id = pane.id.to_string();
    run(pane, &[&leave_copy_mode(&id), &["send-keys", "-t", &id, "Enter"]], "").map(drop)
}

/// Copy mode would strip the brackets from a paste, and take Enter for itself.
fn leave_copy_mode(id: &str) -> [&str; 4] {
    ["copy-mode", "-q", "-t", id]
}

/// If tmux runs in another PID namespace, its numbers mean other processes here, or none.
fn root_process(pid: &str, server_pid: &str) -> Option<Process> {
    let root = Process::find(pid.parse().ok()?)?;
    let parent = root.ancestors().next()?;
    let is_server = Ok(parent.pid()) == server_pid.parse() && parent.program()?.contains("tmux");
    is_server.then_some(root)
}

/// Runs the commands in one call, so that no key press gets between them.
fn run(pane: &Pane, commands: &[&[&str]], input: &str) -> Result<String, String> {
    let mut tmux = Command::new("tmux");
    if let Some(socket) = &pane.socket {
        tmux.arg("-S").arg(socket);
    }
    tmux.arg("-u").args(commands.join(&";"));
    let run = Run::new(tmux).input(input.into()).capture_stdout(MAX_OUTPUT_BYTES);
    let finished = run.capture_stderr(512).time_limit(TIME_LIMIT).finish();
    let finished = finished.map_err(|error| error.to_string())?;
    if finished.ending.is_success() {
        return Ok(String::from_utf8_lossy(&finished.stdout).into());
    }
    match String::from_utf8_lossy(&finished.stderr_tail).trim() {
        "" => Err(format!("tmux: {}", finished.ending)),
        complaint => Err(format!("tmux: {complaint}")),
    }
}
