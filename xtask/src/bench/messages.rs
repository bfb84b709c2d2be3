use anyhow::Result;

use super::Bench;
use crate::lab::Lab;

pub(super) fn run(bench: &mut Bench, lab: &Lab) -> Result<()> {
    let write = "interband-write interphase bead s1 id=iv-1 phase=executing --session s1";
    bench.hook_call("`interband-write`", lab, lab.command(write))?;

    let mut in_bash = lab.command("bash -c");
    in_bash.args([include_str!("envelope.sh"), "envelope.sh", "s1", "iv-1", "executing"]);
    bench.ratio("the same in bash and jq", in_bash, ("`true`", lab.command("true")), None)?;

    let emit = lab.command("sidewire signal emit reserve src/*.go --as a1");
    bench.short_call("`signal emit`", lab, emit)
}
