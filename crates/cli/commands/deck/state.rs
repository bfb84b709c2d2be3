use std::path::PathBuf;
use std::time::SystemTime;

use agent_formats::{State, Status, Transcript};
use agents::Session;
use clap::Args;
use deck_monitor::{Timings, Waited};
use serde::Serialize;

use super::project;
use super::timings::{Settling, Stalling};
use crate::frame::{Context, Exit, Failure, Outcome, Run, TimeoutArgs};

#[derive(Args, Debug)]
#[command(after_help = example!(
    r#"echo '{"type":"turn.started"}' > codex.jsonl"#,
    "sidewire deck state codex.jsonl",
))]
pub(super) struct Classify {
    /// A Claude Code transcript or stream-json output, a `codex exec --json` stream or a Codex rollout
    transcript: PathBuf,
    /// Read all of it, and print LINE STATE REASON for each change
    #[arg(long)]
    trace: bool,
    #[command(flatten)]
    stalling: Stalling,
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    r#"echo '{"type":"turn.completed"}' > codex.jsonl"#,
    "sidewire deck wait codex.jsonl --timeout 10m",
))]
pub(super) struct Wait {
    /// A deck, or a transcript; one that does not exist yet needs a `/` or a `.` in its path
    #[arg(value_name = "NAME|TRANSCRIPT")]
    target: PathBuf,
    #[command(flatten)]
    timeout: TimeoutArgs,
    #[command(flatten)]
    settling: Settling,
}

#[derive(Serialize)]
struct Change {
    line: u64,
    #[serde(flatten)]
    status: Status,
}

impl Run for Classify {
    fn run(self, cx: &mut Context) -> Outcome {
        let path = self.transcript.display();
        let absent = || Failure::with(Exit::No, format!("there is no transcript at {path}"));
        let transcript = Transcript::open(&self.transcript)?.ok_or_else(absent)?;
        let reading = if self.trace {
            let show =
                |line, status| cx.show(&Change { line, status }, format_args!("{line} {status}"));
            transcript.trace(show)?
        } else {
            let stall = self.stalling.limit();
            let session = Session::of_transcript(&cx.env, &self.transcript);
            let reading = transcript.latest()?;
            let assessment =
                session.assess_with(reading.status, Some(&transcript), SystemTime::now(), stall);
            cx.show(&assessment, assessment.glance);
            reading
        };
        cx.warn_each(reading.warning(&self.transcript));
        Ok(Exit::Yes)
    }
}

impl Run for Wait {
    fn run(self, cx: &mut Context) -> Outcome {
        let mut timings = Timings::default();
        self.settling.apply_to(&mut timings);
        let until = self.timeout.until();
        match project(cx)?.wait(&self.target, &until, &timings, |text| cx.warn(text))? {
            Waited::Stopped(status) => {
                cx.show(&status, status);
                Ok(Exit::yes_if(status.state == State::Idle))
            }
            Waited::TimedOut(status) => {
                let awaited = format!("{}, last seen as: {status}", self.target.display());
                Err(Failure::timed_out(self.timeout.limit(), awaited))
            }
        }
    }
}
