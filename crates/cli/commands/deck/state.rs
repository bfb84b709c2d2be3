use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::Args;
use deck_monitor::{Error, Glance, Name, Reading, State, Status, Timings, Transcript, Waited};
use serde::Serialize;

use super::project;
use super::timings::{Settling, Stalling};
use crate::frame::{Context, Exit, Failure, Outcome, Run, TimeoutArgs};

#[derive(Args, Debug)]
#[command(after_help = example!(
    r#"echo '{"type":"turn.started"}' > codex.jsonl"#,
    "sidewire deck state codex.jsonl",
))]
pub(super) struct Show {
    /// A Claude Code transcript, a `codex exec --json` stream or a Codex rollout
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

impl Run for Show {
    fn run(self, cx: &mut Context) -> Outcome {
        let path = self.transcript.display();
        let absent = || Failure::with(Exit::No, format!("there is no transcript at {path}"));
        let transcript = Transcript::open(&self.transcript)?.ok_or_else(absent)?;
        let reading = if self.trace {
            let show =
                |line, status| cx.show(&Change { line, status }, format_args!("{line} {status}"));
            transcript.trace(show)?
        } else {
            let reading = transcript.latest()?;
            let timings = self.stalling.over(Timings::default());
            let glance =
                Glance::new(reading.status, transcript.modified(), SystemTime::now(), &timings);
            cx.show(&glance, glance);
            reading
        };
        warn_of_skipped(&self.transcript, reading, cx);
        Ok(Exit::Yes)
    }
}

impl Run for Wait {
    fn run(self, cx: &mut Context) -> Outcome {
        let timings = self.settling.over(Timings::default());
        let deadline = self.timeout.deadline();
        let project = project(cx)?;
        let text = self.target.to_string_lossy();
        let may_be_file = text.contains('.') || self.target.is_file();
        let waited = match Name::parse(&*text) {
            Ok(name) if !may_be_file || project.deck(&name)?.is_some() => {
                let glances = project.glances(SystemTime::now(), &timings)?.into_iter();
                let error =
                    glances.filter(|it| it.deck.name == name).find_map(|it| it.glance.err());
                cx.warn_each(error.filter(|error| matches!(error, Error::NotATranscript(_))));
                project.wait_for(&name, deadline, &timings)?
            }
            _ => {
                if let Some(transcript) = Transcript::open(&self.target)? {
                    warn_of_skipped(&self.target, transcript.latest()?, cx);
                }
                deck_monitor::wait_for_transcript(&self.target, deadline, &timings)?
            }
        };
        match waited {
            Waited::Stopped(status) => {
                cx.show(&status, status);
                Ok(Exit::yes_if(status.state == State::Idle))
            }
            Waited::TimedOut(status) => {
                let awaited = format_args!("{text}, last seen as: {status}");
                Err(Failure::timed_out(self.timeout.limit(), awaited))
            }
        }
    }
}

fn warn_of_skipped(path: &Path, Reading { skipped, .. }: Reading, cx: &mut Context) {
    if skipped > 0 {
        let path = path.display();
        cx.warn(format_args!(
            "{path}: lines skipped as not JSON records, or over 64 MiB: {skipped}"
        ));
    }
}
