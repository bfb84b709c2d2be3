//! A reader sees one whole envelope, and a key holds its last acknowledged one.

use anyhow::Result;

use crate::stress::checks::{Latest, page, whole};
use crate::stress::{Racer, Round};

pub(super) fn play(round: &mut Round) -> Result<()> {
    round.alone().ok(&write("shared", "first"))?;
    round.race(|racer| {
        let own = format!("own{}", racer.id);
        racer.ok(&write(&own, "first"))?;
        let mut latest = Latest("first".into());
        for step in 0..5 {
            let mark = racer.mark(step);
            racer.risk(write("shared", &mark))?;
            read(racer, "shared")?;
            let written = racer.risk(write(&own, &mark))?;
            racer.risk("sidewire interband prune stress pages --force")?;
            latest.check(&written, &mark, &read(racer, &own)?)?;
        }
        Ok(())
    })?;
    Ok(())
}

fn write(key: &str, mark: &str) -> String {
    format!("interband-write stress pages {key} page={}", page(mark))
}

fn read(racer: &mut Racer, key: &str) -> Result<String> {
    let text = racer.ok(&format!("sidewire interband show stress pages {key} --field page"))?;
    whole(&text).map(str::to_owned)
}
