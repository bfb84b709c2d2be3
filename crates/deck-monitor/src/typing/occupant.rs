//! Whether the process that has a pane's keyboard is the agent.
//!
//! A pane's id proves nothing. The agent may have exited to a shell in which an editor now runs,
//! and a restarted tmux server gives out the same ids again.

use std::time::SystemTime;

use agents::{Pane, Session};
use liveness::{Life, Process};
use serde::{Deserialize, Serialize};

use super::tmux;

const SHELLS: [&str; 18] = [
    "ash", "bash", "busybox", "csh", "dash", "elvish", "fish", "ksh", "login", "mksh", "nu",
    "oksh", "pwsh", "rbash", "sh", "tcsh", "xonsh", "zsh",
];

/// What ran in a pane when its deck was registered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Occupant {
    /// The process that tmux started in the pane.
    root: Process,
    /// The program that had the keyboard. `None` if the pane was at a shell.
    program: Option<Program>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Program {
    process: Process,
    name: String,
}

impl Occupant {
    /// What runs in the pane now; `None` if that cannot be seen.
    pub(crate) fn of(pane: &Pane) -> Option<Self> {
        if pane.socket.as_ref().is_some_and(|socket| !socket.exists()) {
            return None;
        }
        let root = tmux::view(pane).ok()?.root;
        let program = foreground(&root).into_iter().find(|program| !is_shell(&program.name));
        Some(Self { root, program })
    }

    pub(crate) fn has_in_foreground(&self, process: &Process) -> bool {
        foreground(&self.root).iter().any(|program| program.process.is_same_as(process))
    }

    /// Whether the program that had the keyboard is still running.
    pub(crate) fn life(&self) -> Life {
        self.program.as_ref().map_or(Life::Unknown, |program| program.process.life())
    }
}

/// Succeeds if the agent of `session` has the keyboard of the pane whose first process is `root`.
/// `written` is when its transcript was last written to.
pub(super) fn require_agent(
    session: &Session,
    occupant: Option<&Occupant>,
    pane: &Pane,
    root: &Process,
    written: Option<SystemTime>,
) -> Result<(), String> {
    let id = pane.id;
    let programs = foreground(root);
    let has_keyboard = |process| programs.iter().any(|it| it.process.is_same_as(process));
    if session.process.as_ref().is_some_and(has_keyboard) {
        return Ok(());
    }
    // A shell that waits for its child is in the foreground with it, and reads no keys.
    let Some(program) = programs.iter().find(|program| !is_shell(&program.name)) else {
        return Err(match programs.first() {
            Some(shell) => {
                format!("pane {id} is at a shell ({}), so its agent has exited", shell.name)
            }
            None => format!("there is no telling what runs in pane {id}"),
        });
    };
    let can_only_guess = match (&session.process, session.life) {
        (_, Life::Unknown) => true,
        // Codex can run its hooks in a server that has no terminal, apart from its interface.
        (Some(client), Life::Alive) => client.foreground().is_none() && occupant.is_some(),
        _ => false,
    };
    if can_only_guess && may_be_agent(program, root, occupant, written) {
        return Ok(());
    }
    Err(format!("pane {id} now runs another program ({}) than was registered", program.name))
}

/// For an agent whose process in the pane neither a hook nor a status file has named.
fn may_be_agent(
    program: &Program,
    root: &Process,
    occupant: Option<&Occupant>,
    written: Option<SystemTime>,
) -> bool {
    if let Some(occupant) = occupant {
        if !occupant.root.is_same_as(root) {
            return false;
        }
        match &occupant.program {
            Some(registered) if registered.process.is_same_as(&program.process) => return true,
            Some(registered) if registered.name != program.name => return false,
            _ => {}
        }
    }
    // The agent was started, or started again, after its deck was registered. A program that began
    // after the transcript's last write cannot be the one that wrote it.
    matches!((program.process.started_at(), written), (Some(start), Some(written)) if start <= written)
}

/// The programs that get the keys of the terminal that `root` runs in, oldest first.
fn foreground(root: &Process) -> Vec<Program> {
    let processes = root.foreground().unwrap_or_default().into_iter();
    processes.filter_map(|process| Some(Program { name: process.program()?, process })).collect()
}

/// Also knows `-bash`, `zsh-5.9` and `ksh93`.
fn is_shell(program: &str) -> bool {
    let mut words = program.split(|c: char| !c.is_ascii_alphabetic()).filter(|w| !w.is_empty());
    words.next().is_some_and(|name| SHELLS.contains(&name)) && words.all(|word| word == "static")
}

#[cfg(test)]
mod tests {
    use super::is_shell;

    #[test]
    fn shells_are_known_under_their_usual_names() {
        for shell in ["bash", "-zsh", "zsh-5.9", "ksh93", "bash-static"] {
            assert!(is_shell(shell), "{shell}");
        }
        // Claude Code's native build shows as its version number.
        for agent in ["claude", "node", "codex", "2.1.143", "sh-agent"] {
            assert!(!is_shell(agent), "{agent}");
        }
    }
}
