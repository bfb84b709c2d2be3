//! Each failed turn is logged as one alert, and delivered, however often the daemon is killed.

use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::lab::{Lab, Started};
use crate::stress::checks::{delivered, each_once};
use crate::stress::racer::PATIENCE;
use crate::stress::{Outcome, Round};

const DAEMON: &str = "sidewire deck daemon";
const ALERTS: &str = "sidewire deck alerts";
const PROMPT: &str = r#"{"type":"user","message":{"role":"user","content":"go on"}}"#;
const FAILURE: &str = r#"{"type":"assistant","isApiErrorMessage":true}"#;

/// Long enough for a daemon to start, catch up and log.
const DAEMON_LIFE: Duration = Duration::from_millis(15);

pub(super) fn play(round: &mut Round) -> Result<()> {
    // A deck for each turn, so that an alert tells which turn it is about.
    let steps = round.steps(4, |racer, deck| {
        let mut transcript = File::create(racer.lab.path(format!("{deck}.jsonl")))?;
        writeln!(transcript, "{PROMPT}")?;
        let add = format!("sidewire deck add {deck} --transcript {deck}.jsonl");
        if racer.risk(add.as_str())?.is_killed() {
            racer.call(add)?;
        }
        writeln!(transcript, "{FAILURE}")?;
        racer.kill_within(DAEMON_LIFE, DAEMON)?;
        racer.risk(ALERTS)
    })?;
    let (decks, mut reads): (Vec<_>, Vec<_>) = steps.into_iter().unzip();

    let daemon = Started(round.lab.command(DAEMON).stdout(Stdio::null()).spawn()?);
    let deadline = Instant::now() + PATIENCE;
    while let Some(deck) = first_without_alert(&decks, &logged(round.lab)) {
        ensure!(Instant::now() < deadline, "alert lost: none was logged for {deck}");
        std::thread::sleep(Duration::from_millis(5));
    }
    drop(daemon);
    let turns: Vec<_> =
        decks.iter().map(|deck| (deck.clone(), Outcome::Yes(String::new()))).collect();
    each_once(&turns, logged(round.lab).iter().map(String::as_str))?;

    reads.push(round.alone().call(ALERTS)?);
    delivered(decks.iter().map(String::as_str), &reads)
}

fn first_without_alert<'a>(decks: &'a [String], logged: &[String]) -> Option<&'a String> {
    decks.iter().find(|deck| !logged.contains(deck))
}

/// The deck of each alert in the log.
fn logged(lab: &Lab) -> Vec<String> {
    let log = fs::read_to_string(lab.path(".booth/sidewire/alerts.jsonl")).unwrap_or_default();
    let alerts = log.lines().flat_map(serde_json::from_str::<Value>);
    alerts.filter_map(|alert| Some(alert["deck"].as_str()?.to_owned())).collect()
}
