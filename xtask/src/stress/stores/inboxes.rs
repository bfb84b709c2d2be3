//! No member and no message is lost, and a message comes again only if its reader was killed.

use anyhow::Result;

use crate::stress::Round;
use crate::stress::checks::{delivered, each_once};

const READ: &str = "sidewire inbox read --as lead";

pub(super) fn play(round: &mut Round) -> Result<()> {
    round.alone().ok("sidewire team create t --as lead")?;
    let joins =
        round.steps(1, |racer, mark| racer.risk(format!("sidewire team join t --as {mark}")))?;
    each_once(&joins, round.alone().ok("sidewire team show")?.split_whitespace())?;

    let steps = round.steps(5, |racer, mark| {
        let sent = match racer.rng.u8(..4) {
            0 => racer.risk(format!("sidewire inbox broadcast {mark} --as ci"))?,
            _ => racer.risk(format!("sidewire inbox send lead {mark} --as ci"))?,
        };
        let read = racer.risk(READ)?;
        if racer.rng.u8(..4) == 0 {
            racer.risk("sidewire inbox compact --as lead")?;
        }
        Ok((sent, read))
    })?;
    let (mut acknowledged, mut reads) = (Vec::new(), vec![round.alone().call(READ)?]);
    for (mark, (sent, read)) in steps {
        acknowledged.extend((!sent.is_killed()).then_some(mark));
        reads.push(read);
    }
    delivered(acknowledged.iter().map(String::as_str), &reads)
}
