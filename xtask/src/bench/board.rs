use anyhow::Result;

use super::Bench;
use crate::lab::Lab;
use crate::scene::Scene;

pub(super) fn run(bench: &mut Bench, lab: &Lab) -> Result<()> {
    let scene = Scene::busy(lab)?;
    let status = lab.command("sidewire status");
    bench.ratio("`status`, every part in use", status, ("`true`", lab.command("true")), None)?;
    bench.idle("`top`, idle", scene.pid_of_top()?)
}
