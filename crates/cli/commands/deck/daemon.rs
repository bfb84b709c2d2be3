use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use child_run::Interrupts;
use clap::Args;
use deck_monitor::{Daemon, Notice, Timings};
use until::{Cancel, Until};

use super::project;
use super::timings::{Settling, Stalling, Typing};
use crate::frame::{Context, Exit, Failure, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire deck daemon --beat 10m"))]
pub(super) struct Serve {
    /// Run this shell command for each alert, with the alert's text on its stdin
    #[arg(long, value_name = "CMD")]
    notify: Option<String>,
    #[command(flatten)]
    settling: Settling,
    #[command(flatten)]
    stalling: Stalling,
    #[command(flatten)]
    typing: Typing,
}

impl Run for Serve {
    fn run(self, cx: &mut Context) -> Outcome {
        let mut timings = Timings { stall: self.stalling.limit(), ..Timings::default() };
        self.settling.apply_to(&mut timings);
        self.typing.apply_to(&mut timings);
        let project = project(cx)?;
        let taken = || format!("a daemon is already running for {}", project.root().display());
        let mut daemon =
            Daemon::claim(&project, timings)?.ok_or_else(|| Failure::with(Exit::No, taken()))?;
        if let Some(script) = self.notify {
            daemon = daemon.notify(script);
        }

        // SIGINT and SIGTERM are caught because dying between a paste and its Enter would leave the
        // text in the agent's prompt.
        let stop = Cancel::new();
        let mut interrupts = Interrupts::catch()?;
        let on_signal = stop.clone();
        thread::spawn(move || {
            // It goes on catching, so that a second one does not cut a delivery short.
            loop {
                interrupts.wait();
                on_signal.cancel();
            }
        });
        // The daemon gets a thread of its own, so that a slow reader of our output cannot hold it up.
        let until = Until::forever().or_cancelled(&stop);
        let (sender, notices) = mpsc::channel();
        let running =
            thread::spawn(move || daemon.run(&until, |notice| drop(sender.send(notice.clone()))));
        let printed = print(&notices, cx);
        stop.cancel();
        running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        printed
    }
}

/// Prints until the daemon ends, or nobody reads.
fn print(notices: &Receiver<Notice>, cx: &mut Context) -> Outcome {
    loop {
        let wait = cx.out.keep_following()?.saturating_duration_since(Instant::now());
        match notices.recv_timeout(wait) {
            Ok(Notice::Warning { message, .. }) => cx.warn(message),
            Ok(notice) => cx.show(&notice, &notice),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(Exit::Yes),
        }
    }
}
