//! Running the user's command for each alert.

use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use child_run::Run;
use dir_watch::Waker;
use state_file::printable;

use crate::Alert;

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Runs the command for one alert after another, on a thread that the daemon does not wait for.
#[derive(Debug)]
pub(super) struct Notifier {
    alerts: Sender<Alert>,
    failures: Receiver<String>,
    thread: JoinHandle<()>,
}

impl Notifier {
    pub(super) fn start(script: String, waker: Waker) -> Self {
        let (alerts, queue) = mpsc::channel();
        let (report, failures) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            for alert in queue {
                if let Err(why) = run(&script, &alert) {
                    let _ =
                        report.send(format!("the command for alert {} failed: {why}", alert.id));
                    waker.wake();
                }
            }
        });
        Self { alerts, failures, thread }
    }

    pub(super) fn notify(&self, alert: &Alert) {
        let _ = self.alerts.send(alert.clone());
    }

    /// What has gone wrong since the last call.
    pub(super) fn failures(&self) -> impl Iterator<Item = String> {
        self.failures.try_iter()
    }

    /// Waits for the alerts that are still queued, and returns the last failures.
    pub(super) fn finish(self) -> Vec<String> {
        drop(self.alerts);
        let _ = self.thread.join();
        self.failures.try_iter().collect()
    }
}

/// Nothing of the alert gets into the script itself, where the shell would interpret it.
fn run(script: &str, alert: &Alert) -> Result<(), String> {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).stdout(Stdio::null());
    shell.env("SIDEWIRE_DECK", alert.deck.as_str()).env("SIDEWIRE_ALERT", alert.kind.to_string());
    let lines = [Some(&alert.message), alert.detail.as_ref()].into_iter().flatten();
    let input: String = lines.map(|line| format!("{}\n", printable(line))).collect();

    let run = Run::new(shell).own_group().time_limit(TIME_LIMIT).capture_stderr(512);
    let finished = run.input(input.into()).finish().map_err(|error| error.to_string())?;
    if finished.ending.is_success() {
        return Ok(());
    }
    match String::from_utf8_lossy(&finished.stderr_tail).trim() {
        "" => Err(finished.ending.to_string()),
        complaint => Err(format!("{}: {complaint}", finished.ending)),
    }
}
