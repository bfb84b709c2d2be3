//! A real tmux server on a private socket.

use std::io::Write;

use crate::sandbox::{Process, Sandbox, eventually};

pub(crate) struct Tmux<'a> {
    pub(crate) sandbox: &'a Sandbox,
    _server: Process,
}

impl<'a> Tmux<'a> {
    /// `None` where there is no tmux, which under CI is a failure.
    pub(crate) fn start(sandbox: &'a Sandbox) -> Option<Self> {
        if sandbox.sh("command -v tmux").code != 0 {
            assert_ne!(std::env::var("CI").as_deref(), Ok("true"), "CI needs tmux");
            // Not `eprintln!`, which the harness hides for a test that passes.
            std::io::stderr().write_all(b"skipped: tmux is not installed\n").unwrap();
            return None;
        }
        let server = sandbox.spawn("SHELL=/bin/sh exec tmux -D -f /dev/null -S $SIDEWIRE_TMP/tmux");
        eventually("tmux listens", || sandbox.sh("tmux -S $SIDEWIRE_TMP/tmux show -s").code == 0);
        Some(Self { sandbox, _server: server })
    }

    pub(crate) fn run(&self, arguments: &str) -> String {
        self.sandbox.ok(&format!("tmux -S $SIDEWIRE_TMP/tmux {arguments}")).trim().to_owned()
    }

    pub(crate) fn screen(&self, name: &str) -> String {
        self.run(&format!("capture-pane -p -t {name}:"))
    }
}
