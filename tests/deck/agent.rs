//! A scripted program that stands in for an agent in a tmux pane.

use std::io::Read;
use std::path::Path;

use super::{END, PROMPT, REPORT, append, record, without_times};
use crate::sandbox::eventually;
use crate::tmux::Tmux;

const PASTE_START: &str = "\x1b[200~";
const PASTE_END: &str = "\x1b[201~";

/// Typed by the test, to learn that the agent has read all that came before.
const PROBE: char = '\x07';

impl Tmux<'_> {
    /// Runs `program` in a session called `name`, and registers its pane once it has said `ready`.
    pub(super) fn add_deck(&self, name: &str, program: &str, flags: &str) {
        let pane = self.run(&format!("new-session -dP -F '#D' -s {name} \"{program}\""));
        eventually("the pane is ready", || self.screen(name).contains("ready"));
        self.sandbox
            .add_deck(name, &format!("--pane {pane} --tmux-socket $SIDEWIRE_TMP/tmux {flags}"));
    }

    /// Registers a [`scripted_agent`].
    pub(super) fn add_agent(&self, name: &str, flags: &str) {
        self.add_deck(name, &format!("stty raw -echo; exec {}", agent_command(name)), flags);
    }

    /// Every key that the agent has been sent, with the special ones spelled out.
    pub(super) fn keys(&self, name: &str) -> String {
        self.run(&format!("copy-mode -q -t {name}: \\; send-keys -t {name}: C-g"));
        let file = format!("{name}.keys");
        eventually("the agent has read its keys", || self.sandbox.read(&file).ends_with(PROBE));
        let keys = self.sandbox.ok(&format!("cat {file}; : >{file}")).replace(PROBE, "");
        let keys = keys.replace(&format!("{PASTE_END}\r"), &format!("{PASTE_END}<enter>\n"));
        without_times(
            &keys
                .replace(PASTE_START, "<paste>")
                .replace(PASTE_END, "</paste>")
                .replace('\r', "\n"),
        )
    }
}

/// The command that runs a [`scripted_agent`] whose files are called `name`.
pub(super) fn agent_command(name: &str) -> String {
    let tests = std::env::current_exe().unwrap();
    format!("env AGENT={name} '{}' scripted_agent --ignored --nocapture", tests.display())
}

/// Asks for bracketed paste, logs its keys, and takes a turn for each pasted prompt. It answers a
/// check with a report.
#[test]
#[ignore = "the agent that other tests run in a pane"]
fn scripted_agent() {
    let Ok(name) = std::env::var("AGENT") else {
        return;
    };
    let (keys, transcript) = (format!("{name}.keys"), format!("{name}.jsonl"));
    append(Path::new(&keys), "");
    println!("\x1b[?2004h\r\nready");
    let mut prompt = String::new();
    for byte in std::io::stdin().lock().bytes().map_while(Result::ok) {
        append(Path::new(&keys), [byte]);
        prompt.push(byte.into());
        if prompt.ends_with(&format!("{PASTE_END}\r")) {
            record(Path::new(&transcript), &[PROMPT]);
            if std::mem::take(&mut prompt).contains("[booth-check]") {
                std::fs::write(format!(".booth/reports/{name}.md"), REPORT).unwrap();
            }
            record(Path::new(&transcript), &[END]);
        }
    }
}
