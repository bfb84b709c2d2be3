use chrono::Local;
use clap::{Args, Subcommand};
use serde_json::json;
use state_file::Reader;

use super::{open, open_beside};
use crate::frame::{Context, Exit, FailOpen, Outcome, Run, SessionArgs};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "echo 'Next: run the migration.' | sidewire handoff write",
    "sidewire handoff latest",
))]
pub(crate) struct Handoff {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Store the notes on stdin as the latest handoff, and keep the newest ten
    Write(Write),
    /// Print the latest handoff; exit 1 if there is none
    #[command(after_help = example!("sidewire handoff latest || echo 'a fresh start'"))]
    Latest,
}

#[derive(Args, Debug)]
#[command(after_help = example!("echo 'Next: run the migration.' | sidewire handoff write"))]
struct Write {
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    fail_open: FailOpen,
}

impl Run for Handoff {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Write(command) => command.run(cx),
            Command::Latest => latest(cx),
        }
    }
}

impl Run for Write {
    fn run(self, cx: &mut Context) -> Outcome {
        let workflow = open_beside("the notes", &self.session, cx)?;
        let notes = cx.stdin(Reader::record(), "the notes")?;
        let path = workflow.write_handoff(&notes, Local::now().naive_local())?;
        if cx.json {
            cx.out.json(&json!({"path": path.to_string_lossy()}));
        }
        Ok(Exit::Yes)
    }
}

fn latest(cx: &mut Context) -> Outcome {
    match open(cx)?.latest_handoff()? {
        Some(handoff) if cx.json => cx.out.json(&handoff),
        Some(handoff) => cx.out.file(handoff.text.as_bytes()),
        None => return Ok(Exit::No),
    }
    Ok(Exit::Yes)
}
