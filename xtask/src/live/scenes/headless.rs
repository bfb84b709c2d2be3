//! Scenes of `claude -p` and `codex exec`.

use anyhow::{Context, Result, ensure};

use crate::live::mock::{Script, Step};
use crate::live::stage::Stage;

/// Checks the harness itself: no product is involved.
pub(super) fn both_clients_follow_a_script(stage: &Stage) -> Result<()> {
    let script = Script::named("touch");
    script.push(&Step::Run("touch made".into()))?;
    script.push(&Step::say("touched"))?;
    let clients = [
        (&stage.main, "claude --permission-mode manual --allowedTools Bash -p"),
        (&stage.linked, "codex exec"),
    ];
    for (dir, client) in clients {
        let answer = dir.sh(&format!("{client} {}", script.prompt()))?;
        ensure!(answer == "touched", "`{client}` answered {answer:?}");
        ensure!(dir.path().join("made").exists(), "`{client}` did not run the command");
        let request = stage.model.latest(|_| true).context("no request")?;
        ensure!(!request.session.is_empty(), "`{client}` did not name its session");
    }
    Ok(())
}
