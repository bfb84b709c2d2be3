use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;
use std::time::Duration;

use child_run::Run;
use locks::{Lock, Wait};
use serde::{Deserialize, Serialize};
use state_file::Env;

use crate::Error;

const SHELLS: [&str; 18] = [
    "ash", "bash", "busybox", "csh", "dash", "elvish", "fish", "ksh", "login", "mksh", "nu",
    "oksh", "pwsh", "rbash", "sh", "tcsh", "xonsh", "zsh",
];

/// A tmux server that takes longer than this is stuck.
const PATIENCE: Duration = Duration::from_secs(10);

/// The id of a tmux pane, such as `%3`. No other kind of target is safe from being renumbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PaneId(u32);

/// A pane of one tmux server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pane {
    /// The pane.
    pub id: PaneId,
    /// The server's socket; `None` leaves the choice to tmux.
    pub socket: Option<PathBuf>,
}

/// How an attempt to type ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Typed {
    Sent,
    /// The agent was no longer idle.
    Busy,
    Unreachable(String),
}

impl Pane {
    /// A pane of the server at `socket`, else of the one that `$TMUX` names.
    pub fn new(id: PaneId, socket: Option<PathBuf>, env: &Env) -> Self {
        // `$TMUX` is `SOCKET,PID,SESSION`.
        let ours = || Some(env.text("TMUX")?.rsplitn(3, ',').last()?.into());
        Self { id, socket: socket.or_else(ours) }
    }

    /// The pane that this process runs in.
    pub(crate) fn current(env: &Env) -> Option<Self> {
        Some(Self::new(env.text("TMUX_PANE")?.parse().ok()?, None, env))
    }

    /// Whether the ids agree, and the servers too where both are known.
    pub(crate) fn may_be(&self, other: &Self) -> bool {
        let real = |socket: &PathBuf| socket.canonicalize().unwrap_or_else(|_| socket.clone());
        let sockets = self.socket.as_ref().zip(other.socket.as_ref());
        self.id == other.id && sockets.is_none_or(|(ours, theirs)| real(ours) == real(theirs))
    }

    /// Pastes `text` and presses Enter, under a lock in `lock_dir`. Before each of the two it makes
    /// sure of an agent that `is_idle`: in a shell Enter would run the text, and in a dialog answer it.
    pub(crate) fn type_in(
        &self,
        text: &str,
        lock_dir: &Path,
        enter_delay: Duration,
        is_idle: impl Fn() -> bool,
    ) -> Typed {
        let target = &self.id.to_string();
        let buffer = &format!("sidewire-{}-{}", std::process::id(), self.id.0);
        // Copy mode would strip the brackets from a paste, and take Enter for itself.
        let leave_copy_mode: &[&str] = &["copy-mode", "-q", "-t", target];
        let load: &[&str] = &["load-buffer", "-b", buffer, "-"];
        let paste: &[&str] = &["paste-buffer", "-p", "-d", "-b", buffer, "-t", target];
        let enter: &[&str] = &["send-keys", "-t", target, "Enter"];

        let attempt = || {
            let lock = Lock::flock(lock_dir.join(format!("pane-{}.lock", self.id.0)));
            let _guard = lock.acquire(Wait::Forever).map_err(|error| error.to_string())?;
            self.require_agent()?;
            if !is_idle() {
                return Ok(Typed::Busy);
            }
            self.tmux(&[load, leave_copy_mode, paste], text)?;
            std::thread::sleep(enter_delay);
            self.require_agent()?;
            if !is_idle() {
                return Ok(Typed::Busy);
            }
            self.tmux(&[leave_copy_mode, enter], "").map(|_| Typed::Sent)
        };
        attempt().unwrap_or_else(Typed::Unreachable)
    }

    fn require_agent(&self) -> Result<(), String> {
        let id = self.id.to_string();
        let format = "#{pane_id} #{pane_dead} #{pane_input_off} #{pane_synchronized} \
                      #{pane_current_command}";
        // For a pane that does not exist this succeeds, with empty fields.
        let answer = self.tmux(&[&["display-message", "-p", "-t", &id, format]], "")?;
        match answer.trim_end_matches('\n').splitn(5, ' ').collect::<Vec<_>>()[..] {
            [found, ..] if found != id => Err(format!("pane {id} is gone")),
            [_, "1", ..] => Err(format!("the agent in pane {id} has exited")),
            [_, _, "1", ..] => Err(format!("input to pane {id} is switched off")),
            [_, _, _, "1", _] => Err(format!("pane {id} is synchronized with others")),
            [_, _, _, _, program] if is_shell(program) => {
                Err(format!("pane {id} is at a shell ({program}), so its agent has exited"))
            }
            [_, _, _, _, program] if !program.is_empty() => Ok(()),
            _ => Err(format!("tmux cannot tell what runs in pane {id}")),
        }
    }

    /// Runs the commands in one call, so that no key press gets between them.
    fn tmux(&self, commands: &[&[&str]], input: &str) -> Result<String, String> {
        let mut tmux = Command::new("tmux");
        if let Some(socket) = &self.socket {
            tmux.arg("-S").arg(socket);
        }
        tmux.args(commands.join(&";"));
        let run = Run::new(tmux).input(input.into()).capture_stdout(4096).capture_stderr(512);
        let finished = run.time_limit(PATIENCE).finish().map_err(|error| error.to_string())?;
        match String::from_utf8_lossy(&finished.stderr_tail).trim() {
            _ if finished.ending.is_success() => {
                Ok(String::from_utf8_lossy(&finished.stdout).into())
            }
            "" => Err(format!("tmux: {}", finished.ending)),
            complaint => Err(format!("tmux: {complaint}")),
        }
    }
}

/// Also knows `-bash`, `zsh-5.9` and `ksh93`.
fn is_shell(program: &str) -> bool {
    let mut words = program.split(|c: char| !c.is_ascii_alphabetic()).filter(|w| !w.is_empty());
    words.next().is_some_and(|name| SHELLS.contains(&name)) && words.all(|word| word == "static")
}

impl FromStr for PaneId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let number = text.strip_prefix('%').and_then(|digits| digits.parse().ok());
        number.map(Self).ok_or_else(|| Error::PaneId(text.to_owned()))
    }
}

impl TryFrom<String> for PaneId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<PaneId> for String {
    fn from(id: PaneId) -> Self {
        id.to_string()
    }
}

impl fmt::Display for PaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::is_shell;

    #[test]
    fn shells_are_known_under_their_usual_disguises() {
        for shell in ["bash", "-zsh", "zsh-5.9", "ksh93", "bash-static"] {
            assert!(is_shell(shell), "{shell}");
        }
        // Claude Code's native build shows as its version number.
        for agent in ["claude", "node", "codex", "2.1.143", "sh-agent"] {
            assert!(!is_shell(agent), "{agent}");
        }
    }
}
