//! Scenes of `claude -p` and `codex exec`.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::live::mock::{Script, Step};
use crate::live::stage::Stage;
use crate::live::{claude, codex};

const CLIENTS: [&str; 2] = [claude::HEADLESS, codex::HEADLESS];

/// Checks the harness itself, with no product involved.
pub(super) fn both_clients_follow_a_script(stage: &Stage) -> Result<()> {
    let interfaces = stage.main.sh("ip -brief link show up | cut -d' ' -f1")?;
    ensure!(interfaces == "lo", "the network has more than loopback:\n{interfaces}");
    for client in CLIENTS {
        let (run, mut turn) = stage.headless(&stage.main, client)?;
        ensure!(turn.sh("pwd")?.contains("/mnt/project"), "`{client}` ran no command");
        run.await_output(&[&turn.end()?])?;
        run.finish()?;
    }
    Ok(())
}

pub(super) fn a_shell_command_knows_its_session(stage: &Stage) -> Result<()> {
    for client in CLIENTS {
        let (run, mut turn) = stage.headless(&stage.main, client)?;
        let session = turn.request()?.session;
        ensure!(!session.is_empty(), "`{client}` did not name its session to the model");
        turn.sh("sidewire throttle 'lint-{session}' --every 1h")?;
        let again = stage.main.try_sh(&format!("sidewire throttle lint-{session} --every 1h"))?;
        ensure!(again.code == Some(1), "under `{client}`, {{session}} is not {session}");
        turn.end()?;
        run.finish()?;
    }
    Ok(())
}

pub(super) fn a_failed_worker_has_its_real_cause(stage: &Stage) -> Result<()> {
    const CAUSE: &str = "this model was retired";
    let script = Script::named("fail");
    script.push(&Step::Fail(CAUSE.into()))?;
    let prompt = script.prompt();
    let clients = ["claude -p", "claude --output-format json -p", codex::HEADLESS];
    let runs = clients.map(|client| format!("run swarm worker --path out.md -- {client} {prompt}"));
    let map = format!("map swarm {prompt} --retries 0 --in-place -- claude -p {{}}");

    for arguments in runs.iter().chain([&map]) {
        let ran = stage.main.try_sh(&format!("rm -rf swarm; swarm-verify {arguments}"))?;
        ensure!(ran.code == Some(1), "`{arguments}` exited {:?}: {}", ran.code, ran.stderr);
        let status = stage.main.try_sh("swarm-verify status swarm")?.stdout;
        ensure!(status.contains(CAUSE), "after `{arguments}` the status is:\n{status}");
    }
    Ok(())
}

pub(super) fn hooks_do_not_slow_claude_down(stage: &Stage) -> Result<()> {
    let script = Script::named("quick");
    script.push(&Step::Run("true".into()))?;
    script.push(&Step::say("done"))?;
    stage.init()?;
    stage.main.sh("git init --quiet ../plain")?;
    let time_in = |dir: &str| -> Result<Duration> {
        let started = Instant::now();
        stage.main.sh(&format!("cd {dir} && {} {}", claude::HEADLESS, script.prompt()))?;
        Ok(started.elapsed())
    };

    // The machine's load may change at any moment, so a run is compared only with the one just
    // before it, and the pair with the median ratio decides.
    let mut pairs = Vec::new();
    for _ in 0..5 {
        pairs.push((time_in("../plain")?, time_in(".")?));
    }
    let ratio = |(without, with): &(Duration, Duration)| with.div_duration_f64(*without);
    pairs.sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    let (without, with) = pairs[pairs.len() / 2];
    println!("  `claude -p`: {} ms, and {} ms after `init`", without.as_millis(), with.as_millis());
    let hooks_ran = stage.model.latest(|it| it.text().contains("sidewire inbox send")).is_some();
    ensure!(hooks_ran, "no hook introduced the agent");
    ensure!(with < 2 * without + Duration::from_secs(2), "the hooks hold `claude -p` up");
    Ok(())
}
