//! One caller wins a sentinel, passes a throttle, fills a cache, or holds a mutex or a lock.
//!
//! Each guard is named by a path in the project, which several hosts can share.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};

use crate::stress::Round;
use crate::stress::checks::{holder, one_at_a_time, one_winner, page, whole};

pub(super) fn sentinel(round: &mut Round) -> Result<()> {
    for name in 0..10 {
        let claims =
            round.race(|racer| racer.risk(format!("sidewire sentinel claim ./s{name}")))?;
        one_winner(&claims)?;
        if !claims.iter().all(|claim| claim.is_killed()) {
            round.alone().ok(&format!("sidewire sentinel check ./s{name}"))?;
        }
    }
    Ok(())
}

pub(super) fn throttle(round: &mut Round) -> Result<()> {
    for name in 0..10 {
        // Every second one is long due, so that the sweep wants to remove it too.
        if name % 2 == 0 {
            let marker = File::create(round.lab.path(format!("t{name}")))?;
            marker.set_modified(SystemTime::now() - Duration::from_hours(2))?;
        }
        let pass = format!("sidewire throttle ./t{name} --every 1h");
        let mut passes = round.race(|racer| match racer.id {
            0 => {
                let mut sweep = racer.lab.command(&format!("sidewire sweep t{name}"));
                sweep.env("SIDEWIRE_TMP", racer.lab.path(""));
                racer.risk(sweep)
            }
            _ => racer.risk(pass.as_str()),
        })?;
        passes[0] = round.alone().call(pass)?;
        one_winner(&passes)?;
    }
    Ok(())
}

pub(super) fn cache(round: &mut Round) -> Result<()> {
    for name in 0..8 {
        let gets = round.race(|racer| {
            let fill = page(&racer.mark(name));
            racer.risk(format!("sidewire cache get ./c{name} --ttl 1h -- echo {fill}"))
        })?;
        let answers = gets.iter().filter(|get| !get.is_killed()).map(|get| whole(get.output()));
        let mut fillers = answers.collect::<Result<Vec<_>>>()?;
        fillers.dedup();
        ensure!(fillers.len() <= 1, "two holders: cache c{name} was filled by {fillers:?}");
    }
    Ok(())
}

pub(super) fn mutex(round: &mut Round) -> Result<()> {
    // With no stale time, a rival also takes over from a live caller that has yet to write
    // its owner file.
    take_turns(round, "sidewire mutex run ./m --stale 0 --timeout 50s")
}

pub(super) fn lock(round: &mut Round) -> Result<()> {
    let kind = if round.alone().rng.bool() { "flock" } else { "fcntl" };
    take_turns(round, &format!("sidewire lock run file --kind {kind}"))
}

fn take_turns(round: &mut Round, wrapper: &str) -> Result<()> {
    round.steps(8, |racer, mark| {
        let mut hold = racer.lab.command(wrapper);
        hold.args(["--", "sh", "-c", &holder(mark)]);
        racer.risk(hold)
    })?;
    // No lock outlives its holder.
    round.alone().ok(&format!("{wrapper} -- touch holders.log"))?;
    one_at_a_time(fs::read_to_string(round.lab.path("holders.log"))?.lines())
}
