//! Where Enter leads in `top`: an agent's tmux pane, or a job's log.

use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::{Command, Stdio};

use state_file::{Env, Reader};
use status_board::Pane;

use super::columns::wrap;
use super::page::Row;
use crate::commands::jobs::readable_log;

/// How much of the end of a log is shown.
const LOG_TAIL_BYTES: u64 = 64 << 10;

/// Makes `pane` the active one of its tmux session.
pub(super) fn select(pane: &Pane) -> io::Result<()> {
    let id = pane.id.to_string();
    let mut tmux = tmux(pane);
    run(tmux.args(["select-window", "-t", &id, ";", "select-pane", "-t", &id]).stdin(Stdio::null()))
}

/// Whether this process runs under the tmux server that has `pane`.
pub(super) fn is_on_our_server(pane: &Pane, env: &Env) -> bool {
    let Some(ours) = agents::Pane::new(pane.id, None, env).socket else { return false };
    pane.socket.as_deref().is_none_or(|its| its.canonicalize().ok() == ours.canonicalize().ok())
}

/// Takes the tmux client that shows us to the session of `pane`.
pub(super) fn switch_to(pane: &Pane) -> io::Result<()> {
    run(tmux(pane).args(["switch-client", "-t", &pane.id.to_string()]).stdin(Stdio::null()))
}

/// Shows the session of `pane` on our terminal, until the person detaches from it.
pub(super) fn attach_to(pane: &Pane) -> io::Result<()> {
    let mut tmux = tmux(pane);
    tmux.args(["attach-session", "-t", &pane.id.to_string()]).env_remove("TMUX");
    run(tmux.stdin(Stdio::inherit()).stdout(Stdio::inherit()))
}

/// The end of a log, or a line that says why it cannot be shown.
pub(super) fn log_rows(path: &Path, width: usize) -> Vec<Row> {
    let text = match read_tail(path) {
        Ok(bytes) => without_colours(&String::from_utf8_lossy(&readable_log(&bytes))),
        Err(cause) => cause.to_string(),
    };
    text.lines().flat_map(|line| wrap(line, width, usize::MAX)).map(Row::plain).collect()
}

/// Drops the sequences that set a colour. Any other is left, to be shown as harmless text.
fn without_colours(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m') {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\x1b[", part]),
        }
    }
    plain
}

fn read_tail(path: &Path) -> Result<Vec<u8>, state_file::Error> {
    let failed = |cause| state_file::Error::io("read", path, cause);
    let opened = Reader::bulk().open(path)?;
    let (file, found) = opened.ok_or_else(|| failed(io::ErrorKind::NotFound.into()))?;
    let start = found.len().saturating_sub(LOG_TAIL_BYTES);
    let mut bytes = vec![0; (found.len() - start) as usize];
    file.read_exact_at(&mut bytes, start).map_err(failed)?;
    Ok(bytes)
}

fn tmux(pane: &Pane) -> Command {
    let mut tmux = Command::new("tmux");
    if let Some(socket) = &pane.socket {
        tmux.arg("-S").arg(socket);
    }
    tmux
}

fn run(tmux: &mut Command) -> io::Result<()> {
    let ran = tmux.output()?;
    if ran.status.success() {
        return Ok(());
    }
    Err(io::Error::other(String::from_utf8_lossy(&ran.stderr).trim().to_owned()))
}
