use child_run::Interrupts;
use clap::Args;
use deck_monitor::{Daemon, Notice, Timings};

use super::project;
use super::timings::{Settling, Stalling, Typing};
use crate::frame::{Context, Exit, Failure, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire deck daemon --beat 10m"))]
pub(super) struct Serve {
    #[command(flatten)]
    settling: Settling,
    #[command(flatten)]
    stalling: Stalling,
    #[command(flatten)]
    typing: Typing,
}

impl Run for Serve {
    fn run(self, cx: &mut Context) -> Outcome {
        let timings = self.typing.over(self.stalling.over(self.settling.over(Timings::default())));
        let project = project(cx)?;
        let taken = || format!("a daemon is already running for {}", project.root().display());
        let daemon =
            Daemon::claim(&project, timings)?.ok_or_else(|| Failure::with(Exit::No, taken()))?;

        // Dying between a paste and its Enter would leave the text in the agent's prompt.
        let (mut interrupts, stopper) = (Interrupts::catch()?, daemon.stopper());
        std::thread::spawn(move || {
            // Never dropped: that would let a signal still being handled take its default action.
            loop {
                interrupts.wait();
                stopper.stop();
            }
        });
        let stopper = daemon.stopper();
        daemon.run(|notice| {
            match notice {
                Notice::Warning { message } => cx.warn(message),
                _ => cx.show(notice, notice),
            }
            if cx.out.flush().is_err() {
                stopper.stop();
            }
        })?;
        Ok(Exit::Yes)
    }
}
