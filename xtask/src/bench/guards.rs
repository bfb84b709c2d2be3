use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Bench;
use super::measure::{answers_no, time};
use crate::lab::Lab;

const CONTENDERS: usize = 16;

pub(super) fn run(bench: &mut Bench, lab: &Lab) -> Result<()> {
    let mut claim = lab.command("sidewire sentinel claim once");
    let claim_anew = || {
        let took = time(&mut claim)?;
        fs::remove_file(lab.path("../tmp/once"))?;
        Ok(took)
    };
    bench.hook_call("`sentinel claim`, won", lab, claim_anew)?;
    bench.hook_call("`throttle`, passed", lab, lab.command("sidewire throttle t --every 0"))?;
    let throttled = answers_no(lab.command("sidewire throttle t --every 1h"));
    bench.hook_call("`throttle`, throttled", lab, throttled)?;

    let in_mutex = lab.command("sidewire mutex run m -- true");
    let in_bash = lab.bash(r#"mkdir "$SIDEWIRE_TMP/m"; env true; rmdir "$SIDEWIRE_TMP/m""#);
    bench.ratio("`mutex run`", in_mutex, ("bash with `mkdir`", in_bash), None)?;

    // macOS has no flock(1).
    if cfg!(target_os = "linux") {
        let (ours, theirs) = ("sidewire lock run f -- true", "flock f true");
        bench.ratio(
            "`lock run`",
            lab.command(ours),
            ("`flock`", lab.command(theirs)),
            Some(1.2),
        )?;
        let baseline = ("`flock`", || contend(lab, theirs));
        bench.ratio("`lock run`, 16 contenders", || contend(lab, ours), baseline, Some(1.2))?;
    }
    Ok(())
}

/// The time until all of a crowd have had their turn.
fn contend(lab: &Lab, line: &str) -> Result<Duration> {
    let mut command = lab.command(line);
    let started = Instant::now();
    let crowd: Vec<_> = (0..CONTENDERS).map(|_| command.spawn()).collect::<Result<_, _>>()?;
    for mut contender in crowd {
        ensure!(contender.wait()?.success(), "{line} failed");
    }
    Ok(started.elapsed())
}
